#include "reports/render/terminal.h"

#include "reports/profiles/nature.h"
#include "reports/render/table.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "reports/views/history.h"
#include "reports/views/passes.h"
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/revision.h"
#include "schema/store/histories.h"

#include <math.h>

enum {
    SHOWN_ROWS = 15,
    INDENT = 2,
    LONGEST_CELL = 60,
    LONGEST_SUBJECT = 90,
    LONGEST_FUNCTION = 100,
    FIGURE_WIDTH = 9,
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

static void print_cut_table(FILE *out, const Table *table, guint count, guint shown)
{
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
        Tone tone = sign_of(row->metric, change_delta(row)) == SIGN_WORSE ? TONE_BAD : TONE_GOOD;
        g_auto(GStrv) cells = words_series(row);
        for (guint column = 0; cells[column] && !(is_failure && column == SERIES_NAME_COLUMNS);
             column++)
            table_take(table, column == SERIES_CHANGE_COLUMN ? tone : TONE_PLAIN,
                       text_shorten_name(cells[column], every_row ? G_MAXLONG : LONGEST_CELL));
    }
    print_cut_table(out, table, finding->series->len,
                    rows_to_show(finding->series->len, every_row));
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
        table_take(table, TONE_PLAIN,
                   part->subject ? text_shorten(part->subject, LONGEST_SUBJECT) : NULL);
    }
    print_cut_table(out, table, finding->contributors->len, G_MAXUINT);
}

static void print_function(FILE *out, const FunctionChange *function,
                           const ProfileDifference *profile)
{
    bool has_base = profile_has_base(profile);
    g_autofree char *figure = text_figure(function->after - function->before, profile->metric);
    g_autofree char *gain = g_strconcat(has_base ? "+" : "", figure, NULL);
    g_autofree char *name = text_shorten_name(function->name, LONGEST_FUNCTION);
    g_autofree char *place = words_place(function);
    g_autoptr(GString) text = g_string_new(NULL);
    if (function->former_name)
        g_string_append_printf(text, " (was %s)", function->former_name);
    if (place)
        g_string_append_printf(text, "  %s", place);
    if (words_touch(function))
        g_string_append_printf(text, " (%s)", words_touch(function));
    fprintf(out, "  %*s", FIGURE_WIDTH - (int)strlen(gain), "");
    print_in_tone(out, has_base ? TONE_BAD : TONE_PLAIN, gain);
    fputs("  ", out);
    print_in_tone(out, TONE_STRONG, name);
    print_line(out, TONE_PLAIN, "%s", text->str);
    g_autofree char *cause = words_factors(function);
    if (has_base && *cause)
        print_line(out, TONE_QUIET, "  %*s  %s", FIGURE_WIDTH, "", cause);
}

void terminal_profile(FILE *out, const ProfileDifference *profile, bool every_row)
{
    g_autofree char *heading = words_profile(profile);
    guint count = profile->functions->len;
    print_line(out, TONE_PLAIN, "  %s:%s", heading, count ? "" : " in no function");
    for (guint i = 0; i < (every_row ? count : MIN(count, TOP_FUNCTIONS)); i++)
        print_function(out, profile->functions->pdata[i], profile);
    if (profile->nature)
        print_line(out, TONE_PLAIN, "  %s", profile_nature_text(profile));
    if (profile->advice)
        print_line(out, TONE_QUIET, "  %s", profile->advice);
}

static void print_finding(FILE *out, const Finding *finding, bool every_row)
{
    g_autofree char *headline = words_headline(finding);
    g_autofree char *state = words_state(finding);
    g_autofree char *next = words_next(finding);
    g_autofree char *number = g_strdup_printf("#%" G_GINT64_FORMAT " ", finding->id);
    print_line(out, finding->state == FINDING_OPEN ? TONE_BAD : TONE_STRONG, "%s%s",
               finding_view(finding).is_kept ? number : "", headline);
    if (finding->kind == FINDING_SMALL_SLOWDOWN && !every_row)
        return;
    if (finding->proven && finding->subject) {
        g_autofree char *subject = text_shorten(finding->subject, LONGEST_SUBJECT);
        print_line(out, TONE_PLAIN, "  \"%s\" by %s", subject, finding->author);
    }
    g_autofree char *cause = words_cause(finding);
    if (cause)
        print_line(out, TONE_STRONG, "  %s: %s", words_cause_label(finding), cause);
    if (state)
        print_line(out, TONE_PLAIN, "  %s", state);
    if (finding->state == FINDING_WITHDRAWN && !every_row)
        return;
    if (next)
        print_line(out, TONE_PLAIN, "  Next: %s", next);
    if (finding->origin == ORIGIN_COMPARISON)
        print_line(out, TONE_QUIET, "  from a comparison, not from the branch's history");
    print_series(out, finding, every_row);
    print_contributors(out, finding);
    if (finding_view(finding).unit)
        print_line(out, TONE_PLAIN, "  " UNIT_LABEL ": %s", finding_view(finding).unit);
    g_autoptr(GPtrArray) profiles = finding_profiles(finding);
    FOR_EACH (const ProfileDifference, profile, profiles)
        terminal_profile(out, profile, every_row);
    terminal_quote(out, words_message(finding));
    fputc('\n', out);
}

static void print_outputs(FILE *out, const Verdict *verdict, bool every_row)
{
    guint count = verdict->outputs_changed->len;
    g_autofree char *sum = words_outputs(verdict);
    if (sum)
        print_line(out, TONE_PLAIN, "%s%s", sum, count ? ":" : ".");
    g_autoptr(Table) table = table_new("pipeline|model|first pass that differs");
    for (guint i = 0; i < rows_to_show(count, every_row); i++) {
        const ChangedOutput *output = verdict->outputs_changed->pdata[i];
        table_add(table, TONE_PLAIN, output->pipeline);
        table_add(table, TONE_PLAIN, output->model);
        table_add(table, TONE_PLAIN, output->first_pass);
    }
    print_cut_table(out, table, count, rows_to_show(count, every_row));
}

static void print_verdict(FILE *out, const Verdict *verdict, bool every_row)
{
    g_autofree char *basis = words_basis(verdict);
    if (basis)
        print_line(out, verdict->basis ? TONE_STRONG : TONE_PLAIN, "%s.", basis);
    guint count = verdict->uncompared->len;
    g_autofree char *sum = words_compared(verdict->compared, count);
    print_line(out, count ? TONE_STRONG : TONE_PLAIN, "%s%s", sum, count ? ":" : ".");
    g_autoptr(Table) table = table_new("pipeline|model|why it was not compared");
    for (guint i = 0; i < rows_to_show(count, every_row); i++) {
        const Uncompared *item = verdict->uncompared->pdata[i];
        table_add(table, TONE_PLAIN, item->pipeline);
        table_add(table, TONE_PLAIN, item->model);
        table_add(table, TONE_PLAIN, item->reason);
    }
    print_cut_table(out, table, count, rows_to_show(count, every_row));
    g_auto(GStrv) means = words_means(verdict);
    for (char **line = means; *line; line++)
        print_line(out, TONE_PLAIN, "  %s", *line);
    g_autofree char *resolution = words_resolution(verdict);
    if (resolution)
        print_line(out, verdict->noise ? TONE_STRONG : TONE_QUIET, "%s.", resolution);
    if (verdict->noise)
        print_line(out, TONE_PLAIN, "  %s.", verdict->noise);
}

void terminal_report(FILE *out, const Report *report, bool every_row)
{
    g_autoptr(GPtrArray) all = report_all(report);
    FOR_EACH (const Finding, finding, all)
        print_finding(out, finding, every_row);
    if (report->verdict) {
        print_outputs(out, report->verdict, every_row);
        print_verdict(out, report->verdict, every_row);
    }
    guint count = report->findings->len;
    g_autofree char *sum = count ? words_count(count, "finding") : g_strdup("No findings");
    g_autofree char *revision = report->revision ? words_revision(report->revision) : NULL;
    if (!revision || !report->status)
        print_line(out, TONE_PLAIN, "%s.", sum);
    else if (count == 0 && report->verdict && report->verdict->compared == 0)
        print_line(out, TONE_PLAIN, "No findings, since nothing was compared at %s.", revision);
    else if (g_str_equal(report->status, "measured"))
        print_line(out, TONE_PLAIN, "%s; %s was measured.", sum, revision);
    else if (g_str_equal(report->status, "covered"))
        print_line(out, TONE_PLAIN, "%s; %s lies between two measured revisions.", sum, revision);
    else
        print_line(out, TONE_PLAIN, "%s; %s is unmeasured%s.", sum, revision,
                   count ? "" : ", which is not the same as clean");
    g_autofree char *fix = words_fix(report);
    if (fix)
        print_line(out, TONE_PLAIN, "%s.", fix);
}

/* Instructions where the passes have them. */
static const char *metric_of_passes(const CaseResult *result)
{
    FOR_EACH (const Series, series, result->series)
        if (*series->pass && g_str_equal(series->metric, INSTRUCTIONS))
            return INSTRUCTIONS;
    return CPU_TIME;
}

static void add_cost(Table *table, const char *pass, double cost, const Series *total)
{
    table_take(table, TONE_PLAIN, text_figure(cost, total->metric));
    table_take(table, TONE_PLAIN,
               row_is_apart(pass) ? g_strdup("apart")
                                  : g_strdup_printf("%.1f%%", 100 * cost / series_mean(total)));
}

static void print_passes(FILE *out, const CaseResult *result, bool every_row)
{
    const Series *total = case_result_find(result, TOTAL, metric_of_passes(result));
    if (!total)
        return;
    g_autoptr(GArray) tree = pass_tree(result, NULL, total->metric);
    guint count = tree->len;
    pass_tree_cut(tree, rows_to_show(count, every_row));
    bool is_nested = pass_tree_is_nested(tree);
    bool is_family = case_result_find(result, TOTAL, QUADRATIC_MIN);
    g_autofree char *headings =
        g_strdup_printf(">%s|>share|%s%spass", total->metric, is_nested ? ">inclusive|>share|" : "",
                        is_family ? ">growth|" : "");
    g_autoptr(Table) table = table_new(headings);
    FOR_EACH_VALUE (const PassNode, node, tree) {
        add_cost(table, node->pass, node->own, total);
        if (is_nested)
            add_cost(table, node->pass, node->inclusive, total);
        const Series *growth = case_result_find(result, node->pass, GROWTH);
        if (is_family)
            table_take(table, TONE_PLAIN, growth ? text_figure(series_mean(growth), GROWTH) : NULL);
        table_take(table, TONE_PLAIN,
                   g_strdup_printf("%*s%s", INDENT * (int)node->depth, "", node->pass));
    }
    print_cut_table(out, table, count, tree->len);
}

static void print_checks(FILE *out, const GPtrArray *checks)
{
    g_autoptr(GString) passed = g_string_new(NULL);
    FOR_EACH (const Check, check, checks) {
        if (check->ok)
            g_string_append_printf(passed, "%s%s", passed->len ? ", " : "", check->name);
        else if (check_has_failed(check))
            print_line(out, TONE_BAD, "  failed check %s: %s", check->name,
                       check->message ? check->message : "");
        else
            print_line(out, TONE_STRONG, "  %s %s", check->name, check->message);
    }
    if (passed->len)
        print_line(out, TONE_GOOD, "  passed: %s", passed->str);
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
    print_checks(out, result->checks);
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

static void print_ranks(FILE *out, const char *headings, const json_t *ranks, const char *metric,
                        bool every_row)
{
    guint count = json_array_size(ranks);
    g_autoptr(Table) table = table_new(headings);
    for (guint i = 0; i < rows_to_show(count, every_row); i++) {
        const json_t *rank = json_array_get(ranks, i);
        double part = json_number_value(json_object_get(rank, "part"));
        table_take(table, TONE_PLAIN, text_shorten_name(json_get_text(rank, "name"), LONGEST_CELL));
        table_take(table, TONE_PLAIN,
                   text_figure(json_number_value(json_object_get(rank, "cost")), metric));
        table_take(table, TONE_PLAIN, g_strdup_printf("%.1f%%", 100 * part));
        if (json_get_text(rank, "worst_model"))
            table_add(table, TONE_PLAIN, json_get_text(rank, "worst_model"));
    }
    print_cut_table(out, table, count, rows_to_show(count, every_row));
    fputc('\n', out);
}

void terminal_ranking(FILE *out, const json_t *ranking, bool every_row)
{
    const char *metric = json_get_text(ranking, "metric");
    bool is_of_pass = json_get_text(ranking, "pass");
    const json_t *passes = json_object_get(ranking, "passes");
    if (!is_of_pass && json_array_size(passes) > 0)
        print_ranks(out, "pass|>over all models|>of all|worst model", passes, metric, every_row);
    print_ranks(out, is_of_pass ? "model|>in this pass|>of its compile" : "model|>in all|>of all",
                json_object_get(ranking, "models"), metric, every_row);
}

/* `previous` is the value that it follows, or NAN. */
static void add_point(Table *table, const HistoryPoint *point, const char *metric, double previous)
{
    g_autofree char *subject = text_one_line(point->subject ? point->subject : "");
    table_take(table, TONE_PLAIN, words_revision(point->hash));
    table_take(table, TONE_PLAIN, text_figure(point->value, metric));
    table_take(table, TONE_PLAIN, previous > 0 ? text_change(point->value / previous - 1) : NULL);
    table_take(table, TONE_PLAIN, g_strdup_printf("%d", point->repeats));
    if (point->starts_toolchain)
        table_add(table, TONE_STRONG, "(with a new toolchain)");
    else
        table_take(table, TONE_PLAIN, text_shorten(subject, LONGEST_CELL));
}

void terminal_histories(FILE *out, const GPtrArray *histories)
{
    FOR_EACH (const SeriesHistory, history, histories) {
        g_autofree char *label = history_label(history);
        print_line(out, TONE_STRONG, "%s on %s: %s, %s (%s)", history->pipeline, history->model,
                   *history->pass ? history->pass : "total", history->metric, label);
        g_autoptr(Table) table = table_new("revision|>value|>change|>repeats|subject");
        double previous = NAN;
        FOR_EACH_VALUE (const HistoryPoint, point, history->points) {
            HistoryPoint former = {point->hash, point->subject, .value = point->former_value,
                                   .repeats = point->former_repeats};
            if (former.repeats > 0)
                add_point(table, &former, history->metric, previous);
            add_point(table, point, history->metric, point->starts_toolchain ? NAN : previous);
            previous = point->value;
        }
        table_print(table, out, INDENT);
        fputc('\n', out);
    }
}
