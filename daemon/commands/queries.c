/* The commands that read the store: regressions, show and history. */
#include "daemon/commands/command.h"

#include "reports/render/json.h"
#include "reports/render/terminal.h"
#include "schema/base/each.h"
#include "schema/counters.h"
#include "schema/metric.h"
#include "schema/store/histories.h"

static void query_clear(FindingQuery *query)
{
    g_free(query->commit);
    g_free(query->range);
    g_free(query->pipeline);
    g_free(query->pass);
    g_free(query->state);
    g_free(query->kind);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FindingQuery, query_clear)

ExitStatus command_regressions(Invocation *call, GError **error)
{
    g_auto(FindingQuery) query = {0};
    gboolean every_row = FALSE;
    const GOptionEntry options[] = {
        OPTION_TEXT("commit", &query.commit, "Those whose commit or range holds REV", "REV"),
        OPTION_TEXT("range", &query.range, "Those of the commits in a range", "A..B"),
        OPTION_TEXT("pipeline", &query.pipeline, "Those that moved this pipeline", "NAME"),
        OPTION_TEXT("pass", &query.pass, "Those that moved this pass", "NAME"),
        OPTION_TEXT("state", &query.state, "open, accepted, fixed, withdrawn, noted or all",
                    "STATE"),
        OPTION_TEXT("kind", &query.kind, "Such as slowdown, drift, crash or improvement", "KIND"),
        OPTION_ALL(&every_row),
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    g_autoptr(Report) report = command_open(call, options, &project, error)
                                   ? answer_findings(&project, &query, WHOLE_LIST, error)
                                   : NULL;
    if (report)
        command_print_report(call, report, every_row);
    return EXIT_CLEAN;
}

ExitStatus command_show(Invocation *call, GError **error)
{
    g_autofree char *pipeline = NULL;
    g_autofree char *model = NULL;
    gboolean every_row = FALSE;
    const GOptionEntry options[] = {
        OPTION_TEXT("pipeline", &pipeline, "Only this pipeline", "NAME"),
        OPTION_TEXT("model", &model, "Only this model", "PATH"), OPTION_ALL(&every_row),
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error))
        return EXIT_BAD_INPUT;
    g_autofree char *hash = answer_revision(
        &project, call->operands[0] ? call->operands[0] : project.config->branch, error);
    if (!hash)
        return EXIT_BAD_INPUT;
    SeriesFilter filter = {.pipeline = pipeline, .model = model};
    g_autoptr(GPtrArray) documents = store_documents(project.store, hash, &filter, WHOLE_LIST);
    if (!store_check(project.store, error))
        return EXIT_INFRASTRUCTURE;
    if (call->json) {
        g_autofree char *text = result_documents_to_text(documents);
        puts(text);
        return EXIT_CLEAN;
    }
    if (documents->len == 0)
        printf("Nothing is stored for %s; `passwatch run` measures a revision.\n", hash);
    FOR_EACH (const ResultDocument, document, documents)
        terminal_document(stdout, document, every_row);
    return EXIT_CLEAN;
}

enum {
    BATCH_SERIES = 20 /* whose points are in memory together */
};

/* Unless a metric is asked for, a case that counts instructions shows just those. */
static bool is_main_series(const SeriesHistory *history)
{
    return !counters_count_instructions(history->counters) ||
           g_str_equal(history->metric, INSTRUCTIONS);
}

/* Prints and drops the series in `batch`, and counts those that have points. */
static void print_batch(Store *store, GPtrArray *batch, guint last, bool as_json, guint *printed)
{
    store_read_points(store, batch, false, last);
    for (guint i = batch->len; i-- > 0;)
        if (((SeriesHistory *)batch->pdata[i])->points->len == 0)
            g_ptr_array_remove_index(batch, i);
    g_autoptr(json_t) list = as_json ? histories_to_json(batch) : NULL;
    for (guint i = 0; i < json_array_size(list); i++) {
        g_autofree char *text = json_to_text(json_array_get(list, i));
        printf("%s\n%s", *printed + i > 0 ? "," : "", text);
    }
    if (!as_json)
        terminal_histories(stdout, batch);
    *printed += batch->len;
    g_ptr_array_set_size(batch, 0);
}

static void print_histories(Store *store, const SeriesFilter *filter, guint last, bool as_json)
{
    g_autoptr(GPtrArray) all = store_series(store, filter, WHOLE_LIST);
    g_autoptr(GPtrArray) batch = histories_new();
    guint printed = 0;
    if (as_json)
        fputs("{\"series\": [", stdout);
    for (guint i = 0; i < all->len; i++) {
        if (filter->metric || is_main_series(all->pdata[i]))
            g_ptr_array_add(batch, g_steal_pointer(&all->pdata[i]));
        if (batch->len == BATCH_SERIES || i + 1 == all->len)
            print_batch(store, batch, last, as_json, &printed);
    }
    if (store_has_failed(store))
        return;
    if (as_json)
        puts("\n]}");
    else if (printed == 0)
        puts("No stored series matches. Names are exact, as `passwatch show` prints them.");
}

ExitStatus command_history(Invocation *call, GError **error)
{
    g_autofree char *pipeline = NULL;
    g_autofree char *model = NULL;
    g_autofree char *pass = NULL;
    g_autofree char *metric = NULL;
    int last = G_MAXINT;
    const GOptionEntry options[] = {
        OPTION_TEXT("pipeline", &pipeline, "Only this pipeline", "NAME"),
        OPTION_TEXT("model", &model, "Only this model", "PATH"),
        OPTION_TEXT("pass", &pass, "This pass, not the total", "NAME"),
        OPTION_TEXT("metric", &metric, "This metric", "NAME"),
        {"last", 0, 0, G_OPTION_ARG_INT, &last, "Only the last N revisions of each", "N"},
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error))
        return EXIT_BAD_INPUT;
    if (last < 1) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "--last has to be 1 or more");
        return EXIT_BAD_INPUT;
    }
    SeriesFilter filter = {pipeline, model, pass ? pass : TOTAL, metric};
    print_histories(project.store, &filter, last, call->json);
    return store_check(project.store, error) ? EXIT_CLEAN : EXIT_INFRASTRUCTURE;
}
