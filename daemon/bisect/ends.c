#include "daemon/bisect/ends.h"

#include "daemon/bisect/evidence.h"
#include "daemon/bisect/hunt.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"

static bool conclude_end(const Question *question, Range range, bool unfinished G_GNUC_UNUSED,
                         const GPtrArray *cases, GError **error G_GNUC_UNUSED)
{
    const Hunt *hunt = question->data;
    FOR_EACH (const Case, item, cases)
        search_conclude(question, range, false,
                        failure_end(hunt->failure, item->pipeline, item->model));
    return true;
}

/* The cases share `start`'s range and failure, and their `tries` are set. */
static bool find_end(Work *work, const Evidence *start, int position, const GPtrArray *cases,
                     GError **error)
{
    g_autoptr(GPtrArray) found = evidence_list_new();
    Hunt hunt = {work, failure_of(start), true, position, found};
    Question question = hunt_question(&hunt, conclude_end);
    Range range = {work->branch, start->position, position};
    if (!hunt_clear(&hunt, range_bad(range), cases, error))
        return false;
    g_autoptr(GPtrArray) clean = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (hunt_presence(&hunt, range_bad(range), item) == PRESENCE_ABSENT)
            g_ptr_array_add(clean, item);
    if (clean->len > 0 && (!hunt_visit(&hunt, range_good(range), clean, error) ||
                           !search_range(&question, range, clean, error)))
        return false;
    /* Where it does not even fail at its start any more, no commit was the fix. */
    FOR_EACH (const Case, item, clean) {
        if (hunt_presence(&hunt, range_good(range), item) == PRESENCE_SHOWN)
            continue;
        Evidence *end = failure_end(hunt.failure, item->pipeline, item->model);
        search_conclude(&question, range, false, end);
        end->proven = false;
    }
    hunt_finish(&hunt, cases);
    return true;
}

bool ends_find(Work *work, int position, const GPtrArray *cases, GError **error)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GPtrArray) debts = work_debts(work, item, position);
        FOR_EACH (const Debt, debt, debts) {
            if (!debt->row) {
                g_ptr_array_add(starts, (gpointer)debt->cause);
                g_ptr_array_add(owners, item);
            }
        }
    }
    while (starts->len > 0) {
        const Evidence *first = starts->pdata[0];
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        for (guint i = 0; i < starts->len;) {
            const Evidence *start = starts->pdata[i];
            if (start->position != first->position || !failure_is_of(failure_of(first), start)) {
                i++;
                continue;
            }
            work_state(work, owners->pdata[i])->tries = start->tries;
            g_ptr_array_add(alike, g_ptr_array_steal_index(owners, i));
            g_ptr_array_remove_index(starts, i);
        }
        if (!find_end(work, first, position, alike, error))
            return false;
    }
    return true;
}
