#include "reports/render/terminal.h"

#include "reports/render/table.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/revision.h"
#include "schema/store/histories.h"

enum {
    SHOWN_ROWS = 15,
    CHANGE_COLUMN = 6,
    INDENT = 2,
    LONGEST_CELL = 60,
};

G_GNUC_PRINTF(3, 4) static void print_line(FILE *out, Tone tone, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *line = text_one_line(raw);
    print_in_tone(out, tone, line);
    fputc('\n', out);
}

void terminal_quote(FILE *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++)
        print_line(out, TONE_PLAIN, "  │ %s", *line);
}

static guint rows_to_show(guint count, bool every_row)
{
    return every_row ? count : MIN(count, SHOWN_ROWS);
}

static void print_cut_table(FILE *out, const Table *table, guint count, bool every_row)
{
    guint shown = rows_to_show(count, every_row);
    if (count > 0)
        table_print(table, out, INDENT);
    if (shown < count)
        print_line(out, TONE_QUIET, "  and %u more; --all shows them", count - shown);
}

static void print_series(FILE *out, const Finding *finding, bool every_row)
{
    bool is_failure = finding_is_failure(finding);
    g_autoptr(Table) table = table_new(is_failure ? "pipeline|model|pass" : SERIES_HEADINGS);
    for (guint i = 0; i < rows_to_show(finding->series->len, every_row); i++) {
        const Change *row = finding->series->pdata[i];
        Tone tone = change_delta(row) > 0 ? TONE_BAD : TONE_GOOD;
        g_auto(GStrv) cells = words_series(row);
        for (guint column = 0; cells[column] && !(is_failure && column == 3); column++)
            table_add(table, column == CHANGE_COLUMN ? tone : TONE_PLAIN, cells[column]);
    }
    print_cut_table(out, table, finding->series->len, every_row);
}

static void print_contributors(FILE *out, const Finding *finding)
{
    g_autoptr(Table) table = table_new(">of total|largest contributors|");
    FOR_EACH (const Contributor, part, finding->contributors) {
        table_take(table, TONE_BAD, text_change(part->change));
        table_take(table, TONE_PLAIN,
                   part->subject
                       ? g_strdup_printf(SHORT_HASH, part->bad)
                       : g_strdup_printf(SHORT_HASH ".." SHORT_HASH, part->good, part->bad));
        table_add(table, TONE_PLAIN, part->subject);
    }
    print_cut_table(out, table, finding->contributors->len, true);
}

static void print_finding(FILE *out, const Finding *finding, bool every_row)
{
    g_autofree char *headline = words_headline(finding);
    g_autofree char *state = words_state(finding);
    g_autofree char *reproduce = words_reproduce(finding);
    print_line(out, finding->state == FINDING_OPEN ? TONE_BAD : TONE_STRONG,
               "#%" G_GINT64_FORMAT " %s", finding->id, headline);
    if (finding->proven && finding->subject)
        print_line(out, TONE_PLAIN, "  \"%s\" by %s", finding->subject, finding->author);
    if (state)
        print_line(out, TONE_PLAIN, "  %s", state);
    if (finding->origin == ORIGIN_COMPARISON)
        print_line(out, TONE_QUIET, "  from a comparison, not from the branch's history");
    print_series(out, finding, every_row);
    print_contributors(out, finding);
    terminal_quote(out, finding->message);
    if (reproduce)
        print_line(out, TONE_QUIET, "  Reproduce it with: %s", reproduce);
    fputc('\n', out);
}

void terminal_report(FILE *out, const Report *report, bool every_row)
{
    FOR_EACH (const Finding, finding, report->findings)
        print_finding(out, finding, every_row);
    FOR_EACH (const Finding, note, report->notes)
        print_finding(out, note, every_row);
    guint count = report->findings->len;
    g_autofree char *sum = count ? g_strdup_printf("%u finding%s", count, count == 1 ? "" : "s")
                                 : g_strdup("No findings");
    if (!report->revision)
        print_line(out, TONE_PLAIN, "%s.", sum);
    else if (g_str_equal(report->status, "measured"))
        print_line(out, TONE_PLAIN, "%s; " SHORT_HASH " was measured.", sum, report->revision);
    else if (g_str_equal(report->status, "covered"))
        print_line(out, TONE_PLAIN, "%s; " SHORT_HASH " lies between two measured revisions.", sum,
                   report->revision);
    else
        print_line(out, TONE_PLAIN, "%s; " SHORT_HASH " is unmeasured%s.", sum, report->revision,
                   count ? "" : ", which is not the same as clean");
}

static int dearest_first(gconstpointer left, gconstpointer right)
{
    double a = series_mean(*(Series *const *)left);
    double b = series_mean(*(Series *const *)right);
    return (a < b) - (a > b);
}

/* Instructions where the passes have them. */
static const char *metric_of_passes(const CaseResult *result)
{
    FOR_EACH (const Series, series, result->series)
        if (*series->pass && g_str_equal(series->metric, INSTRUCTIONS))
            return INSTRUCTIONS;
    return CPU_TIME;
}

static void print_passes(FILE *out, const CaseResult *result, bool every_row)
{
    const char *metric = metric_of_passes(result);
    const Series *total = case_result_find(result, TOTAL, metric);
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    FOR_EACH (Series, series, result->series)
        if (total && *series->pass && g_str_equal(series->metric, metric))
            g_ptr_array_add(passes, series);
    g_ptr_array_sort(passes, dearest_first);
    bool is_family = case_result_find(result, TOTAL, QUADRATIC_MIN);
    g_autofree char *headings =
        g_strdup_printf(">%s|>share|%spass", metric, is_family ? ">growth|" : "");
    g_autoptr(Table) table = table_new(headings);
    for (guint i = 0; i < rows_to_show(passes->len, every_row); i++) {
        const Series *series = passes->pdata[i];
        table_take(table, TONE_PLAIN, text_figure(series_mean(series), metric));
        table_take(table, TONE_PLAIN,
                   g_strdup_printf("%.1f%%", 100 * series_mean(series) / series_mean(total)));
        const Series *growth = case_result_find(result, series->pass, GROWTH);
        if (is_family)
            table_take(table, TONE_PLAIN, growth ? text_figure(series_mean(growth), GROWTH) : NULL);
        table_add(table, TONE_PLAIN, series->pass);
    }
    print_cut_table(out, table, passes->len, every_row);
}

static void print_check(FILE *out, const Check *check)
{
    if (check_has_failed(check))
        print_line(out, TONE_BAD, "  failed check %s: %s", check->name,
                   check->message ? check->message : "");
    else if (!check->ok)
        print_line(out, TONE_STRONG, "  %s %s", check->name, check->message);
}

static void print_case(FILE *out, const CaseResult *result, bool every_row)
{
    print_line(out, case_result_passes(result) ? TONE_STRONG : TONE_BAD, "%s on %s (%s)%s%s%s%s",
               result->pipeline, result->model, result->counters, result->status ? ": " : "",
               result->status ? case_status_name(result->status) : "",
               result->failed_pass ? " in " : "", result->failed_pass ? result->failed_pass : "");
    g_autoptr(GString) totals = g_string_new(NULL);
    FOR_EACH (const Series, series, result->series) {
        bool is_shown = !*series->pass && metric_find(series->metric)->unit != UNIT_FRACTION;
        g_autofree char *figure =
            is_shown ? text_figure(series_mean(series), series->metric) : NULL;
        if (figure)
            g_string_append_printf(totals, "%s%s %s", totals->len ? ", " : "", series->metric,
                                   figure);
    }
    if (totals->len)
        print_line(out, TONE_PLAIN, "  %s", totals->str);
    print_passes(out, result, every_row);
    FOR_EACH (const Check, check, result->checks)
        print_check(out, check);
    terminal_quote(out, result->message);
}

void terminal_document(FILE *out, const ResultDocument *document, bool every_row)
{
    print_line(out, TONE_QUIET, "%s%son %s", document->revision ? document->revision : "",
               document->revision ? " " : "Measured ", document->machine);
    FOR_EACH (const CaseResult, result, document->cases) {
        fputc('\n', out);
        print_case(out, result, every_row);
    }
}

void terminal_histories(FILE *out, const GPtrArray *histories)
{
    FOR_EACH (const SeriesHistory, history, histories) {
        print_line(out, TONE_STRONG, "%s on %s: %s, %s (%s, %s)", history->pipeline, history->model,
                   *history->pass ? history->pass : "total", history->metric, history->counters,
                   history->machine);
        g_autoptr(Table) table = table_new("revision|>value|>change|>repeats|subject");
        for (guint i = 0; i < history->points->len; i++) {
            const Point *point = &g_array_index(history->points, Point, i);
            g_autofree char *subject = text_one_line(point->subject ? point->subject : "");
            int length = revision_is_hash(point->hash) ? 10 : LONGEST_CELL;
            table_take(table, TONE_PLAIN, g_strdup_printf("%.*s", length, point->hash));
            table_take(table, TONE_PLAIN, text_figure(point->value, history->metric));
            table_take(table, TONE_PLAIN,
                       i > 0 && point[-1].value > 0
                           ? text_change(point->value / point[-1].value - 1)
                           : NULL);
            table_take(table, TONE_PLAIN, g_strdup_printf("%d", point->repeats));
            table_take(table, TONE_PLAIN, text_shorten(subject, LONGEST_CELL));
        }
        table_print(table, out, INDENT);
        fputc('\n', out);
    }
}
