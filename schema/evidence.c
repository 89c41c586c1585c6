#include "schema/evidence.h"

#include "schema/each.h"

Evidence *evidence_new(FindingKind kind, const char *pipeline, const char *model)
{
    Evidence evidence = {.kind = kind,
                         .pipeline = g_strdup(pipeline),
                         .model = g_strdup(model),
                         .tries = 1,
                         .followed_position = NOWHERE,
                         .changes = change_list_new(),
                         .is_new = true};
    return g_memdup2(&evidence, sizeof evidence);
}

void evidence_free(Evidence *evidence)
{
    g_free(evidence->good);
    g_free(evidence->bad);
    g_free(evidence->pipeline);
    g_free(evidence->model);
    g_free(evidence->machine);
    g_free(evidence->terms);
    g_free(evidence->check);
    g_free(evidence->followed_to);
    g_free(evidence->message);
    g_ptr_array_unref(evidence->changes);
    g_free(evidence);
}

GPtrArray *evidence_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)evidence_free);
}

void evidence_set_range(Evidence *evidence, const char *good, const char *bad)
{
    g_free(evidence->good);
    g_free(evidence->bad);
    evidence->good = g_strdup(good);
    evidence->bad = g_strdup(bad);
}

bool evidence_has_range(const Evidence *evidence, const char *good, const char *bad)
{
    return g_strcmp0(evidence->good, good) == 0 && g_str_equal(evidence->bad, bad);
}

SeriesKey evidence_key(const Evidence *evidence)
{
    return (SeriesKey){
        .pipeline = evidence->pipeline, .model = evidence->model, .machine = evidence->machine};
}

bool evidence_is_of(const Evidence *evidence, SeriesKey key)
{
    return g_str_equal(evidence->pipeline, key.pipeline) && g_str_equal(evidence->model, key.model);
}

bool evidence_is_failure(const Evidence *evidence)
{
    return evidence->kind <= FINDING_FAILED_CHECK;
}

bool evidence_is_step(const Evidence *evidence)
{
    return !evidence->is_end &&
           (evidence->kind == FINDING_SLOWDOWN || evidence->kind == FINDING_IMPROVEMENT ||
            evidence->kind == FINDING_MOVED);
}

bool evidence_has_culprit(const Evidence *evidence)
{
    return !evidence->is_end &&
           (evidence_is_failure(evidence) || evidence->kind == FINDING_SLOWDOWN);
}

bool evidence_stands(const Evidence *evidence)
{
    return evidence->state == FINDING_OPEN || evidence->state == FINDING_ACCEPTED;
}

const Change *evidence_row(const Evidence *evidence, const char *pass, const char *metric)
{
    FOR_EACH (const Change, row, evidence->changes)
        if (row->threshold != NAMES_ONLY && g_str_equal(row->pass, pass) &&
            g_str_equal(row->metric, metric))
            return row;
    return NULL;
}

static int in_history_order(gconstpointer left, gconstpointer right)
{
    const Evidence *a = *(Evidence *const *)left;
    const Evidence *b = *(Evidence *const *)right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

void evidence_sort(GPtrArray *evidence)
{
    g_ptr_array_sort(evidence, in_history_order);
}

void decision_free(Decision *decision)
{
    g_free(decision->reason);
    finding_free(decision->finding);
    g_ptr_array_unref(decision->uses);
    g_free(decision);
}
