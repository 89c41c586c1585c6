#include "passes/compile/attribution/reported.h"

#include "schema/metric.h"

/* The other tables divide up passes that this one already holds. */
#define TITLE "Pass execution timing report"
/* Columns that are all zero are left out, but the last two are always user plus system time, and
 * wall time. Memory and instructions may follow, and #2 marks a pass's second instance. */
#define COLUMN "([0-9.]+) +\\( *[-0-9.]+%\\) +"
#define ROW "(?:" COLUMN ")?" COLUMN "(?:-?[0-9]+ +){0,2}([^0-9 ].*?)(?: #[0-9]+)?$"

bool reported_attribute(Bench *bench, Reading *native)
{
    g_autofree char *path = g_build_filename(bench->scratch, REPORT_FILE, NULL);
    g_autofree char *raw = NULL;
    g_file_get_contents(path, &raw, NULL, NULL);
    const char *table = raw ? strstr(raw, TITLE) : NULL;
    g_autofree char *text = g_utf8_make_valid(table ? table : "", -1);
    g_autoptr(GRegex) row = g_regex_new(ROW, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    guint rows = 0;
    for (g_regex_match(row, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL), rows++) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (g_str_equal(parts[3], "Total"))
            break;
        reading_add_to(native, parts[3], CPU_TIME, g_ascii_strtod(parts[1], NULL));
        reading_add_to(native, parts[3], WALL_TIME, g_ascii_strtod(parts[2], NULL));
    }
    if (rows == 0) {
        case_result_set_status(bench->result, CASE_UNMEASURED,
                               "the compiler wrote no \"" TITLE "\" to {report}", NULL);
        return false;
    }
    reading_add_remainder(native, CPU_TIME);
    reading_add_remainder(native, WALL_TIME);
    return true;
}
