#include "daemon/config/cron.h"

#include "schema/base/error.h"

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
};

enum {
    DAY_SECONDS = 86400,
    LONGEST_WAIT_DAYS = 41 * 366, /* for a 29 February on a given day of the week */
};

typedef struct {
    const char *name;
    guint lowest;
    guint highest;
    const char *const *words; /* from `lowest` up */
} Field;

static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};
static const char *const WEEKDAYS[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", NULL};
static const Field FIELDS[CRON_FIELDS] = {
    {"minute", 0, 59, NULL},  {"hour", 0, 23, NULL},           {"day of month", 1, 31, NULL},
    {"month", 1, 12, MONTHS}, {"day of week", 0, 7, WEEKDAYS},
};
static const char *const SHORTHANDS[][2] = {
    {"@hourly", "0 * * * *"}, {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"}, {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
};

static bool parse_value(const Field *field, const char *text, guint64 *value, GError **error)
{
    for (guint i = 0; field->words && field->words[i]; i++) {
        *value = field->lowest + i;
        if (strlen(text) >= 3 && g_str_has_prefix(field->words[i], text))
            return true;
    }
    return g_ascii_string_to_unsigned(text, 10, field->lowest, field->highest, value, NULL) ||
           fail(error, ERROR_INPUT, "the %s \"%s\" is not from %u to %u%s", field->name, text,
                field->lowest, field->highest, field->words ? ", nor a name" : "");
}

/* One of *, N, A-B, each with an optional /STEP. */
static bool parse_part(const Field *field, const char *part, guint64 *allowed, GError **error)
{
    g_autofree char *range = g_strdup(part);
    char *slash = strchr(range, '/');
    guint64 step = 1;
    if (slash && !g_ascii_string_to_unsigned(slash + 1, 10, 1, field->highest, &step, NULL))
        return fail(error, ERROR_INPUT, "the step in \"%s\" is not from 1 to %u", part,
                    field->highest);
    if (slash)
        *slash = '\0';
    char *dash = strchr(range, '-');
    if (dash)
        *dash = '\0';
    guint64 first = field->lowest;
    guint64 last = field->highest;
    if (dash || !g_str_equal(range, "*")) {
        if (!parse_value(field, range, &first, error) ||
            (dash && !parse_value(field, dash + 1, &last, error)))
            return false;
        if (!dash && !slash)
            last = first;
    }
    if (field->words == WEEKDAYS && last == 0 && first > 0)
        last = 7; /* sat-sun */
    if (last < first)
        return fail(error, ERROR_INPUT, "the range \"%s\" runs backwards", part);
    for (guint64 value = first; value <= last; value += step)
        *allowed |= 1ULL << (field->words == WEEKDAYS ? value % 7 : value);
    return true;
}

static bool allows(const Cron *cron, int field, int value)
{
    return cron->allowed[field] >> value & 1;
}

/* As in every cron, a line that restricts both kinds of day runs on either. */
static bool runs_on(const Cron *cron, gint64 day)
{
    struct tm date;
    gmtime_r(&(time_t){day * DAY_SECONDS}, &date);
    bool by_month = allows(cron, DAY, date.tm_mday);
    bool by_week = allows(cron, WEEKDAY, date.tm_wday);
    bool needs_both = cron->starts_with_star[DAY] || cron->starts_with_star[WEEKDAY];
    return allows(cron, MONTH, date.tm_mon + 1) &&
           (needs_both ? by_month && by_week : by_month || by_week);
}

bool cron_parse(const char *text, Cron *cron, GError **error)
{
    *cron = (Cron){0};
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    const char *line = lower;
    for (guint i = 0; i < G_N_ELEMENTS(SHORTHANDS); i++)
        if (g_str_equal(lower, SHORTHANDS[i][0]))
            line = SHORTHANDS[i][1];
    g_auto(GStrv) words = g_regex_split_simple("[ \t]+", line, G_REGEX_RAW, 0);
    if (g_strv_length(words) != CRON_FIELDS)
        return fail(error, ERROR_INPUT,
                    "it needs 5 fields (minute, hour, day of month, month, day of week), not %u",
                    g_strv_length(words));
    for (int i = 0; i < CRON_FIELDS; i++) {
        cron->starts_with_star[i] = words[i][0] == '*';
        g_auto(GStrv) parts = g_strsplit(words[i], ",", -1);
        for (char **part = parts; *part; part++)
            if (!parse_part(&FIELDS[i], *part, &cron->allowed[i], error))
                return false;
    }
    for (gint64 day = 0; day < LONGEST_WAIT_DAYS; day++)
        if (runs_on(cron, day))
            return true;
    return fail(error, ERROR_INPUT, "that date never comes");
}

static gint64 offset_at(GTimeZone *zone, gint64 instant)
{
    return g_time_zone_get_offset(zone,
                                  g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant));
}

/* The first instant later than `after` at which the zone's clocks count as showing `local`. */
static gint64 instant_of(const Cron *cron, GTimeZone *zone, gint64 local, gint64 after)
{
    gint64 by_old = local - offset_at(zone, local - DAY_SECONDS);
    gint64 by_new = local - offset_at(zone, local + DAY_SECONDS);
    bool old_holds = by_old + offset_at(zone, by_old) == local;
    bool new_holds = by_new + offset_at(zone, by_new) == local;
    if ((old_holds || !new_holds) && by_old > after)
        return by_old;
    if (new_holds && (!old_holds || cron->starts_with_star[HOUR]) && by_new > after)
        return by_new;
    return G_MAXINT64;
}

gint64 cron_next(const Cron *cron, GTimeZone *zone, gint64 after)
{
    gint64 next = G_MAXINT64;
    for (gint64 day = after / DAY_SECONDS - 1; (day - 1) * DAY_SECONDS < next; day++) {
        if (!runs_on(cron, day))
            continue;
        for (int minute = 0; minute < 24 * 60; minute++) {
            if (!allows(cron, HOUR, minute / 60) || !allows(cron, MINUTE, minute % 60))
                continue;
            gint64 instant = instant_of(cron, zone, day * DAY_SECONDS + minute * 60L, after);
            next = MIN(next, instant);
        }
    }
    return next;
}
