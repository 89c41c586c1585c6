#include "reports/views/change.h"

#include "schema/metric.h"

#include <math.h>

Sign sign_of(const char *metric, double delta)
{
    return metric_loss(metric, delta) > 0 ? SIGN_WORSE : SIGN_BETTER;
}

bool change_reaches_threshold(const Change *change)
{
    return fabs(change_delta(change)) >= change->threshold;
}

ChangeView change_view(const Change *change, bool is_confirmed)
{
    Sign sign = is_confirmed                       ? sign_of(change->metric, change_delta(change))
                : change_reaches_threshold(change) ? SIGN_UNCONFIRMED
                                                   : SIGN_NOISE;
    double size = fabs(change_share(change));
    double weight = is_confirmed + (sign != SIGN_NOISE) + (isfinite(size) ? size / (1 + size) : 0);
    return (ChangeView){*change, sign, weight, .cases = 1, .moved_cases = sign != SIGN_NOISE};
}

bool metric_adds_up(const char *metric)
{
    Unit unit = metric_find(metric)->unit;
    return unit == UNIT_COUNT || unit == UNIT_SECONDS;
}

GArray *change_views_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(ChangeView));
}

static int heavier_change_first(gconstpointer left, gconstpointer right)
{
    double a = ((const ChangeView *)left)->weight;
    double b = ((const ChangeView *)right)->weight;
    return (a < b) - (a > b);
}

void change_views_sort(GArray *views)
{
    g_array_sort(views, heavier_change_first);
}

static void case_view_clear(gpointer view)
{
    g_array_unref(((CaseView *)view)->passes);
}

GArray *case_views_new(void)
{
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(CaseView));
    g_array_set_clear_func(cases, case_view_clear);
    return cases;
}

char *view_keep(GStringChunk *texts, const char *text)
{
    return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

static ChangeView kept(ChangeView view, GStringChunk *texts)
{
    Change *change = &view.change;
    char **names[] = {&change->pipeline,    &change->model,  &change->pass,
                      &change->former_pass, &change->metric, &change->machine};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = view_keep(texts, *names[i]);
    return view;
}

void case_views_add(GArray *cases, const GArray *changes, const char *machine, GStringChunk *texts)
{
    const ChangeView *first = &g_array_index(changes, ChangeView, 0);
    CaseView view = {kept(*first, texts), change_views_new(), first->weight,
                     view_keep(texts, machine)};
    FOR_EACH_VALUE (const ChangeView, pass, changes) {
        if (pass == first || pass->sign == SIGN_NOISE)
            continue;
        ChangeView moved = kept(*pass, texts);
        g_array_append_val(view.passes, moved);
        view.weight = fmax(view.weight, pass->weight);
    }
    change_views_sort(view.passes);
    g_array_append_val(cases, view);
}

static int heavier_case_first(gconstpointer left, gconstpointer right)
{
    double a = ((const CaseView *)left)->weight;
    double b = ((const CaseView *)right)->weight;
    return (a < b) - (a > b);
}

void case_views_sort(GArray *cases)
{
    g_array_sort(cases, heavier_case_first);
}

bool case_view_has_moved(const CaseView *view)
{
    return view->first.sign != SIGN_NOISE || view->passes->len > 0;
}
