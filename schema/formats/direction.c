#include "schema/formats/direction.h"

#include "schema/each.h"
#include "schema/metric.h"

enum {
    MOST_NAMED = 3
};

void directions_clear(Directions *directions)
{
    g_strfreev(directions->higher);
    g_strfreev(directions->lower);
    g_clear_pointer(&directions->unknown, g_ptr_array_unref);
}

static bool matches(GStrv patterns, const char *model, const char *metric)
{
    for (; patterns && *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, metric) || g_pattern_match_simple(*patterns, model))
            return true;
    return false;
}

static void note_unknown(Directions *directions, const char *name)
{
    if (!directions->unknown)
        directions->unknown = g_ptr_array_new_with_free_func(g_free);
    if (directions->unknown->len <= MOST_NAMED &&
        !g_ptr_array_find_with_equal_func(directions->unknown, name, g_str_equal, NULL))
        g_ptr_array_add(directions->unknown, g_strdup(name));
}

char *directions_name(Directions *directions, const char *model, const char *metric)
{
    /* A file without a column for the metric may have the unit in each series' name. */
    const char *telling = !*metric || g_str_equal(metric, "value") ? model : metric;
    Better better = matches(directions->lower, model, metric)    ? BETTER_LOWER
                    : matches(directions->higher, model, metric) ? BETTER_HIGHER
                                                                 : metric_better(telling);
    if (better == BETTER_UNKNOWN)
        note_unknown(directions, telling);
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

char *directions_remark(const Directions *directions)
{
    if (!directions->unknown)
        return NULL;
    GString *text = g_string_new("Assumed that lower is better for ");
    for (guint i = 0; i < MIN(directions->unknown->len, MOST_NAMED); i++)
        g_string_append_printf(text, "%s\"%s\"", i ? ", " : "",
                               (char *)directions->unknown->pdata[i]);
    g_string_append_printf(text, "%s. --higher-is-better NAME says otherwise.",
                           directions->unknown->len > MOST_NAMED ? " and others" : "");
    return g_string_free(text, FALSE);
}
