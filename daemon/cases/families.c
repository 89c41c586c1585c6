#include "daemon/cases/families.h"

#include "reports/judge/growth.h"
#include "schema/base/each.h"

GPtrArray *families_unfold(const GPtrArray *cases)
{
    GPtrArray *unfolded = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        if (item->members)
            g_ptr_array_extend(unfolded, item->members, NULL, NULL);
        else
            g_ptr_array_add(unfolded, item);
    }
    return unfolded;
}

static CaseResult *fold(const Case *family, CaseResult *const *results)
{
    guint count = family->members->len;
    g_autofree Member *members = g_new(Member, count);
    for (guint i = 0; i < count; i++)
        members[i] = (Member){((Case *)family->members->pdata[i])->size, results[i]};
    const char *counters = family->counters;
    for (guint i = 0; i < count; i++)
        if (!g_str_equal(results[i]->counters, family->counters))
            counters = results[i]->counters;
    CaseResult *result =
        case_result_new(family->pipeline, family->model, counters, family->definition);
    for (guint i = 0; i < count; i++)
        case_result_add_inputs(result, results[i]);
    growth_fold(result, members, count,
                pipeline_attributes_by(&family->config->pipeline, "staged"));
    return result;
}

GPtrArray *families_fold(const GPtrArray *cases, GPtrArray *results)
{
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (!item->members)
            continue;
        CaseResult *family = fold(item, (CaseResult **)results->pdata + i);
        g_ptr_array_remove_range(results, i, item->members->len);
        g_ptr_array_insert(results, (gint)i, family);
    }
    return results;
}
