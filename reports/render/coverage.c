#include "reports/render/coverage.h"

#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/revision.h"

enum {
    LINE_WIDTH = 100,
    FILES_SHOWN = 30,
    FUNCTIONS_SHOWN = 20, /* of each file */
};

typedef struct {
    const char *key;
    const char *covered;
    const char *gaps;
    const char *sum;
    const char *unknown;
} Part;

static const Part PARTS[] = {
    {"operators", "present", "missing", "are in a model", "no model could be read"},
    {"passes", "changing", "idle", "changed a model", "the compiler does not show them"},
};

static void print_names(FILE *out, const char *label, const json_t *names)
{
    size_t count = json_array_size(names);
    int column = count ? fprintf(out, "    %s:", label) : 0;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = text_one_line(json_string_value(json_array_get(names, i)));
        if (i > 0 && column + strlen(name) + 2 > LINE_WIDTH)
            column = fprintf(out, "\n     ") - 1;
        column += fprintf(out, " %s%c", name, i + 1 < count ? ',' : '\n');
    }
}

static void print_part(FILE *out, const json_t *coverage, const Part *part, bool every_name)
{
    const json_t *json = json_object_get(coverage, part->key);
    size_t covered = json_array_size(json_object_get(json, part->covered));
    size_t all = covered + json_array_size(json_object_get(json, part->gaps));
    if (all == 0)
        fprintf(out, "  %s: unknown, since %s\n", part->key, part->unknown);
    else
        fprintf(out, "  %s: %zu of %zu %s\n", part->key, covered, all, part->sum);
    if (every_name)
        print_names(out, part->covered, json_object_get(json, part->covered));
    print_names(out, part->gaps, json_object_get(json, part->gaps));
}

static int number(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static void print_file(FILE *out, const json_t *file, bool every_name)
{
    const json_t *never = json_object_get(file, "never");
    int gap = number(file, "all") - number(file, "run");
    g_autofree char *path = text_one_line(json_get_text(file, "file"));
    fprintf(out, "    %s: %d of %d never ran\n", path, gap, number(file, "all"));
    size_t shown = MIN(json_array_size(never), every_name ? G_MAXSIZE : FUNCTIONS_SHOWN);
    for (size_t i = 0; i < shown; i++) {
        const json_t *function = json_array_get(never, i);
        g_autofree char *name = text_one_line(json_get_text(function, "name"));
        if (number(function, "line"))
            fprintf(out, "    %6d  %s\n", number(function, "line"), name);
        else
            fprintf(out, "      %s\n", name);
    }
    if (shown < json_array_size(never))
        fprintf(out, "      and %zu more, which --all shows\n", json_array_size(never) - shown);
    if (number(file, "unnamed"))
        fprintf(out, "      %d have no name; build with -g, and do not strip\n",
                number(file, "unnamed"));
}

static void print_functions(FILE *out, const json_t *functions, bool every_name)
{
    fprintf(out, "  functions: %d of %d ran\n", number(functions, "run"), number(functions, "all"));
    size_t with_gaps = 0;
    size_t i;
    const json_t *file;
    json_array_foreach (json_object_get(functions, "files"), i, file)
        if (number(file, "run") < number(file, "all") && (++with_gaps <= FILES_SHOWN || every_name))
            print_file(out, file, every_name);
    if (with_gaps > FILES_SHOWN && !every_name)
        fprintf(out, "    and %zu more files; choose some with --under, or all with --all\n",
                with_gaps - FILES_SHOWN);
    const json_t *smallest = json_object_get(functions, "smallest");
    const json_t *needless = json_object_get(functions, "needless");
    fprintf(out, "  models: %zu of %zu run all that any runs\n", json_array_size(smallest),
            json_array_size(smallest) + json_array_size(needless));
    print_names(out,
                json_is_true(json_object_get(functions, "is_proven")) ? "smallest set"
                                                                      : "smallest set found",
                smallest);
    print_names(out, "add nothing to it", needless);
}

void coverage_print(FILE *out, const json_t *list, bool every_name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *coverage = json_array_get(list, i);
        const char *revision = json_get_text(coverage, "revision");
        g_autofree char *pipeline = text_one_line(json_get_text(coverage, "pipeline"));
        fputs(i > 0 ? "\n" : "", out);
        print_in_tone(out, TONE_STRONG, pipeline);
        if (revision)
            fprintf(out, " at " SHORT_HASH, revision);
        fputc('\n', out);
        for (guint part = 0; part < G_N_ELEMENTS(PARTS); part++)
            print_part(out, coverage, &PARTS[part], every_name);
        if (json_object_get(coverage, "functions"))
            print_functions(out, json_object_get(coverage, "functions"), every_name);
    }
}
