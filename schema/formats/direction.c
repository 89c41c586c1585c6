#include "schema/formats/direction.h"

#include "schema/base/each.h"
#include "schema/metric.h"

enum {
    MOST_NAMED = 3
};

void directions_clear(Directions *directions)
{
    g_strfreev(directions->higher);
    g_strfreev(directions->lower);
    g_clear_pointer(&directions->assumed_lower, g_ptr_array_unref);
    g_clear_pointer(&directions->assumed_higher, g_ptr_array_unref);
}

static bool matches(GStrv patterns, const char *model, const char *metric)
{
    for (; patterns && *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, metric) || g_pattern_match_simple(*patterns, model))
            return true;
    return false;
}

static void note(GPtrArray **names, const char *name)
{
    if (!*names)
        *names = g_ptr_array_new_with_free_func(g_free);
    if ((*names)->len <= MOST_NAMED &&
        !g_ptr_array_find_with_equal_func(*names, name, g_str_equal, NULL))
        g_ptr_array_add(*names, g_strdup(name));
}

/* A file without a column for the metric may have the unit in each series' name. But algo/min may
 * as well be a benchmark, so that is only a guess. */
static Better guess(Directions *directions, const char *model, const char *metric)
{
    const char *telling = !*metric || g_str_equal(metric, "value") ? model : metric;
    Better better = metric_better(telling);
    if (better == BETTER_UNKNOWN)
        note(&directions->assumed_lower, telling);
    else if (better == BETTER_HIGHER && telling == model &&
             !g_str_has_suffix(model, HIGHER_IS_BETTER))
        note(&directions->assumed_higher, telling);
    return better;
}

char *directions_name(Directions *directions, const char *model, const char *metric)
{
    Better better = matches(directions->lower, model, metric)    ? BETTER_LOWER
                    : matches(directions->higher, model, metric) ? BETTER_HIGHER
                                                                 : guess(directions, model, metric);
    if ((better == BETTER_HIGHER) == (metric_better(metric) == BETTER_HIGHER))
        return g_strdup(metric);
    return g_strconcat(metric, better == BETTER_HIGHER ? HIGHER_IS_BETTER : LOWER_IS_BETTER, NULL);
}

void directions_apply(Directions *directions, CaseResult *result)
{
    g_autoptr(CaseResult) renamed = case_result_new("", "", "", "");
    FOR_EACH (const Series, series, result->series) {
        g_autofree char *metric = directions_name(directions, result->model, series->metric);
        case_result_add_all(renamed, series->pass, metric, (const double *)series->values->data,
                            series->values->len);
    }
    CaseResult former = *result;
    result->series = renamed->series;
    result->series_index = renamed->series_index;
    renamed->series = former.series;
    renamed->series_index = former.series_index;
}

static void add_remark(GString *text, const GPtrArray *names, const char *way, const char *other)
{
    if (!names)
        return;
    g_string_append_printf(text, "%sAssumed that %s is better for ", text->len ? "\n" : "", way);
    for (guint i = 0; i < MIN(names->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s\"%s\"", i ? ", " : "", (char *)names->pdata[i]);
    g_string_append_printf(text, "%s. --%s-is-better NAME says otherwise.",
                           names->len > MOST_NAMED ? " and others" : "", other);
}

char *directions_remark(const Directions *directions)
{
    GString *text = g_string_new(NULL);
    add_remark(text, directions->assumed_lower, "lower", "higher");
    add_remark(text, directions->assumed_higher, "higher", "lower");
    return g_string_free(text, text->len == 0);
}
