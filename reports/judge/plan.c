#include "reports/judge/plan.h"

#include "reports/judge/bisection.h"
#include "reports/judge/compare.h"
#include "schema/base/each.h"
#include "schema/metric.h"

enum {
    MOST_UNDOING = 8,        /* commits that take back a culprit's lines, in one job */
    FEWEST_FOR_PROFILES = 8, /* commits in a range; halving fewer takes no more builds than a hit */
};

/* A range at which other cases have a step, in one aspect and pass. */
typedef struct {
    const char *aspect;
    const char *pass;
    int low, high;
    bool is_final;
    guint cases;
} Landmark;

typedef struct {
    const Line *line;
    GPtrArray *books; /* of the tracks that are not in trouble */
    GArray *landmarks;
    GHashTable *ahead; /* see goes_ahead() */
    GPtrArray *wants;
} Planner;

static void want_free(gpointer data)
{
    g_ptr_array_unref(((Want *)data)->tracks);
    g_free(data);
}

static bool are_alike(const Want *a, const Want *b)
{
    return a->kind == b->kind && a->at == b->at && a->runs == b->runs &&
           (a->kind == WANT_RESULT || (a->low == b->low && a->high == b->high)) &&
           a->is_counted == b->is_counted && a->is_native == b->is_native &&
           a->is_checked == b->is_checked && a->is_in_turn == b->is_in_turn;
}

static void add_want(Planner *planner, Want want, Track *track)
{
    Want *same = NULL;
    FOR_EACH (Want, other, planner->wants)
        same = are_alike(other, &want) ? other : same;
    if (!same) {
        want.tracks = g_ptr_array_new();
        g_ptr_array_add(planner->wants, same = g_memdup2(&want, sizeof want));
    }
    if (!g_ptr_array_find(same->tracks, track, NULL))
        g_ptr_array_add(same->tracks, track);
}

static bool is_untried(const Planner *planner, const Track *track, int at)
{
    return at != NOWHERE && !track_has_tried(planner->line, track, at);
}

static void want_point(Planner *planner, WantKind kind, Track *track, int at)
{
    const Point *point = track_find(track, at);
    if (is_untried(planner, track, at) && !(kind == WANT_STORED && point && point->is_sought))
        add_want(planner, (Want){.kind = kind, .at = at}, track);
}

static void want_ends(Planner *planner, WantKind kind, Track *track, int low, int high)
{
    want_point(planner, kind, track, low);
    want_point(planner, kind, track, high);
}

/* Rule 1. The head, the revisions at which each case was judged beside it and last, and its
 * baseline. */
static void want_anchors(Planner *planner)
{
    FOR_EACH (const Books, books, planner->books)
        if (books->track != planner->line->builds)
            want_point(planner, WANT_RESULT, books->track, planner->line->head);
    FOR_EACH (const Books, books, planner->books) {
        Track *track = books->track;
        want_ends(planner, WANT_RESULT, track, track->start, track->next);
        want_ends(planner, WANT_RESULT, track, track->last, track->baseline);
    }
}

static bool share_a_pass(const char *one, const char *other)
{
    return one == other || !*one || !*other;
}

/* A remembered step has to be exact where it decides what is left of something. */
static bool is_in_play(const Books *books, const Step *step)
{
    const ToldStep *told = step->told;
    bool is_own = !told->told->is_foreign;
    if ((told->told->is_watched && told->fixed == NOWHERE) || step->is_linked ||
        (is_own && told->unfinished) || (books->may_drift && step->low >= books->track->baseline))
        return true;
    FOR_EACH (const Step, other, books->steps)
        if (other->aspect == step->aspect && other->high <= step->low && other->told &&
            other->told->told->is_watched && other->told->fixed == NOWHERE &&
            share_a_pass(other->pass, step->pass))
            return true;
    return false;
}

static bool is_active(const Books *books)
{
    FOR_EACH (const Step, step, books->steps)
        if (!step_is_failure(step) && !step->is_remembered)
            return true;
    return false;
}

/* Whether the step is among the first few of its pipeline and culprit, or else the first at all. */
static bool goes_ahead(Planner *planner, const Step *step)
{
    const Track *track = step->track;
    SeriesKey key = {track->pipeline, branch_hash(planner->line->branch, step->high),
                     .metric = step->aspect};
    GPtrArray *ahead = series_table_list(planner->ahead, key);
    g_ptr_array_add(ahead, (gpointer)step);
    return ahead->len <= (track->kind == TRACK_CASE ? FEW_CASES : 1);
}

static bool any_step_ends_at(const Planner *planner, int position)
{
    FOR_EACH (const Books, books, planner->books)
        FOR_EACH (const Step, step, books->steps)
            if (step->high == position)
                return true;
    return false;
}

/* A revert may hide behind a new slowdown of the same pass. A few cases look for that, and the rest
 * follow where those find something. */
static void want_undoing(Planner *planner, Track *track, const Step *step)
{
    const Line *line = planner->line;
    const Branch *branch = line->branch;
    int from = line_outer(line, MAX(step->high, track->start), 1);
    if (step->left <= 0 || step->kind > FINDING_SLOWDOWN || step->low == NOWHERE ||
        step->is_unfinished || from >= line->head || !line->commits.undoing ||
        (step->told && !step->told->told->is_watched))
        return;
    GStrv commits =
        line->commits.undoing(line->commits.data, branch_hash(branch, from),
                              branch_hash(branch, step->low), branch_hash(branch, step->high));
    bool looks = goes_ahead(planner, step);
    for (guint i = 0, taken = 0; commits && commits[i] && taken < MOST_UNDOING; i++) {
        int at = branch_position(branch, commits[i]);
        taken += at != NOWHERE;
        if (!looks && !any_step_ends_at(planner, at))
            continue;
        want_point(planner, WANT_RESULT, track, at);
        if (at != NOWHERE)
            g_array_append_vals(planner->landmarks,
                                &(Landmark){step->aspect, step->pass, at - 1, at, .is_final = true},
                                1);
    }
}

/* Rule 2. Both ends of each finding in play, and the commits that take back its lines. A new case
 * takes up the findings that have lost one, and all cases the last revision that builds. */
static void want_findings_in_play(Planner *planner)
{
    FOR_EACH (const Books, books, planner->books) {
        Track *track = books->track;
        bool recalls = is_active(books);
        FOR_EACH (const Step, step, books->steps) {
            if (step->is_remembered && (recalls || is_in_play(books, step)))
                want_ends(planner, is_in_play(books, step) ? WANT_RESULT : WANT_STORED, track,
                          step->low, step->high);
            if (step->kind == FINDING_BROKEN_BUILD && step->left > 0 && step->is_final)
                FOR_EACH (const Books, other, planner->books)
                    if (other != books && step->low > other->track->start)
                        want_point(planner, WANT_RESULT, other->track, step->low);
            want_undoing(planner, track, step);
        }
        FOR_EACH (const ToldStep, lost, planner->line->lost)
            if (track_is_new(track) && lost->high != NOWHERE &&
                lost->told->finding->kind == FINDING_SLOWDOWN)
                want_ends(planner, WANT_RESULT, track, lost->low, lost->high);
    }
}

static bool is_like(const Landmark *landmark, const Step *step)
{
    return landmark->aspect == step->aspect &&
           (step_is_failure(step) || step->track->kind != TRACK_CASE ||
            share_a_pass(landmark->pass, step->pass)) &&
           step_overlaps(step, landmark->low, landmark->high);
}

static void add_landmark(Planner *planner, Landmark fresh)
{
    FOR_EACH_VALUE (Landmark, old, planner->landmarks) {
        if (old->aspect == fresh.aspect && old->pass == fresh.pass && old->low == fresh.low &&
            old->high == fresh.high && old->is_final == fresh.is_final) {
            old->cases++;
            return;
        }
    }
    fresh.cases = 1;
    g_array_append_val(planner->landmarks, fresh);
}

static void mark_step(Planner *planner, const Step *step, bool is_final)
{
    add_landmark(planner,
                 (Landmark){step->aspect, step->pass, step->low, step->high, .is_final = is_final});
}

static void find_landmarks(Planner *planner)
{
    FOR_EACH (const Books, books, planner->books)
        FOR_EACH (const Step, step, books->steps)
            if ((!step->told || !step->is_final) &&
                (step_is_failure(step) || kind_moves_cost(step->kind)))
                mark_step(planner, step, step->is_final);
    FOR_EACH (const Told, told, planner->line->told) {
        FindingKind kind = told->finding->kind;
        FOR_EACH (const ToldStep, step, told->steps) {
            if (step->high != NOWHERE && (kind <= FINDING_FAILED_CHECK || kind_moves_cost(kind)))
                add_landmark(planner, (Landmark){step->aspect, step->pass, step->low, step->high,
                                                 .is_final = true});
            if (step->fixed != NOWHERE && step->fix_proven && kind <= FINDING_FAILED_CHECK)
                add_landmark(planner, (Landmark){step->aspect, step->pass, step->fixed - 1,
                                                 step->fixed, .is_final = true});
        }
    }
}

static bool split_at(Planner *planner, const Step *step, int at)
{
    bool splits = MAX(step->low, planner->line->floor) < at && at < step->high &&
                  is_untried(planner, step->track, at);
    if (splits)
        add_want(planner, (Want){WANT_RESULT, at, .low = step->low, .high = step->high},
                 step->track);
    return splits;
}

static void split_at_landmarks(Planner *planner, const Step *step)
{
    FOR_EACH_VALUE (const Landmark, landmark, planner->landmarks)
        if (step->is_unfinished && landmark->is_final && is_like(landmark, step) &&
            (split_at(planner, step, landmark->high) || split_at(planner, step, landmark->low)))
            return;
}

/* Rule 3. Where other cases have found a culprit inside a range, that commit and its parent. This
 * also goes on past the budget, so that people do not hear of one cause twice. */
static void want_known_culprits(Planner *planner)
{
    /* Commits that only take back lines come last, since they may hold nothing. */
    g_autoptr(GArray) undoing = g_array_copy(planner->landmarks);
    g_array_set_size(planner->landmarks, 0);
    find_landmarks(planner);
    g_array_append_vals(planner->landmarks, undoing->data, undoing->len);
    FOR_EACH (const Books, books, planner->books) {
        FOR_EACH (const Step, step, books->steps)
            if (!step->is_remembered)
                split_at_landmarks(planner, step);
        FOR_EACH_VALUE (const Doubt, doubt, books->doubts)
            if (doubt->guess)
                split_at_landmarks(planner, doubt->guess);
    }
}

static double cost_of(const Step *step)
{
    return step->rows->len > 0 ? ((const Change *)step->rows->pdata[0])->total : 0;
}

static int cheapest_first(gconstpointer left, gconstpointer right)
{
    const Step *a = (*(Doubt *const *)left)->guess;
    const Step *b = (*(Doubt *const *)right)->guess;
    if (a->track->kind != b->track->kind)
        return (int)a->track->kind - (int)b->track->kind;
    return a->is_rough != b->is_rough ? a->is_rough - b->is_rough
                                      : (cost_of(a) > cost_of(b)) - (cost_of(a) < cost_of(b));
}

/* A case waits for a few that show the same, and a mean for any that may explain it. */
static bool waits_for_others(const Planner *planner, const Step *step)
{
    bool is_of_case = step->track->kind == TRACK_CASE;
    guint cases = 0;
    FOR_EACH_VALUE (const Landmark, landmark, planner->landmarks)
        if (!landmark->is_final && (!is_of_case || landmark->pass == step->pass) &&
            is_like(landmark, step))
            cases += landmark->cases;
    return is_of_case ? step->is_rough && cases >= FEW_CASES : cases > 0;
}

/* Rule 4. More runs wherever there is doubt. Of the cases that show the same thing clearly, only a
 * few cheap ones go ahead; the rest wait for their culprit. */
static void want_more_runs(Planner *planner)
{
    g_autoptr(GPtrArray) clear = g_ptr_array_new();
    FOR_EACH (const Books, books, planner->books) {
        FOR_EACH_VALUE (Doubt, doubt, books->doubts) {
            if (doubt->guess)
                g_ptr_array_add(clear, doubt);
            else
                add_want(planner, doubt->want, books->track);
        }
    }
    g_ptr_array_sort(clear, cheapest_first);
    FOR_EACH (const Doubt, doubt, clear) {
        if (waits_for_others(planner, doubt->guess))
            continue;
        add_want(planner, doubt->want, doubt->guess->track);
        mark_step(planner, doubt->guess, false);
    }
}

/* Rule 5. For a failure with no clean revision before it, the tip, since the model may be newer
 * than the head, and where other cases were last clean. Then twice as far back each time. */
static void want_further_back(Planner *planner)
{
    const Line *line = planner->line;
    int tip = branch_tip(line->branch);
    FOR_EACH (const Books, books, planner->books) {
        FOR_EACH (const Step, step, books->steps) {
            if (step->low != NOWHERE || step->left <= 0 || step->is_silent || step->told)
                continue;
            FOR_EACH_VALUE (const Landmark, landmark, planner->landmarks)
                if (landmark->is_final && landmark->aspect == step->aspect &&
                    landmark->low > step->high)
                    want_point(planner, WANT_RESULT, books->track, landmark->low);
            int at = tip;
            for (int by = 1; at > line->oldest && !is_untried(planner, books->track, at); by *= 2)
                at = MAX(step->high - MAX(by, by * (line->head - step->high)), line->oldest);
            want_point(planner, WANT_RESULT, books->track, at);
        }
    }
}

/* Rule 6. The commits of a merge or a pull request in which one pass gained as another lost. */
static void want_inner_commits(Planner *planner)
{
    const Line *line = planner->line;
    FOR_EACH (const Books, books, planner->books)
        FOR_EACH (const Step, step, books->steps)
            if (!step->told && !step->is_unfinished && line->commits.may_open &&
                changes_any(step->rows, DIRECTION_SLOWER) &&
                changes_any(step->rows, DIRECTION_FASTER) && planner->wants->len == 0 &&
                line->commits.may_open(line->commits.data, branch_hash(line->branch, step->low),
                                       branch_hash(line->branch, step->high)))
                add_want(planner,
                         (Want){.kind = WANT_COMMITS, .low = step->low, .high = step->high},
                         books->track);
}

/* Failures leave holes in the costs, so they go first, and means last. Then what is new tonight,
 * and then the narrowest, so that one culprit is proven before the next is sought. */
static bool goes_before(const Step *step, const Step *other)
{
    bool is_new = step->high > step->track->start;
    if (MIN(step->kind, FINDING_SLOWDOWN) != MIN(other->kind, FINDING_SLOWDOWN))
        return step->kind < other->kind;
    if (step->track->kind != other->track->kind)
        return step->track->kind < other->track->kind;
    if (is_new != (other->high > other->track->start))
        return is_new;
    return step->high - step->low < other->high - other->low;
}

/* Whether the step holds any suspect. They are sought from `low` to `high`, which stay the same
 * while the step narrows. */
static bool mark_suspects(const Line *line, const Step *step, Suspects *ask, int low, int high,
                          guint8 *marks)
{
    GStrv suspects = ask ? ask(line->commits.data, step->track, step->pass,
                               branch_hash(line->branch, low), branch_hash(line->branch, high))
                         : NULL;
    bool holds_any = false;
    for (char **hash = suspects; hash && *hash && (**hash || !holds_any); hash++) {
        int at = branch_position(line->branch, *hash);
        if (step->low < at && at <= step->high) {
            marks[at - step->low] |= REVISION_LIKELY;
            holds_any = true;
        }
    }
    return holds_any;
}

/* A function that gained says more than the pass's source. */
static void mark_likely(const Line *line, const Step *step, int low, int high, guint8 *marks)
{
    bool is_profiled = step->kind == FINDING_SLOWDOWN && g_str_equal(step->aspect, INSTRUCTIONS) &&
                       high - low >= FEWEST_FOR_PROFILES;
    if (!(is_profiled && mark_suspects(line, step, line->commits.gaining, low, high, marks)) &&
        *step->pass)
        mark_suspects(line, step, line->commits.touching, low, high, marks);
}

/* The likely commits go first, while what is left of the night's allowance lets the rest be halved.
 */
static int choose_middle(const Planner *planner, const Books *books, const Step *step)
{
    const Line *line = planner->line;
    const Track *track = books->track;
    bool is_tonight =
        track->start != NOWHERE && track->start <= step->low && step->high <= line->head;
    int low = is_tonight ? track->start : step->low;
    int high = is_tonight ? line->head : step->high;
    guint allowance = bisection_allowance(high - low);
    FOR_EACH (const Point, point, track->points)
        allowance -=
            allowance > 0 && point->is_tried && low < point->position && point->position < high;
    g_autofree guint8 *marks = books_mark_unusable(books, step->low, step->high);
    mark_likely(line, step, low, high, marks);
    return step->low + (int)bisection_choose(marks, step->high - step->low, allowance);
}

/* Rule 7. The middle of one step, while the budget lasts. Every case that has come as far, and
 * whose step holds that revision, goes along. */
static void want_middle(Planner *planner)
{
    const Books *owner = NULL;
    const Step *first = NULL;
    FOR_EACH (const Books, books, planner->books) {
        FOR_EACH (const Step, step, books->steps) {
            if (step->is_final || (first && !goes_before(step, first)))
                continue;
            first = step;
            owner = books;
        }
    }
    if (!first)
        return;
    int at = choose_middle(planner, owner, first);
    split_at(planner, first, at);
    guint along = 0;
    FOR_EACH (const Books, books, planner->books) {
        FOR_EACH (const Step, step, books->steps) {
            bool is_same = step->aspect == first->aspect && step->pass == first->pass;
            if (!step->is_final && step != first && step->track->kind == TRACK_CASE &&
                (!is_same || along + 1 < FEW_CASES) && split_at(planner, step, at))
                along += is_same;
        }
    }
    ((Want *)planner->wants->pdata[0])->is_bisection = true;
}

GPtrArray *plan(const Line *line, const GPtrArray *books)
{
    static void (*const RULES[])(Planner *) = {
        want_anchors,      want_findings_in_play, want_known_culprits, want_more_runs,
        want_further_back, want_inner_commits,    want_middle};
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    g_autoptr(GArray) landmarks = g_array_new(FALSE, FALSE, sizeof(Landmark));
    FOR_EACH (Books, own, books)
        if (!own->trouble && !((const Books *)books->pdata[0])->trouble)
            g_ptr_array_add(sound, own);
    g_autoptr(GHashTable) ahead = series_table_of_lists();
    Planner planner = {line, sound, landmarks, ahead, g_ptr_array_new_with_free_func(want_free)};
    for (guint i = 0; i < G_N_ELEMENTS(RULES) && planner.wants->len == 0; i++)
        RULES[i](&planner);
    return planner.wants;
}
