#include "passes/output.h"

#include "schema/base/error.h"
#include "schema/base/files.h"

enum {
    LONGEST_TEXT = 16 << 20
};

char *output_as_text(const Bench *bench)
{
    g_autofree char *path = bench_file(bench, "output");
    g_autoptr(GBytes) file = files_map(path, NULL);
    gsize size = 0;
    const char *bytes = file ? g_bytes_get_data(file, &size) : NULL;
    return bytes && size <= LONGEST_TEXT && g_utf8_validate_len(bytes, size, NULL)
               ? g_strndup(bytes, size)
               : NULL;
}

char *output_of_case(const Plan *plan, GError **error)
{
    g_auto(Bench) bench = {0};
    if (!bench_open(&bench, plan, error))
        return NULL;
    g_autofree char *output = bench_file(&bench, "output");
    g_autoptr(Reading) reading = bench_run_whole(&bench, &TIME_SOURCE, output);
    char *text = reading ? output_as_text(&bench) : NULL;
    if (!text)
        g_set_error_literal(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "the case wrote no text");
    return text;
}
