#include "daemon/bisect/failures.h"

#include "daemon/bisect/builds.h"
#include "daemon/bisect/evidence.h"
#include "daemon/bisect/results.h"
#include "daemon/bisect/search.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"

enum {
    /* To learn a rate, a case runs until it has failed so often, or has run that often. Two
     * sightings make a failure, so that one killed process raises no alarm. */
    SIGHTINGS_FOR_RATE = 6,
    RUNS_FOR_RATE = 40,
    FEWEST_SIGHTINGS = 2,
    /* Clean runs before a commit is blamed or a failure is called gone. One that shows in every
     * other run can pass for one that always does. */
    FEWEST_TO_CLEAR = 10,
    MOST_UNKNOWN = 8,
};

/* One failure, in the cases that share it. */
typedef struct {
    Work *work;
    Failure failure;
    bool seeks_end;
    int head;         /* where it was first seen */
    GPtrArray *found; /* Evidence */
} Hunt;

static Tally tally_at(const Hunt *hunt, const char *hash, const Case *item)
{
    return results_tally(hunt->work, hash, item, hunt->failure);
}

static Presence presence_at(const Hunt *hunt, const char *hash, const Case *item)
{
    Tally tally = tally_at(hunt, hash, item);
    if (tally.shown > 0)
        return PRESENCE_SHOWN;
    return tally.absent >= work_state(hunt->work, item)->tries ? PRESENCE_ABSENT : PRESENCE_UNKNOWN;
}

/* When to stop running a case. */
typedef struct {
    guint sightings;
    guint fewest_clean;
    guint times_tries; /* clean runs, as a multiple of the case's `tries` */
} Goal;

static const Goal CLEARING = {.sightings = 1, .fewest_clean = FEWEST_TO_CLEAR, .times_tries = 2};

static guint runs_lacking(const Hunt *hunt, const char *hash, const Case *item, Goal goal)
{
    Tally tally = tally_at(hunt, hash, item);
    bool is_slow = tally.example && tally.example->status == CASE_TIMED_OUT;
    guint clean = MAX(goal.fewest_clean, goal.times_tries * work_state(hunt->work, item)->tries);
    if (tally.shown >= MIN(goal.sightings, is_slow ? FEWEST_SIGHTINGS : G_MAXUINT) ||
        tally.unknown >= MOST_UNKNOWN * (1 + tally.absent) ||
        (tally.unknown >= FEWEST_SIGHTINGS && !results_figures(hunt->work, hash, item) &&
         !tally.shown))
        return 0;
    return clean - MIN(clean, tally.absent);
}

static bool try_until(const Hunt *hunt, const char *hash, const GPtrArray *cases, Goal goal,
                      GError **error)
{
    Work *work = hunt->work;
    if (!results_take_first(work, hash, cases, error))
        return false;
    for (bool has_said = false;; has_said = true) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        guint count = G_MAXUINT;
        FOR_EACH (Case, item, cases) {
            guint lacking = runs_lacking(hunt, hash, item, goal);
            if (lacking > 0)
                g_ptr_array_add(open, item);
            count = lacking > 0 ? MIN(count, lacking) : count;
        }
        if (open->len == 0)
            return true;
        const Build *build = work_build(work, hash, error);
        if (!build || build->failure)
            return build;
        if (!has_said)
            work_say(work, "Trying %u case%s at " SHORT_HASH " again", open->len,
                     open->len == 1 ? "" : "s", hash);
        if (!results_try(work, hash, open, hunt->failure.check, count, error))
            return false;
    }
}

static bool visit(const Question *question, const char *hash, const GPtrArray *cases,
                  GError **error)
{
    return try_until(question->data, hash, cases, (Goal){.sightings = 1, .times_tries = 1}, error);
}

static bool is_usable(const Question *question, Range range G_GNUC_UNUSED, const char *hash,
                      const Case *item)
{
    const Work *work = question->work;
    return !work_build_failure(work, hash) &&
           (!results_has_first(work, hash, item) ||
            tally_at(question->data, hash, item).unknown == 0 ||
            presence_at(question->data, hash, item) != PRESENCE_UNKNOWN);
}

static bool narrow(const Question *question, Range range, const GPtrArray *cases, GPtrArray *open,
                   GError **error G_GNUC_UNUSED)
{
    const Hunt *hunt = question->data;
    const char *clean = hunt->seeks_end ? range_bad(range) : range_good(range);
    const char *failing = hunt->seeks_end ? range_good(range) : range_bad(range);
    FOR_EACH (Case, item, cases)
        if (presence_at(hunt, clean, item) != PRESENCE_SHOWN &&
            presence_at(hunt, failing, item) == PRESENCE_SHOWN)
            g_ptr_array_add(open, item);
    return true;
}

static char *failed_pass(const Question *question, Range range, const Case *item)
{
    const Hunt *hunt = question->data;
    const char *failing = hunt->seeks_end ? range_good(range) : range_bad(range);
    return g_strdup(tally_at(hunt, failing, item).example->failed_pass);
}

static Evidence *start_at(const Hunt *hunt, const char *hash, const Case *item)
{
    Evidence *evidence = failure_start(hunt->failure, tally_at(hunt, hash, item).example);
    evidence->tries = work_state(hunt->work, item)->tries;
    if (evidence->tries > 1) {
        g_autofree char *once = evidence->message;
        evidence->message = g_strconcat(hunt->failure.check ? "" : "now and then ", once, NULL);
    }
    return evidence;
}

static bool trace_back(const Hunt *hunt, const GPtrArray *cases, int failing, int below,
                       GError **error);

/* An earlier job's clean result, and nothing but failures today: the machine has changed. */
static bool is_outage(const Hunt *hunt, const char *hash, const Case *item, GError **error)
{
    Tally tally = tally_at(hunt, hash, item);
    if (!tally.was_absent || tally.absent > 1 || work_state(hunt->work, item)->tries > 1)
        return false;
    g_autofree char *failure = case_result_failure(tally.example);
    g_autofree char *cause =
        g_strconcat("it ran before, but now ", failure ? failure : "its output is empty", NULL);
    work_give_up(hunt->work, item, hash, cause);
    results_keep(hunt->work, hash, item, tally.example, error);
    return true;
}

static bool learn_rates(const Hunt *hunt, const char *hash, const GPtrArray *cases, GError **error)
{
    Goal goal = {.sightings = SIGHTINGS_FOR_RATE, .fewest_clean = RUNS_FOR_RATE};
    if (!try_until(hunt, hash, cases, goal, error))
        return false;
    FOR_EACH (const Case, item, cases) {
        Tally tally = tally_at(hunt, hash, item);
        CaseState *state = work_state(hunt->work, item);
        guint runs = tally.shown + tally.absent - tally.was_absent;
        state->tries = MAX(state->tries, failure_tries(tally.shown, runs));
    }
    return true;
}

/* The cases fail at `position` too, which was taken for clean. */
static bool go_further_back(const Hunt *hunt, const GPtrArray *cases, int position, GError **error)
{
    const char *hash = branch_hash(hunt->work->branch, position);
    if (cases->len == 0 || !learn_rates(hunt, hash, cases, error))
        return cases->len == 0;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        g_autoptr(GError) problem = NULL;
        if (!is_outage(hunt, hash, item, &problem))
            g_ptr_array_add(open, item);
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
    }
    return trace_back(hunt, open, position, position, error);
}

static bool conclude_start(const Question *question, Range range, bool unfinished,
                           const GPtrArray *cases, GError **error)
{
    const Hunt *hunt = question->data;
    const char *good = range_good(range);
    if (!work_build_alike(hunt->work, good, range_bad(range), error) ||
        !try_until(hunt, good, cases, CLEARING, error))
        return false;
    g_autoptr(GPtrArray) misled = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        if (presence_at(hunt, good, item) == PRESENCE_SHOWN)
            g_ptr_array_add(misled, item);
        else
            search_conclude(question, range, unfinished, start_at(hunt, range_bad(range), item));
    }
    return go_further_back(hunt, misled, range.low, error);
}

/* The latest end of this failure in the case, or NOWHERE. Nothing before it can be the cause. */
static int last_end(const Hunt *hunt, const Case *item)
{
    g_autoptr(GPtrArray) evidence = work_evidence(hunt->work, item, hunt->head);
    int position = NOWHERE;
    FOR_EACH (const Evidence, end, evidence)
        if (end->is_end && failure_is_of(hunt->failure, end))
            position = end->position;
    return position;
}

/* Where the same failure started in another case. A new or renamed case may well share that. */
static int last_shared_start(const Hunt *hunt, int below)
{
    int position = NOWHERE;
    FOR_EACH (const Evidence, start, hunt->work->known) {
        int good = branch_position(hunt->work->branch, start->good);
        if (!start->is_end && start->state != FINDING_FIXED &&
            failure_is_of(hunt->failure, start) && good < below)
            position = MAX(position, good);
    }
    return position;
}

/* The next revision under `below` that may be clean. The steps back double. */
static int next_candidate(const Hunt *hunt, const Case *item, int below)
{
    const Work *work = hunt->work;
    int end = last_end(hunt, item);
    int earlier = work_earlier(work, item, hunt->head);
    if (earlier >= below && g_strcmp0(hunt->failure.check, OUTPUT_CHECK) == 0)
        return NOWHERE;
    if (earlier >= below)
        earlier = last_shared_start(hunt, below);
    if (earlier == NOWHERE || earlier >= below) {
        int far = work_judged_before(work, item, MAX(2 * below - hunt->head, 0) + 1);
        earlier = far != NOWHERE ? far : work_judged_after(work, item, NOWHERE);
    }
    /* A rewritten branch has no judged revision left, but starts somewhere. */
    if (earlier == NOWHERE || earlier >= below)
        earlier = branch_rewritten_at(work->branch, work->store);
    earlier = MAX(earlier < below ? earlier : NOWHERE, end);
    return earlier < below ? earlier : NOWHERE;
}

static bool was_known(const Hunt *hunt, const Case *item)
{
    FOR_EACH (const Evidence, retired, hunt->work->retired)
        if (failure_is_of(hunt->failure, retired) &&
            series_key_equal(&CASE_KEY(retired), &CASE_KEY(item)))
            return true;
    return false;
}

/* No revision is known to be without it. Then an empty output is just what the compiler gives, a
 * revision on the way to the head may be older than the model, and off the branch the failure is no
 * news. */
static void conclude_without_commit(const Hunt *hunt, const Case *item)
{
    Work *work = hunt->work;
    const char *head = branch_hash(work->branch, hunt->head);
    if (g_strcmp0(hunt->failure.check, OUTPUT_CHECK) == 0 ||
        (hunt->head != work->head && !was_known(hunt, item)))
        return;
    if (work->origin != ORIGIN_BRANCH) {
        work_say(work, "%s on %s fails at both revisions", item->pipeline, item->model);
        return;
    }
    Evidence *evidence = start_at(hunt, head, item);
    evidence_set_range(evidence, NULL, head);
    g_ptr_array_add(hunt->found, evidence);
}

static bool trace_from(const Hunt *hunt, const GPtrArray *cases, int failing, int candidate,
                       GError **error)
{
    Work *work = hunt->work;
    const char *hash = branch_hash(work->branch, candidate);
    Question question = {visit,          is_usable, narrow,      failed_pass,
                         conclude_start, work,      hunt->found, (gpointer)hunt};
    if (!visit(&question, hash, cases, error))
        return false;
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    g_autoptr(GPtrArray) clean = g_ptr_array_new();
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    GPtrArray *const by_presence[] = {
        [PRESENCE_UNKNOWN] = unknown, [PRESENCE_ABSENT] = clean, [PRESENCE_SHOWN] = shown};
    FOR_EACH (Case, item, cases)
        g_ptr_array_add(by_presence[presence_at(hunt, hash, item)], item);
    return search_range(&question, (Range){work->branch, candidate, failing}, clean, error) &&
           go_further_back(hunt, shown, candidate, error) &&
           trace_back(hunt, unknown, failing, candidate, error);
}

/* The cases fail at `failing`, and nothing from `below` up to there is known to be clean. */
static bool trace_back(const Hunt *hunt, const GPtrArray *cases, int failing, int below,
                       GError **error)
{
    g_autoptr(GPtrArray) open = list_borrow(cases);
    while (open->len > 0) {
        int candidate = next_candidate(hunt, open->pdata[0], below);
        g_autoptr(GPtrArray) alike = g_ptr_array_new();
        for (guint i = 0; i < open->len;) {
            if (next_candidate(hunt, open->pdata[i], below) == candidate)
                g_ptr_array_add(alike, g_ptr_array_steal_index(open, i));
            else
                i++;
        }
        if (candidate != NOWHERE && !trace_from(hunt, alike, failing, candidate, error))
            return false;
        FOR_EACH (const Case, item, alike)
            if (candidate == NOWHERE)
                conclude_without_commit(hunt, item);
    }
    return true;
}

static void add_found(const Hunt *hunt, const GPtrArray *cases)
{
    g_autoptr(GHashTable) by_key = series_table_new(NULL);
    FOR_EACH (Case, item, cases)
        series_table_put(by_key, CASE_KEY(item), item);
    while (hunt->found->len > 0) {
        Evidence *evidence = g_ptr_array_steal_index(hunt->found, 0);
        work_add_evidence(hunt->work, series_table_get(by_key, CASE_KEY(evidence)), evidence);
    }
}

static bool find_start(Work *work, Failure failure, int position, const GPtrArray *cases,
                       GError **error)
{
    g_autoptr(GPtrArray) found = evidence_list_new();
    Hunt hunt = {.work = work, .failure = failure, .head = position, .found = found};
    const char *hash = branch_hash(work->branch, position);
    FOR_EACH (const Case, item, cases)
        work_state(work, item)->tries = 1;
    if (!learn_rates(&hunt, hash, cases, error))
        return false;
    g_autoptr(GPtrArray) failing = g_ptr_array_new();
    FOR_EACH (Case, item, cases) {
        guint shown = tally_at(&hunt, hash, item).shown;
        if (shown >= FEWEST_SIGHTINGS)
            g_ptr_array_add(failing, item);
        else if (shown > 0)
            work_say(work, "%s on %s failed once, and then ran", item->pipeline, item->model);
    }
    if (!trace_back(&hunt, failing, position, position, error))
        return false;
    add_found(&hunt, cases);
    return true;
}

static bool stands(const GPtrArray *debts, Failure failure)
{
    FOR_EACH (const Debt, debt, debts)
        if (failure_is_of(failure, debt->cause))
            return true;
    return false;
}

/* Many commands write no output at all, and are not to be tried again each night for that. */
static bool had_no_output(const Work *work, const Case *item, int position, Failure failure)
{
    if (g_strcmp0(failure.check, OUTPUT_CHECK) != 0)
        return false;
    int earlier = work_earlier(work, item, position);
    g_autoptr(CaseResult) result =
        earlier == NOWHERE ? NULL : results_stored(work, branch_hash(work->branch, earlier), item);
    return earlier == NOWHERE || (result && result_is_empty(result));
}

/* By the name of the failure's check, or "" for a crash. */
static void add_sighting(GTree *by_failure, Failure failure, Case *item)
{
    const char *name = failure.check ? failure.check : "";
    if (!g_tree_lookup(by_failure, name))
        g_tree_insert(by_failure, g_strdup(name), g_ptr_array_new());
    g_ptr_array_add(g_tree_lookup(by_failure, name), item);
}

static GTree *sightings_new(void)
{
    return g_tree_new_full((GCompareDataFunc)(void (*)(void))strcmp, NULL, g_free,
                           (GDestroyNotify)g_ptr_array_unref);
}

bool failures_find_starts(Work *work, int position, const GPtrArray *cases, GError **error)
{
    static const Failure CRASH = {FINDING_CRASH, NULL};
    const char *hash = branch_hash(work->branch, position);
    g_autoptr(GTree) by_failure = sightings_new();
    FOR_EACH (Case, item, cases) {
        const CaseResult *first = results_first(work, hash, item);
        if (!first)
            continue;
        g_autoptr(GArray) shown = failures_shown(first);
        Tally crashes = results_tally(work, hash, item, CRASH);
        if (failure_presence(CRASH, first) != PRESENCE_SHOWN &&
            (crashes.shown > 0 || crashes.is_unsteady))
            g_array_append_val(shown, CRASH);
        g_autoptr(GPtrArray) debts = shown->len > 0 ? work_debts(work, item, position) : NULL;
        for (guint i = 0; i < shown->len; i++)
            if (!stands(debts, g_array_index(shown, Failure, i)) &&
                !had_no_output(work, item, position, g_array_index(shown, Failure, i)))
                add_sighting(by_failure, g_array_index(shown, Failure, i), item);
    }
    for (GTreeNode *node = g_tree_node_first(by_failure); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        Failure failure = *name ? (Failure){FINDING_FAILED_CHECK, name} : CRASH;
        if (!find_start(work, failure, position, g_tree_node_value(node), error))
            return false;
    }
    return true;
}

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
    Hunt hunt = {work, {start->kind, start->check}, true, position, found};
    Question question = {visit, is_usable, narrow, failed_pass, conclude_end, work, found, &hunt};
    Range range = {work->branch, start->position, position};
    if (!try_until(&hunt, range_bad(range), cases, CLEARING, error))
        return false;
    g_autoptr(GPtrArray) clean = g_ptr_array_new();
    FOR_EACH (Case, item, cases)
        if (presence_at(&hunt, range_bad(range), item) == PRESENCE_ABSENT)
            g_ptr_array_add(clean, item);
    if (clean->len > 0 && (!visit(&question, range_good(range), clean, error) ||
                           !search_range(&question, range, clean, error)))
        return false;
    /* Where it does not even fail at its start any more, no commit was the fix. */
    FOR_EACH (const Case, item, clean) {
        if (presence_at(&hunt, range_good(range), item) == PRESENCE_SHOWN)
            continue;
        Evidence *end = failure_end(hunt.failure, item->pipeline, item->model);
        search_conclude(&question, range, false, end);
        end->proven = false;
    }
    add_found(&hunt, cases);
    return true;
}

bool failures_find_ends(Work *work, int position, const GPtrArray *cases, GError **error)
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
            if (start->position != first->position ||
                !failure_is_of((Failure){first->kind, first->check}, start)) {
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
