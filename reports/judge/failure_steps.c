#include "reports/judge/failure_steps.h"

#include "reports/judge/pair.h"
#include "schema/base/each.h"
#include "schema/revision.h"

enum {
    FEWEST_SIGHTINGS = 2, /* so that one killed process raises no alarm */
    /* A rate is learnt from this many sightings, or else this many clean runs. */
    RATE_SIGHTINGS = 8,
    RATE_RUNS = 40,
    /* Before a commit is blamed or praised. A failure in every other run can pass for a sure one.
     */
    FEWEST_CLEAN = 10,
    MOST_UNKNOWN = 8, /* runs that cannot tell, for each one that can */
};

/* One aspect of one track. */
typedef struct {
    const Line *line;
    Books *books;
    Track *track;
    FindingKind kind;
    const char *aspect;
    GPtrArray *told; /* its ToldSteps */
    guint sightings; /* in this job, at any point */
    guint tries;
    bool is_flaky;
    bool is_gone; /* the head has passed its tries */
    bool
        is_lost; /* it was told of a commit that has left, or of a case that this one may replace */
} Walk;

/* What is known of the failure at one position. */
typedef struct {
    int position;
    bool is_shown;
    Sightings own;
    Sightings earlier;
    const ToldStep *start; /* that was told to be there, or NULL */
} Level;

static bool is_of_builds(const Walk *walk)
{
    return walk->kind == FINDING_BROKEN_BUILD;
}

static guint runs_to_clear(const Walk *walk)
{
    return is_of_builds(walk) ? 1 : MAX(FEWEST_CLEAN, 2 * walk->tries);
}

static void learn_rate(Walk *walk)
{
    guint shown = 0;
    guint runs = 0;
    FOR_EACH (const Point, point, walk->track->points) {
        Sightings own = runs_sightings(&point->own, walk->aspect);
        walk->sightings += own.shown;
        shown += own.absent > 0 ? own.shown : 0;
        runs += own.absent > 0 && own.shown > 0 ? own.shown + own.absent : 0;
    }
    walk->is_flaky = shown > 0 && !is_of_builds(walk);
    walk->tries = walk->is_flaky ? failure_tries(shown, runs) : 1;
    FOR_EACH (const ToldStep, told, walk->told) {
        walk->tries = MAX(walk->tries, told->fixed == NOWHERE ? told->tries : 1);
        walk->is_lost |= told->high == NOWHERE && !told->fixed_at;
    }
    FOR_EACH (const ToldStep, lost, walk->line->lost) {
        if (!track_is_new(walk->track) || lost->aspect != walk->aspect)
            continue;
        walk->tries = MAX(walk->tries, lost->tries);
        walk->is_lost = true;
    }
}

/* False where nothing is known. While a failure stands, one stored run may have missed it. */
static bool find_level(const Walk *walk, int position, Level *level)
{
    const Point *point = track_find(walk->track, position);
    *level = (Level){.position = position};
    if (point) {
        level->own = runs_sightings(&point->own, walk->aspect);
        level->earlier = runs_sightings(&point->earlier, walk->aspect);
    }
    bool was_clean = false;
    FOR_EACH (const ToldStep, told, walk->told) {
        if (told->high == NOWHERE)
            continue;
        level->start = told->high == position ? told : level->start;
        was_clean |= told->low == position || told->fixed == position;
        bool may_have_ended =
            position == walk->line->head || (walk->is_gone && position < walk->line->head);
        if (told->low < position &&
            (told->fixed == NOWHERE ? !may_have_ended : position < told->fixed))
            level->earlier.absent = 0;
    }
    bool is_fluke = is_of_builds(walk) ? level->own.absent > 0
                                       : walk->sightings < FEWEST_SIGHTINGS &&
                                             walk->told->len == 0 && level->own.absent >= RATE_RUNS;
    if (level->own.shown > 0)
        level->is_shown = !is_fluke;
    else
        level->is_shown =
            (level->start || level->earlier.shown > 0) && level->own.absent < runs_to_clear(walk);
    return level->is_shown || was_clean || level->own.absent > 0 || level->earlier.absent > 0;
}

static int rising(gconstpointer left, gconstpointer right)
{
    return *(const int *)left - *(const int *)right;
}

static GArray *find_levels(const Walk *walk)
{
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(int));
    FOR_EACH (const Point, point, walk->track->points)
        g_array_append_val(positions, point->position);
    FOR_EACH (const ToldStep, told, walk->told)
        if (told->high != NOWHERE)
            g_array_append_vals(positions, (int[]){told->low, told->high, told->fixed}, 3);
    g_array_sort(positions, rising);
    GArray *levels = g_array_new(FALSE, FALSE, sizeof(Level));
    int last = NOWHERE;
    FOR_EACH_VALUE (const int, position, positions) {
        Level level;
        if (*position > last && find_level(walk, *position, &level))
            g_array_append_val(levels, level);
        last = *position;
    }
    return levels;
}

/* Asks for runs until the level has that many of either kind. Yields whether it lacks any. */
static bool ask_for_runs(const Walk *walk, const Level *level, guint shown, guint absent)
{
    Sightings own = level->own;
    if (own.shown >= shown || own.absent >= absent ||
        own.unknown >= MOST_UNKNOWN * (1 + own.absent) ||
        (!is_of_builds(walk) && line_build_failure(walk->line, level->position)))
        return false;
    books_doubt(walk->books,
                (Want){.kind = WANT_TRIES,
                       .at = level->position,
                       .runs = *walk->aspect ? 1 : absent - own.absent,
                       .is_checked = *walk->aspect},
                NULL);
    return true;
}

/* `known` says that people have been told of the step as it is. */
static Step *add_step(const Walk *walk, const Level *low, const Level *high, bool is_sought,
                      bool is_known)
{
    Step *step = step_new(walk->track, walk->kind, walk->aspect, low ? low->position : NOWHERE,
                          high->position);
    const Level *failing = high->is_shown || !low ? high : low;
    const Sightings *example = failing->own.shown ? &failing->own : &failing->earlier;
    step->pass = example->shown || !failing->start ? example->pass : failing->start->pass;
    step->is_silent = step->is_end = !high->is_shown;
    step->tries = walk->tries;
    if (example->shown)
        step->message = g_strconcat(walk->tries > 1 && !*walk->aspect ? "now and then " : "",
                                    example->message, NULL);
    step->is_unfinished =
        is_sought && !is_known && books_can_narrow(walk->books, step->low, step->high);
    /* No later job would take up the end of a failure, so that does not wait for the budget. */
    step->is_final = !step->is_unfinished || !(walk->line->may_bisect || step->is_end);
    g_ptr_array_add(walk->books->steps, step);
    return step;
}

/* The clean side needs its tries, and more once the step is final. Then the failing side has to
 * have shown it under today's terms. */
static void confirm(const Walk *walk, const Step *step, const Level *clean, const Level *failing)
{
    guint stored = clean ? MIN(clean->earlier.absent, 1) : 0;
    guint sightings = is_of_builds(walk) && !step->is_end ? FEWEST_SIGHTINGS : 1;
    if (clean &&
        ask_for_runs(walk, clean, 1, step->is_final ? runs_to_clear(walk) : walk->tries - stored))
        return;
    if (!step->is_final || (step->is_end && failing->earlier.shown > 0) ||
        ask_for_runs(walk, failing, sightings, runs_to_clear(walk)))
        return;
    if (clean && !step->is_end && !is_of_builds(walk) && line_artifact(walk->line, step->low) &&
        !line_build_failure(walk->line, step->low) && !line_build_failure(walk->line, step->high) &&
        !pair_is_built_alike(walk->line, step->low, step->high))
        books_doubt(walk->books, (Want){.kind = WANT_REBUILD, .low = step->low, .high = step->high},
                    NULL);
}

/* Where a revision that was clean now fails every time, as the head does, the machine has changed.
 */
static void blame_the_machine(const Walk *walk, const Level *first, const Level *last)
{
    const Branch *branch = walk->line->branch;
    for (const Level *level = first; level <= last && !walk->books->trouble; level++)
        if (level->earlier.absent > 0 && level->own.absent == 0 && walk->tries == 1)
            walk->books->trouble =
                g_strdup_printf(is_of_builds(walk) ? SHORT_HASH
                                    " does not build either, so no commit is to blame: %s"
                                                   : "at " SHORT_HASH ": it ran before, but now %s",
                                branch_hash(branch, level->position), level->own.message);
}

/* The levels from `first` to `last` show the failure. `before` and `after` may be NULL. */
static void add_stretch(const Walk *walk, const Level *before, const Level *first,
                        const Level *last, const Level *after)
{
    const Line *line = walk->line;
    const ToldStep *told = NULL;
    for (const Level *level = last; level >= first; level--)
        told = level->start ? level->start : told;
    bool is_told = told && first->start && told->low == (before ? before->position : NOWHERE);
    bool holds_head = first->position <= line->head && line->head <= last->position;
    /* Many commands never write an output. What came and went between two nights is left alone. */
    bool is_failure = before || !g_str_equal(walk->aspect, OUTPUT_CHECK);
    bool is_sought =
        is_failure && (told ? told->told->is_watched || !told->told->is_foreign
                            : first->position > line->floor &&
                                  (!after || walk->is_flaky || (before && holds_head) ||
                                   line->origin == ORIGIN_IMPORT));
    Step *start = add_step(walk, before, first, is_sought && first->position > line->floor,
                           is_told && !told->unfinished);
    start->told = is_told ? told : NULL;
    start->left = is_failure && !after;
    start->is_silent = !is_sought && !is_told;

    guint for_rate = is_of_builds(walk) ? 1 : last->own.is_slow ? FEWEST_SIGHTINGS : RATE_SIGHTINGS;
    guint doubts = walk->books->doubts->len;
    bool learns = is_sought && !told && walk->sightings < for_rate &&
                  ask_for_runs(walk, last, for_rate, RATE_RUNS);
    if (is_sought && !learns && !is_told)
        confirm(walk, start, before, first);
    if (is_sought && !after && doubts == walk->books->doubts->len)
        blame_the_machine(walk, first, last);

    if (after) {
        /* A case is compared from the first revision on that can compile it. */
        bool holds_start =
            first->position <= walk->track->start && walk->track->start <= last->position;
        bool is_known = told && told->fixed == after->position;
        Step *end = add_step(walk, last, after, is_sought || holds_start, is_known);
        start->fixed = end->high;
        start->fix_proven = is_known ? told->fix_proven : step_is_proven(line, end);
        if (is_sought && !learns && !is_known)
            confirm(walk, end, after, last);
    }
    if (walk->tries == 1 && !*walk->aspect)
        g_array_append_vals(walk->books->blind, (int[]){first->position, last->position}, 2);
}

static void walk_aspect(const Line *line, Books *books, const char *aspect)
{
    Track *track = books->track;
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    FOR_EACH (ToldStep, step, track->told)
        if (finding_is_failure(step->told->finding) && step->aspect == aspect)
            g_ptr_array_add(told, step);
    FindingKind kind = track == line->builds ? FINDING_BROKEN_BUILD
                       : *aspect             ? FINDING_FAILED_CHECK
                                             : FINDING_CRASH;
    Walk walk = {line, books, track, kind, aspect, .told = told};
    learn_rate(&walk);
    Level head;
    walk.is_gone = find_level(&walk, line->head, &head) && !head.is_shown &&
                   head.own.absent + MIN(head.earlier.absent, 1) >= walk.tries;
    g_autoptr(GArray) levels = find_levels(&walk);
    const Level *all = (const Level *)levels->data;
    for (guint first = 0, end; first < levels->len; first = end + 1) {
        for (end = first; end < levels->len && all[end].is_shown;)
            end++;
        if (end > first)
            add_stretch(&walk, first > 0 ? &all[first - 1] : NULL, &all[first], &all[end - 1],
                        end < levels->len ? &all[end] : NULL);
    }
    if (walk.is_lost && !head.is_shown && head.own.absent + head.earlier.absent > 0)
        ask_for_runs(&walk, &head, 1, runs_to_clear(&walk));
    bool is_known_at_tip =
        levels->len > 0 && all[levels->len - 1].position == branch_tip(line->branch);
    FOR_EACH (ToldStep, step, told)
        if (step->high != NOWHERE || is_known_at_tip)
            g_hash_table_add(books->answered, step);
}

static void add_aspect(GPtrArray *aspects, const char *aspect)
{
    if (!g_ptr_array_find(aspects, aspect, NULL))
        g_ptr_array_insert(aspects, *aspect ? -1 : 0, (gpointer)aspect);
}

static void add_shown(GPtrArray *aspects, const Runs *runs)
{
    if (runs->failures)
        FOR_EACH_VALUE (const Sightings, sightings, runs->failures)
            if (sightings->shown > 0)
                add_aspect(aspects, sightings->aspect);
}

/* A crash goes first, since it keeps checks from being made. */
void failure_steps_find(const Line *line, Books *books)
{
    g_autoptr(GPtrArray) aspects = g_ptr_array_new();
    FOR_EACH (const Point, point, books->track->points) {
        add_shown(aspects, &point->own);
        add_shown(aspects, &point->earlier);
    }
    FOR_EACH (const ToldStep, step, books->track->told)
        if (finding_is_failure(step->told->finding))
            add_aspect(aspects, step->aspect);
    FOR_EACH (const ToldStep, lost, line->lost)
        if (finding_is_failure(lost->told->finding) && track_is_new(books->track))
            add_aspect(aspects, lost->aspect);
    FOR_EACH (const char, aspect, aspects)
        walk_aspect(line, books, aspect);
}
