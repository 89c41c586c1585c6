#include "reports/render/markdown_parts.h"

#include "reports/profiles/nature.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/each.h"
#include "schema/metric.h"

enum {
    LONGEST_CODE = 300,
    LONGEST_CELL = 100,
    LONGEST_BLOCK = 1500,
};

/* In code, nothing is markup or a mention. Backticks and bars would end the code or the cell. */
static void append_code(GString *out, const char *text, glong longest)
{
    g_autofree char *line = text_one_line(text ? text : "");
    g_autofree char *cut = g_strdelimit(text_shorten(line, longest), "`", '\'');
    g_autoptr(GString) code = g_string_new(cut);
    g_string_replace(code, "|", "¦", 0);
    if (*g_strstrip(code->str))
        g_string_append_printf(out, "`%s`", code->str);
}

static void append_name(GString *out, const char *name)
{
    g_autofree char *cut = text_shorten_name(name, LONGEST_CELL);
    append_code(out, cut, LONGEST_CELL);
}

void markdown_code(GString *out, const char *text)
{
    append_code(out, text, LONGEST_CODE);
}

/* Each line gets a space in front, since GitLab runs a line that starts with a slash. */
void markdown_block(GString *out, const char *text)
{
    if (!text)
        return;
    g_autofree char *lines = text_lines(text);
    g_autofree char *cut = text_keep_end(lines, LONGEST_BLOCK);
    g_autoptr(GString) block = g_string_new(g_strdelimit(cut, "`", '\''));
    g_string_replace(block, "\n", "\n ", 0);
    g_string_append_printf(out, "\n```\n %s\n```\n", block->str);
}

void markdown_revision(GString *out, const char *name)
{
    g_autofree char *revision = words_revision(name);
    append_code(out, revision, LONGEST_CELL);
}

void markdown_case(GString *out, const char *pipeline, const char *model, const char *remark)
{
    append_code(g_string_append(out, "- "), pipeline, LONGEST_CELL);
    append_name(g_string_append(out, " on "), model ? model : "");
    append_code(g_string_append(out, ": "), remark, LONGEST_CODE);
    g_string_append_c(out, '\n');
}

void markdown_signed(GString *out, Sign sign, char *figure)
{
    static const char *const MARKS[][2] = {[SIGN_NOISE] = {"", ""},
                                           [SIGN_UNCONFIRMED] = {"? ", ""},
                                           [SIGN_WORSE] = {"▲ **", "**"},
                                           [SIGN_BETTER] = {"▼ **", "**"}};
    if (*figure)
        g_string_append_printf(out, "%s%s%s", MARKS[sign][0], figure, MARKS[sign][1]);
    g_free(figure);
}

void markdown_table(GString *out, const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    g_string_append(out, "\n|");
    for (char **name = names; *name; name++)
        g_string_append_printf(out, " %s |", *name + (**name == '>'));
    g_string_append(out, "\n|");
    for (char **name = names; *name; name++)
        g_string_append(out, **name == '>' ? "--:|" : "---|");
    g_string_append_c(out, '\n');
}

void markdown_series(GString *out, const Change *change, Sign sign)
{
    g_auto(GStrv) cells = words_series(change);
    for (guint column = 0; cells[column]; column++) {
        g_string_append(out, "| ");
        if (column <= SERIES_NAME_COLUMNS)
            append_name(out, cells[column]);
        else
            markdown_signed(out, column == SERIES_CHANGE_COLUMN ? sign : SIGN_NOISE,
                            g_strdup(cells[column]));
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "|\n");
}

static void append_place(GString *out, const FunctionChange *function, bool is_for_slack)
{
    g_autofree char *place = words_place(function);
    bool has_title = function->link && !is_for_slack;
    markdown_code(g_string_append(out, has_title ? " at [" : " at "), place);
    if (function->link)
        g_string_append_printf(out, has_title ? "](%s)" : " %s", function->link);
    if (words_touch(function))
        g_string_append_printf(out, " (%s)", words_touch(function));
}

static void append_profile(GString *out, const ProfileDifference *profile, const char *line_break,
                           bool is_for_slack)
{
    for (guint i = 0; i < MIN(profile->functions->len, TOP_FUNCTIONS); i++) {
        const FunctionChange *function = profile->functions->pdata[i];
        g_autofree char *gain = text_figure(function->after - function->before, profile->metric);
        g_autofree char *cause = words_factors(function);
        g_string_append_printf(out, "%s+%s %s in ", line_break, gain, metric_base(profile->metric));
        append_name(out, function->name);
        if (function->file)
            append_place(out, function, is_for_slack);
        if (*cause)
            markdown_code(g_string_append(out, ": "), cause);
    }
    if (profile->nature)
        g_string_append_printf(out, "%s%s", line_break, profile_nature_text(profile));
    if (profile->advice)
        g_string_append_printf(out, "%s%s", line_break, profile->advice);
}

void markdown_finding(GString *out, const Finding *finding, const char *url, bool is_for_slack)
{
    const char *line_break = is_for_slack ? "\n" : "  \n";
    g_autofree char *headline = words_headline(finding);
    g_autofree char *state = words_state(finding);
    g_autofree char *next = words_next(finding);
    g_autofree char *link = words_link(url, finding);
    g_string_append(out, "\nFinding");
    if (finding_view(finding).is_kept)
        g_string_append_printf(out, " %" G_GINT64_FORMAT, finding->id);
    markdown_code(g_string_append(out, ": "), headline);
    if (finding->kind == FINDING_SMALL_SLOWDOWN)
        return;
    g_autofree char *cause = words_cause(finding);
    const char *details[][2] = {
        {words_cause_label(finding), cause},
        {"Commit", finding->proven ? finding->subject : NULL},
        {"Author", finding->proven ? finding->author : NULL},
        {"Next", next},
        {"State", state},
        {UNIT_LABEL, finding_view(finding).unit},
    };
    for (guint i = 0; i < G_N_ELEMENTS(details); i++) {
        if (!details[i][1])
            continue;
        g_string_append_printf(out, "%s%s: ", line_break, details[i][0]);
        markdown_code(out, details[i][1]);
    }
    g_autoptr(GPtrArray) profiles = finding_profiles(finding);
    FOR_EACH (const ProfileDifference, profile, profiles) {
        if (profiles->len > 1) {
            g_string_append_printf(out, "%sIn ", line_break);
            append_code(out, *profile->pass ? profile->pass : "the whole compile", LONGEST_CELL);
            g_string_append_c(out, ':');
        }
        append_profile(out, profile, line_break, is_for_slack);
    }
    if (link)
        g_string_append_printf(out, is_for_slack ? "%s%s" : "%s[Details](%s)", line_break, link);
}
