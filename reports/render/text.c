#include "reports/render/text.h"

#include "schema/metric.h"

#include <math.h>

typedef struct {
    double first; /* the size of names[0] */
    double step;
    const char *names[6];
} Scale;

static const Scale SCALES[] = {
    [UNIT_COUNT] = {1, 1000, {"", " k", " M", " G", " T"}},
    [UNIT_SECONDS] = {1e-9, 1000, {" ns", " µs", " ms", " s"}},
    [UNIT_BYTES] = {1, 1024, {" B", " KiB", " MiB", " GiB", " TiB"}},
};

char *text_figure(double value, const char *metric)
{
    Unit unit = metric_find(metric)->unit;
    if (unit == UNIT_EXPONENT)
        return g_strdup_printf("n^%.2f", value);
    if (unit == UNIT_FRACTION)
        return g_strdup_printf("%.1f%%", value * 100);
    const Scale *scale = &SCALES[unit];
    const char *const *name = scale->names;
    value /= scale->first;
    for (; fabs(value) >= 999.5 && name[1]; name++)
        value /= scale->step;
    if (fabs(value) >= 99.95 || (name == scale->names && value == floor(value)))
        return g_strdup_printf("%.0f%s", value, *name);
    return g_strdup_printf("%#.3g%s", value, *name);
}

char *text_change(double fraction)
{
    if (!isfinite(fraction))
        return g_strdup("from 0");
    int decimals = fabs(fraction) < 0.1 ? 2 : fabs(fraction) < 10 ? 1 : 0;
    return g_strdup_printf("%+.*f%%", decimals, fraction * 100);
}

char *text_portion(double fraction)
{
    g_autofree char *change = text_change(fraction);
    return g_strdup(isfinite(fraction) ? change + 1 : "");
}

char *text_time(gint64 unix_seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(unix_seconds);
    return g_date_time_format(time, "%F %R UTC");
}

static char *without_controls(const char *text, gunichar kept)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *clean = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        gboolean steers = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                          type == G_UNICODE_LINE_SEPARATOR ||
                          type == G_UNICODE_PARAGRAPH_SEPARATOR || (character & 0xFFFE) == 0xFFFE;
        g_string_append_unichar(clean, steers && character != kept ? ' ' : character);
    }
    return g_string_free(clean, FALSE);
}

char *text_one_line(const char *text)
{
    return without_controls(text, 0);
}

char *text_lines(const char *text)
{
    return without_controls(text, '\n');
}

char *text_shorten(const char *text, glong characters)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= characters)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, characters - 1);
    return g_strconcat(start, "…", NULL);
}

char *text_shorten_name(const char *name, glong characters)
{
    g_autofree char *line = text_one_line(name);
    if (g_utf8_strlen(line, -1) <= characters)
        return g_steal_pointer(&line);
    g_autoptr(GRegex) arguments = g_regex_new("<(?:[^<>]++|(?R))++>", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(arguments, line, -1, 0, "<…>", 0, NULL);
    const char *rest = plain ? plain : line;
    glong excess = g_utf8_strlen(rest, -1) - characters;
    return excess > 0 ? g_strconcat("…", g_utf8_offset_to_pointer(rest, excess + 1), NULL)
                      : g_strdup(rest);
}

char *text_keep_end(const char *text, glong characters)
{
    glong excess = g_utf8_strlen(text, -1) - characters;
    if (excess <= 0)
        return g_strdup(text);
    g_autofree char *first_line = g_strndup(text, strcspn(text, "\n"));
    g_autofree char *heading = text_shorten(first_line, characters / 8);
    const char *end = g_utf8_offset_to_pointer(text, excess);
    return g_strconcat(heading, "\n…", strchr(end, '\n') ? strchr(end, '\n') : end, NULL);
}

char *text_first_lines(const char *text)
{
    enum {
        MOST_LINES = 400,
        LONGEST_LINE = 400,
    };
    GString *kept = g_string_new(NULL);
    guint count = 0;
    for (const char *line = text; *line; count++) {
        const char *end = strchrnul(line, '\n');
        if (count < MOST_LINES) {
            g_autofree char *start = g_strndup(line, MIN(end - line, 4 * LONGEST_LINE + 1));
            g_autofree char *cut = text_shorten(start, LONGEST_LINE);
            g_string_append_printf(kept, "%s\n", cut);
        }
        line = end + (*end != '\0');
    }
    if (count > MOST_LINES)
        g_string_append_printf(kept, "… and %u more lines\n", count - MOST_LINES);
    return g_string_free(kept, FALSE);
}
