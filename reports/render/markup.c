#include "reports/render/markup.h"

#include "reports/render/report.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/revision.h"

enum {
    MARKDOWN_BYTES = 40000, /* one more finding still fits GitHub's 65,536 characters */
    MARKDOWN_ROWS = 10,
    LONGEST_SPAN = 300,
    LONGEST_CELL = 100,
    LONGEST_BLOCK = 1500,
    MOST_ANNOTATIONS = 10, /* of one level in one step */
};

char *markup_link(const char *url, const Finding *finding)
{
    if (!url)
        return NULL;
    return g_strdup_printf("%s%sfindings/%" G_GINT64_FORMAT, url,
                           g_str_has_suffix(url, "/") ? "" : "/", finding->id);
}

/* In code, nothing is markup or a mention. Backticks and bars would end the span or the cell. */
static void append_code(GString *out, const char *text, glong longest)
{
    g_autofree char *line = text_one_line(text);
    g_autofree char *cut = g_strdelimit(text_shorten(line, longest), "`", '\'');
    g_autoptr(GString) code = g_string_new(cut);
    g_string_replace(code, "|", "¦", 0);
    if (*g_strstrip(code->str))
        g_string_append_printf(out, "`%s`", code->str);
}

void markup_append_code(GString *out, const char *text)
{
    append_code(out, text, LONGEST_SPAN);
}

/* Each line gets a space in front, since GitLab runs a line that starts with a slash. */
void markup_append_block(GString *out, const char *text)
{
    if (!text)
        return;
    g_autofree char *lines = text_lines(text);
    g_autofree char *cut = text_keep_end(lines, LONGEST_BLOCK);
    g_autoptr(GString) block = g_string_new(g_strdelimit(cut, "`", '\''));
    g_string_replace(block, "\n", "\n ", 0);
    g_string_append_printf(out, "\n```\n %s\n```\n", block->str);
}

static void append_table(GString *out, const Finding *finding)
{
    g_auto(GStrv) headings = g_strsplit(SERIES_HEADINGS, "|", -1);
    g_string_append(out, "\n|");
    for (char **heading = headings; *heading; heading++)
        g_string_append_printf(out, " %s |", *heading + (**heading == '>'));
    g_string_append(out, "\n|");
    for (char **heading = headings; *heading; heading++)
        g_string_append(out, **heading == '>' ? "--:|" : "---|");
    for (guint i = 0; i < MIN(finding->series->len, MARKDOWN_ROWS); i++) {
        g_auto(GStrv) cells = words_series(finding->series->pdata[i]);
        g_string_append(out, "\n| ");
        for (guint column = 0; headings[column]; column++) {
            if (*headings[column] == '>')
                g_string_append(out, cells[column]);
            else
                append_code(out, cells[column], LONGEST_CELL);
            g_string_append(out, cells[column + 1] ? " | " : " |");
        }
    }
    g_string_append_c(out, '\n');
    if (finding->series->len > MARKDOWN_ROWS)
        g_string_append_printf(out, "\nAnd %u more series.\n",
                               finding->series->len - MARKDOWN_ROWS);
}

/* The lines that Markdown and Slack share. */
static void append_summary(GString *out, const Finding *finding, const char *line_break)
{
    g_autofree char *headline = words_headline(finding);
    g_autofree char *state = words_state(finding);
    g_autofree char *reproduce = words_reproduce(finding);
    g_string_append_printf(out, "Finding %" G_GINT64_FORMAT ": ", finding->id);
    append_code(out, headline, LONGEST_SPAN);
    const char *details[][2] = {
        {"Commit", finding->proven ? finding->subject : NULL},
        {"Author", finding->proven ? finding->author : NULL},
        {"State", state},
        {"Reproduce", reproduce},
    };
    for (guint i = 0; i < G_N_ELEMENTS(details); i++) {
        if (!details[i][1])
            continue;
        g_string_append_printf(out, "%s%s: ", line_break, details[i][0]);
        append_code(out, details[i][1], LONGEST_SPAN);
    }
}

char *markup_markdown(const char *revision, const GPtrArray *findings, const char *problem,
                      const char *url)
{
    GString *out = g_string_new(NULL);
    const char *verdict = findings_any_open(findings) ? "found a regression"
                          : problem                   ? "has no verdict"
                                                      : "found no open regression";
    g_string_printf(out, "### passwatch %s at ", verdict);
    g_autofree char *short_hash = g_strdup_printf(SHORT_HASH, revision);
    append_code(out, short_hash, LONGEST_CELL);
    g_string_append_c(out, '\n');
    markup_append_block(out, problem);
    FOR_EACH (const Finding, finding, findings) {
        if (out->len > MARKDOWN_BYTES) {
            g_string_append(out, "\nThere are more findings than fit here.\n");
            break;
        }
        g_autofree char *link = markup_link(url, finding);
        g_string_append_c(out, '\n');
        append_summary(out, finding, "  \n");
        g_string_append_printf(out, link ? "  \n[Details](%s)\n" : "%s\n", link ? link : "");
        if (finding->series->len > 0)
            append_table(out, finding);
        markup_append_block(out, finding->message);
    }
    return g_string_free(out, FALSE);
}

char *markup_slack(const char *heading, const GPtrArray *findings, const char *detail,
                   const char *url)
{
    GString *out = g_string_new(heading);
    FOR_EACH (const Finding, finding, findings) {
        g_autofree char *link = markup_link(url, finding);
        g_string_append_c(out, '\n');
        append_summary(out, finding, "\n");
        if (link)
            g_string_append_printf(out, "\n%s", link);
        markup_append_block(out, finding->state == FINDING_OPEN ? finding->message : NULL);
    }
    markup_append_block(out, detail);
    g_string_replace(out, "&", "&amp;", 0);
    g_string_replace(out, "<", "&lt;", 0);
    g_string_replace(out, ">", "&gt;", 0);
    return g_string_free(out, FALSE);
}

char *markup_annotations(const GPtrArray *findings)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(findings->len, MOST_ANNOTATIONS); i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *kind = words_kind(finding);
        g_autofree char *headline = words_headline(finding);
        g_autofree char *joined = g_strjoin("\n", headline, finding->message, NULL);
        g_autofree char *lines = text_lines(joined);
        g_autoptr(GString) message = g_string_new(lines);
        g_string_replace(message, "%", "%25", 0);
        g_string_replace(message, "\n", "%0A", 0);
        g_string_append_printf(out, "::%s title=passwatch %s::%s\n",
                               finding->state == FINDING_OPEN ? "error" : "notice", kind,
                               message->str);
    }
    return g_string_free(out, FALSE);
}
