#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/formats/export.h"
#include "schema/formats/import.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define HASH "0123456789012345678901234567890123456789"
#define HEADER "series,index,value\n"

/* JSON is written with apostrophes for quotes. `expected` lists each series as
 * revision@machine pipeline/model/counters/pass/metric=values, or is part of the error. */
typedef struct {
    const char *text;
    const char *expected;
} Example;

static const Example GOOD[] = {
    {HEADER "a,10,3\na,9,1\na,9.0,2\na,11,\n",
     "9@- imported/a/imported//value=1,2; 10@- imported/a/imported//value=3;"},
    {"Value;Model;Revision;Repeat;Pass;Metric;Counters;Machine;Pipeline\n"
     "2,5;m;fe;2;gvn;cycles;papi;box;O2\n1.000;m;fe;1;gvn;cycles;papi;box;O2\n",
     "fe@box O2/m/papi/gvn/cycles=1000,2.5;"},
    {"revision,model,value\nfe,a,1\nab,a,3\nfe,b,4\ncd,b,5\nab,b,6\n",
     "fe@- imported/a/imported//value=1; fe@- imported/b/imported//value=4; "
     "cd@- imported/b/imported//value=5; "
     "ab@- imported/a/imported//value=3; ab@- imported/b/imported//value=6;"},
    {HEADER "a,1.10,2\na,1.9,1\n",
     "1.9@- imported/a/imported//value=1; 1.10@- imported/a/imported//value=2;"},
    {"[{'revision':'b','cases':[{'pipeline':'p','model':'m','counters':'time','total':{'t':[1]}}]},"
     "{'revision':'a','cases':[{'pipeline':'p','model':'m','counters':'time','total':{'t':[2]}}]},"
     "{'revision':'b','cases':[{'pipeline':'p','model':'m','counters':'time','total':{'t':[3]}}]}]",
     "b@- p/m/time//t=1,3; a@- p/m/time//t=2;"},
    {"{'format_version':'2','machine':{'name':'box'},'run':{'llvm_project_revision':'7'},'tests':["
     "{'name':'a','execution_time':[1,'2'],'hash':'12','compile_time':9,'compile_status':'1'},"
     "{'name':'b','mem_bytes':64,'spills':3,'mem_status':0}]}",
     "7@box execution/a/imported//cpu_time=1,2; 7@box imported/b/imported//peak_memory=64; "
     "7@box imported/b/imported//spills=3;"},
    {"{'Machine':{'Name':'box'},'Run':{'Info':{'run_order':' 7'}},'Tests':["
     "{'Name':'nts.x/a.c.compile','Data':[1.5]},{'Name':'nts.x/a.c.exec','Data':[0]},"
     "{'Name':'nts.x/a.c.exec.status','Data':[1]},{'Name':'nts.x/a.c.hash','Data':['ff']}]}",
     "7@box compile/x/a.c/imported//cpu_time=1.5;"},
    {"{'context':{'host_name':'box'},'benchmarks':["
     "{'name':'NaN','real_time':2,'cpu_time':NaN,'time_unit':'ms','rate':-Infinity},"
     "{'name':'NaN','real_time':3,'cpu_time':4,'time_unit':'us'},"
     "{'name':'a_mean','run_type':'aggregate','real_time':1,'time_unit':'ms'},"
     "{'name':'b','error_occurred':true,'real_time':0,'time_unit':'ns'}]}",
     "-@box imported/NaN/imported//wall_time=0.002,3e-06; "
     "-@box imported/NaN/imported//cpu_time=4e-06;"},
    {"{'benchmarks':["
     "{'name':'a_mean','run_name':'a','run_type':'aggregate','aggregate_name':'mean',"
     "'real_time':2,'cpu_time':1,'time_unit':'s'},"
     "{'name':'a_median','run_name':'a','run_type':'aggregate','aggregate_name':'median',"
     "'real_time':3,'cpu_time':3,'time_unit':'s'},"
     "{'name':'a_stddev','run_name':'a','run_type':'aggregate','aggregate_name':'stddev',"
     "'real_time':9,'cpu_time':9,'time_unit':'s'},"
     "{'name':'b','run_name':'b','real_time':5,'cpu_time':4,'time_unit':'s'},"
     "{'name':'b_mean','run_name':'b','run_type':'aggregate','aggregate_name':'mean',"
     "'real_time':9,'cpu_time':9,'time_unit':'s'},"
     "{'name':'c_RMS','run_name':'c','run_type':'aggregate','aggregate_name':'RMS','rms':1}]}",
     "-@- imported/b/imported//wall_time=5; -@- imported/b/imported//cpu_time=4; "
     "-@- imported/a/imported//wall_time=2; -@- imported/a/imported//cpu_time=1;"},
    {"{'__version__':[19,1,0],'tests':[{'name':'s :: a','code':'PASS','elapsed':9,'metrics':"
     "{'compile_time':1.25,'size':20,'exec_time':4.5,'size..text':8,'hash':'1234'}},"
     "{'name':'s :: a:micro','code':'PASS','elapsed':null,'metrics':{'exec_time':2}},"
     "{'name':'s :: b','code':'FAIL','elapsed':1,'metrics':{'exec_time':0}}]}",
     "-@- compile/s :: a/imported//cpu_time=1.25; -@- compile/s :: a/imported//output_size=20; "
     "-@- execution/s :: a/imported//cpu_time=4.5; -@- imported/s :: a/imported//size..text=8; "
     "-@- imported/s :: a/imported//elapsed=9; -@- execution/s :: a:micro/imported//cpu_time=2;"},
    {"{'machine_info':{'node':'box'},'commit_info':{'id':'" HASH "','dirty':false},'benchmarks':["
     "{'fullname':'t.py::a[1]','stats':{'mean':2,'data':[1,3]}},"
     "{'fullname':'t.py::b','options':{'timer':'process_time'},'stats':{'mean':5}}]}",
     HASH "@box imported/t.py::a[1]/imported//wall_time=1,3; " HASH
          "@box imported/t.py::b/imported//cpu_time=5;"},
    {"{'commit_info':{'id':'" HASH "','dirty':true},"
     "'benchmarks':[{'fullname':'a','stats':{'mean':2}}]}",
     "-@- imported/a/imported//wall_time=2;"},
    {"{'results':[{'command':'cc','user':1,'system':0.5,'times':[2,3],'parameters':{'n':'1'}},"
     "{'command':'ld','user':1,'system':1,'times':[4,5,6],'exit_codes':[1,0,null]}]}",
     "-@- imported/cc [n=1]/imported//wall_time=2,3; -@- imported/cc [n=1]/imported//cpu_time=1.5; "
     "-@- imported/ld/imported//wall_time=5;"},
};

static const Example BAD[] = {
    {" \n", "the file is empty"},
    {"a\n", "no header"},
    {HEADER "a,1,-2\n", "line 2: the value \"-2\" is below 0"},
    {"{'cases':\n[}", "line 2, column 2"},
    {"{'other':1}", "no known format; known are"},
    {"[{'benchmark':'a','primaryMetric':{}}]", "no known format"},
    {"{'tests':[{'nodeid':'a','outcome':'passed'}]}", "no known format"},
    {"{'results':{'a':[1]}}", "no known format"},
    {"[1, 2]", "no known format"},
    {"{'benchmarks':[{'fullname':'a','stats':{}}]}", "benchmarks[0].mean"},
    {"[]", "no measurement"},
    {"[{'cases':[]},{'cases':[{}]}]", "[1].cases[0]"},
    {"{'format_version':'3','tests':[{'name':'a'}]}", "format_version"},
    {"{'tests':[{'name':'a','compile_time':[1,'x']}]}", "tests[0].compile_time[1]"},
    {"{'Tests':[{'Name':'a','Data':[1]}]}", "Tests[0].Name"},
    {"{'benchmarks':[{'name':'a','time_unit':'days'}]}", "benchmarks[0].time_unit"},
    {"{'results':[{'times':[1]}]}", "results[0].command"},
};

static GPtrArray *import_text(const char *text, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("history-XXXXXX", &path, NULL);
    g_assert_cmpint(write(file, text, strlen(text)), ==, strlen(text));
    close(file);
    GPtrArray *documents = import_read(path, error);
    unlink(path);
    if (!documents) {
        g_assert_true(error_is(*error, ERROR_INPUT));
        g_assert_true(g_str_has_prefix((*error)->message, path));
    }
    return documents;
}

static char *example_text(const Example *example)
{
    return g_strdelimit(g_strdup(example->text), "'", '"');
}

static void describe_case(GString *text, const ResultDocument *document, const CaseResult *result,
                          int digits)
{
    FOR_EACH (const Series, series, result->series) {
        g_string_append_printf(text, "%s%s@%s %s/%s/%s/%s/%s", text->len ? " " : "",
                               document->revision ? document->revision : "-",
                               document->machine ? document->machine : "-", result->pipeline,
                               result->model, result->counters, series->pass, series->metric);
        for (guint i = 0; i < series->values->len; i++)
            g_string_append_printf(text, "%c%.*g", i ? ',' : '=', digits,
                                   g_array_index(series->values, double, i));
        g_string_append_c(text, ';');
    }
}

static char *describe(const GPtrArray *documents, int digits)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const ResultDocument, document, documents)
        FOR_EACH (const CaseResult, result, document->cases)
            describe_case(text, document, result, digits);
    return g_string_free(text, FALSE);
}

static void test_good_files(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(GOOD); i++) {
        g_autofree char *text = example_text(&GOOD[i]);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) documents = import_text(text, &error);
        g_assert_no_error(error);
        g_autofree char *description = describe(documents, 10);
        g_assert_cmpstr(description, ==, GOOD[i].expected);
    }
}

static void test_bad_files(void)
{
    for (guint i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autofree char *text = example_text(&BAD[i]);
        g_autoptr(GError) error = NULL;
        g_assert_null(import_text(text, &error));
        if (!strstr(error->message, BAD[i].expected))
            g_assert_cmpstr(error->message, ==, BAD[i].expected);
    }
}

static void test_damaged_files_give_documents_or_an_error(void)
{
    static const char BYTES[] = "\"',;.\n\r\t -0e9[]{}:\\\xC3";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint trial = 0; trial < 3000; trial++) {
        g_autofree char *text = example_text(&GOOD[trial % G_N_ELEMENTS(GOOD)]);
        int length = (int)strlen(text);
        for (guint i = 0; i <= trial % 4; i++)
            text[g_rand_int_range(random, 0, length)] =
                BYTES[g_rand_int_range(random, 0, sizeof BYTES)];
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) documents = import_text(text, &error);
        g_assert_true(documents ? documents->len > 0 && !error : error != NULL);
    }
}

/* `tag` keeps the names of one kind apart, and free of a pattern to sort them by. */
static const char *awkward_name(GRand *random, GStringChunk *names, guint tag)
{
    static const char *const PARTS[] = {"=", "+",  "-",    "@",  "'", "\"", ",", ";",
                                        " ", "\t", "\r\n", "\n", "é", "1",  "#", "value"};
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < 4; i++) {
        g_string_append(name, PARTS[g_rand_int_range(random, 0, G_N_ELEMENTS(PARTS))]);
        if (i == 2)
            g_string_append_c(name, (char)('z' - tag));
    }
    return g_string_chunk_insert(names, name->str);
}

static ResultDocument *random_document(GRand *random, guint tag)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(BUFSIZ);
    const char *name[6];
    for (guint i = 0; i < G_N_ELEMENTS(name); i++)
        name[i] = awkward_name(random, names, tag);
    ResultDocument *document = result_document_new(tag == 1 ? NULL : name[0], tag ? name[1] : NULL);
    CaseResult *result = case_result_new(name[2], name[3], "exact", "");
    g_ptr_array_add(document->cases, result);
    for (guint repeat = 0; repeat < 12; repeat++) {
        case_result_add(result, TOTAL, name[4], g_rand_int_range(random, 0, 9999) / 1000.0);
        case_result_add(result, name[5], name[4], exp(g_rand_double_range(random, -50, 50)));
    }
    return document;
}

static char *export_text(const GPtrArray *documents)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    export_csv_header(out);
    FOR_EACH (const ResultDocument, document, documents)
        export_csv(out, document);
    fclose(out);
    return text;
}

static void test_export_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint trial = 0; trial < 100; trial++) {
        g_autoptr(GPtrArray) documents =
            g_ptr_array_new_with_free_func((GDestroyNotify)result_document_free);
        for (guint i = 0; i < 4; i++)
            g_ptr_array_add(documents, random_document(random, i));
        g_autofree char *text = export_text(documents);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) again = import_text(text, &error);
        g_assert_no_error(error);
        g_autofree char *before = describe(documents, 17);
        g_autofree char *after = describe(again, 17);
        g_assert_cmpstr(after, ==, before);
        g_autofree char *json = result_documents_to_text(documents);
        g_autoptr(GPtrArray) from_json = import_text(json, &error);
        g_assert_no_error(error);
        g_autofree char *after_json = describe(from_json, 17);
        g_assert_cmpstr(after_json, ==, before);
    }
}

static void test_json_gathers_the_series_of_a_pass(void)
{
    g_autoptr(ResultDocument) document = result_document_new(NULL, "m");
    CaseResult *result = case_result_new("p", "a", "time", "");
    g_ptr_array_add(document->cases, result);
    case_result_add(result, "gvn", "t", 0.0025);
    case_result_add(result, "cse", "t", 1e-7);
    case_result_add(result, TOTAL, "t", NAN);
    case_result_add(result, "gvn", "n", 120);
    case_result_set_parent(result, "cse", "gvn");
    g_autoptr(GString) text = g_string_new(NULL);
    result_document_write(text, document);
    g_assert_cmpstr(g_strdelimit(text->str, "\"", '\''), ==,
                    "{'revision':null,'machine':'m','cases':[\n{'pipeline':'p','model':'a',"
                    "'counters':'time','definition':'','status':'ok','total':{'t':[null]},"
                    "'passes':{'gvn':{'t':[0.0025],'n':[120]},'cse':{'t':[1e-07]}},"
                    "'parents':{'cse':'gvn'},'checks':[]}]}");
}

static void test_export_writes_no_formula(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = import_text(
        "revision,machine,pipeline,model,pass,value\n=1+1,@m,+p,-x,\"\t=2\",0.1\n", &error);
    g_assert_no_error(error);
    g_autofree char *text = export_text(documents);
    g_assert_cmpstr(text, ==,
                    "revision,machine,pipeline,model,counters,pass,metric,repeat,value\n"
                    "\"'=1+1\",\"'@m\",\"'+p\",\"'-x\",\"imported\",\"'\t=2\",\"value\",1,0.1\n");
}

static void test_check_survives_a_message_that_is_not_utf8(void)
{
    g_autoptr(ResultDocument) document = result_document_new("r", "m");
    g_ptr_array_add(document->cases, case_result_new("p", "m", "time", ""));
    case_result_add_check(document->cases->pdata[0], "equality", false, "caf\xE9 differs");
    g_autoptr(json_t) json = result_document_to_json(document);
    g_autoptr(ResultDocument) read = result_document_from_json(json, NULL);
    g_assert_false(case_result_passes(read->cases->pdata[0]));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formats/good", test_good_files);
    g_test_add_func("/formats/bad", test_bad_files);
    g_test_add_func("/formats/damaged", test_damaged_files_give_documents_or_an_error);
    g_test_add_func("/formats/round-trip", test_export_round_trip);
    g_test_add_func("/formats/json", test_json_gathers_the_series_of_a_pass);
    g_test_add_func("/formats/no-formula", test_export_writes_no_formula);
    g_test_add_func("/formats/check-message", test_check_survives_a_message_that_is_not_utf8);
    return g_test_run();
}
