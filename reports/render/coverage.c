#include "reports/render/coverage.h"

#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/revision.h"

enum {
    LINE_WIDTH = 100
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

static void print_names(FILE *out, const json_t *part, const char *key)
{
    const json_t *names = json_object_get(part, key);
    size_t count = json_array_size(names);
    int column = count ? fprintf(out, "    %s:", key) : 0;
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
        print_names(out, json, part->covered);
    print_names(out, json, part->gaps);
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
    }
}
