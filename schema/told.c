#include "schema/told.h"

#include "schema/base/each.h"

static void told_step_free(gpointer data)
{
    ToldStep *step = data;
    g_free(step->pipeline);
    g_free(step->model);
    g_free(step->machine);
    g_free(step->good);
    g_free(step->bad);
    g_free(step->fixed_at);
    g_free(step);
}

Told *told_new(Finding *finding)
{
    Told told = {finding, g_ptr_array_new_with_free_func(told_step_free), .low = NOWHERE,
                 .high = NOWHERE};
    return g_memdup2(&told, sizeof told);
}

void told_free(Told *told)
{
    finding_free(told->finding);
    g_ptr_array_unref(told->steps);
    g_free(told);
}

GPtrArray *told_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)told_free);
}

void told_add_step(Told *told, const ToldStep *step)
{
    ToldStep *copy = g_memdup2(step, sizeof *step);
    copy->pipeline = g_strdup(step->pipeline);
    copy->model = g_strdup(step->model);
    copy->machine = g_strdup(step->machine);
    copy->aspect = g_intern_string(step->aspect);
    copy->pass = g_intern_string(step->pass);
    copy->good = g_strdup(step->good);
    copy->bad = g_strdup(step->bad);
    copy->fixed_at = g_strdup(step->fixed_at);
    copy->told = told;
    g_ptr_array_add(told->steps, copy);
}

void told_place(Told *told, const Branch *branch)
{
    told->low = branch_position(branch, told->finding->good);
    told->high = branch_position(branch, told->finding->bad);
    FOR_EACH (ToldStep, step, told->steps) {
        step->low = branch_position(branch, step->good);
        step->high =
            step->good && step->low == NOWHERE ? NOWHERE : branch_position(branch, step->bad);
        step->fixed = branch_position(branch, step->fixed_at);
    }
}

bool told_step_needs(const ToldStep *step, SeriesKey key)
{
    return g_str_equal(step->pipeline, key.pipeline) &&
           (g_str_equal(step->model, key.model) || model_is_mean(step->model));
}

bool told_stands(const Told *told)
{
    return told->finding->state == FINDING_OPEN || told->finding->state == FINDING_ACCEPTED;
}

void decision_free(Decision *decision)
{
    g_free(decision->reason);
    finding_free(decision->finding);
    g_free(decision);
}
