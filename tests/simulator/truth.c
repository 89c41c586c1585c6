#include "tests/simulator/truth.h"

#include <math.h>

/* The grey zone around a threshold. */
#define SURE 1.25
#define POSSIBLE 0.75
#define LEAST_POSSIBLE 0.25 /* however noisy the case */
/* The grey zone around an acceptance's tolerance of 25%. */
#define SURELY_COVERED 1.15
#define MAYBE_COVERED 1.5

/* One row of one case along the line. */
typedef struct {
    int item;
    Row row;
    Edits edits;              /* that change it */
    bool tells[MOST_COMMITS]; /* else it has a hole there */
    bool known[MOST_COMMITS]; /* every engine has measured it there */
    int first_known;
    int last_known;
} Track;

double truth_noise(const Truth *truth, int item, Row row, bool is_total)
{
    double in_total = row < PASSES ? world_noise(truth->world, item) * world_base(row) : 0;
    return is_total ? in_total : in_total / PASSES;
}

double truth_sure(const Truth *truth, int item, Row row, bool is_total)
{
    return is_failure(row) ? 1
                           : SURE * truth->threshold[item][row].most +
                                 3 * truth_noise(truth, item, row, is_total);
}

double truth_possible(const Truth *truth, int item, Row row)
{
    return MAX(POSSIBLE * truth->threshold[item][row].least -
                   2 * truth_noise(truth, item, row, true),
               LEAST_POSSIBLE);
}

Edits truth_signed(const Truth *truth, Edits edits, int item, int sign)
{
    Edits chosen = 0;
    FOR_BITS (i, edits)
        chosen |= sign * world_effect(truth->world, i, item) > 0 ? BIT(i) : 0;
    return chosen;
}

static double amount(const Truth *truth, Edits edits, int item, int sign)
{
    return sign * world_sum(truth->world, truth_signed(truth, edits, item, sign), item);
}

static Edits of_metric(const Truth *truth, Row row)
{
    return world_in_rows(truth->world, truth->all, metric_of(row), MAX(row, ROW_E));
}

static Edits landed_in(const Truth *truth, int after, int until)
{
    Edits edits = 0;
    FOR_BITS (i, truth->all)
        edits |= truth->landed[i] > after && truth->landed[i] <= until ? BIT(i) : 0;
    return edits;
}

/* The edits between the same two marked positions as this one. */
static Edits neighbours(const Truth *truth, const bool *marks, int edit)
{
    int after = truth->landed[edit] - 1;
    int until = truth->landed[edit];
    while (after > 0 && !marks[after])
        after--;
    while (until < truth->length - 1 && !marks[until])
        until++;
    return landed_in(truth, after, until) & ~BIT(edit);
}

static int revert_of(const Truth *truth, int edit)
{
    FOR_BITS (i, truth->all)
        if (truth->world->edits[i].undoes == edit)
            return i;
    return NONE;
}

/* An engine knows where the nights fell. It also has to look behind a failure at the last night,
 * and further on from a first night at which the model did not compile yet. */
static void find_known(const Truth *truth, Track *track)
{
    const World *world = truth->world;
    int first = NONE;
    int last = NONE;
    for (int at = 0; at < truth->length; at++) {
        track->tells[at] = world_tells(world, truth->line[at], track->item, track->row);
        bool is_watched = world->commits[truth->line[at]].watched & BIT(track->item);
        track->known[at] = is_watched && track->tells[at];
        first = is_watched && first == NONE ? at : first;
        last = is_watched ? at : last;
    }
    Edits failures = world_in_rows(world, truth->all, ROW_EMPTY, ROW_BREAK);
    while (first != NONE && first < last && !track->tells[first] &&
           !(failures & landed_in(truth, NONE, first + 1)))
        first++;
    if (first != NONE)
        track->known[first] = track->tells[first];

    track->first_known = truth->length;
    track->last_known = NONE;
    for (int at = 0; at <= last; at++) {
        track->first_known = track->known[at] ? MIN(at, track->first_known) : track->first_known;
        track->last_known = track->known[at] ? at : track->last_known;
    }
    int behind = track->last_known;
    while (behind != NONE && behind < last && track->tells[behind + 1])
        behind++;
    if (behind > track->last_known &&
        !world_is_flaky(world, truth->line[behind + 1], track->item) &&
        !truth_signed(truth, failures & landed_in(truth, behind, last), track->item, -1))
        track->known[track->last_known = behind] = true;
}

static bool is_seen(const Truth *truth, const Track *track, int edit)
{
    return truth->landed[edit] > track->first_known && truth->landed[edit] <= track->last_known;
}

static bool is_clear(const Truth *truth, const Track *track, int edit)
{
    int sign = world_effect(truth->world, edit, track->item) > 0 ? 1 : -1;
    Edits around = neighbours(truth, track->known, edit) & track->edits;
    return is_seen(truth, track, edit) && !truth_signed(truth, around, track->item, -sign);
}

/* A revert pays its own culprit and nothing else, unless that may have been paid or overlooked. */
static bool is_free_gain(const Truth *truth, const Track *track, int gain)
{
    int undone = truth->world->edits[gain].undoes;
    if (undone == NONE)
        return true;
    Edits since = landed_in(truth, truth->landed[undone], truth->landed[gain]) & ~BIT(gain);
    FOR_BITS (i, truth_signed(truth, since & track->edits, track->item, -1))
        if (truth->landed[i] < truth->landed[gain] && is_free_gain(truth, track, i))
            return true;
    return !(truth->people->culprits & BIT(undone)) || !is_clear(truth, track, undone) ||
           world_effect(truth->world, undone, track->item) <
               truth_sure(truth, track->item, track->row, false);
}

static Bounds find_excess(const Truth *truth, const Track *track)
{
    /* A slowdown and its revert may be set against each other first, so that a gain between them
     * pays for something else. */
    Edits unpaired = track->edits;
    FOR_BITS (i, truth_signed(truth, track->edits, track->item, -1))
        if (truth->world->edits[i].undoes != NONE)
            unpaired &= ~(BIT(i) | BIT(truth->world->edits[i].undoes));
    Bounds excess = {0, 0};
    for (int at = 0; at < truth->length && track->edits; at++) {
        Edits since = landed_in(truth, at, truth->length);
        double rise = world_sum(truth->world, since & track->edits, track->item);
        excess.least = track->known[at] ? MAX(excess.least, rise) : excess.least;
        excess.most =
            MAX(excess.most, MAX(rise, world_sum(truth->world, since & unpaired, track->item)));
    }
    return excess;
}

static double find_most(const Truth *truth, const Track *track, int edit)
{
    double most = world_effect(truth->world, edit, track->item);
    int revert = revert_of(truth, edit);
    if (revert != NONE && truth->landed[revert] <= track->last_known) {
        Edits around = neighbours(truth, track->known, revert) & track->edits & ~BIT(edit);
        most = MIN(most, amount(truth, around, track->item, 1));
    }
    bool is_current = truth->is_current[track->item][track->row];
    return is_current ? MIN(most, truth->excess[track->item][track->row].most) : most;
}

static Entry find_entry(const Truth *truth, const Track *track, int edit)
{
    const World *world = truth->world;
    const Edit *own = &world->edits[edit];
    int item = track->item;
    int at = truth->landed[edit];
    Edits metric = of_metric(truth, track->row);
    Edits same_night = neighbours(truth, track->known, edit) & metric;
    Edits same_step = neighbours(truth, track->tells, edit) & metric;
    FOR_BITS (i, truth_signed(truth, same_step, item, 1))
        if (world->edits[i].change == own->change)
            same_step &= ~BIT(i);

    Entry entry = {.left.most = find_most(truth, track, edit),
                   .hidden_in_total = amount(truth, same_night & ~track->edits, item, -1),
                   .beside = amount(truth, same_step, item, 1),
                   .payers = truth_signed(truth, (same_night & track->edits) | same_step, item, -1),
                   .is_clear = is_clear(truth, track, edit)};
    bool is_in_hole = !track->tells[at - 1] || !track->tells[at];
    entry.is_sharp = entry.is_clear && !is_in_hole;
    Edits later = landed_in(truth, at, truth->length) & track->edits;
    FOR_BITS (i, truth_signed(truth, later, item, -1))
        if (world->edits[i].undoes == edit || is_free_gain(truth, track, i))
            entry.payers |= BIT(i);

    bool may_pass_for_another =
        (is_in_hole || same_step & truth->people->maybe_accepted) && entry.beside >= own->size / 2;
    bool may_be_unseen = own->is_flaky && !(truth->people->culprits & BIT(edit));
    /* A gain that has paid for something brings that back when it is reverted. */
    bool may_bring_back = false;
    if (own->undoes != NONE) {
        Edits before = landed_in(truth, NONE, truth->landed[own->undoes]);
        may_bring_back = truth_signed(truth, before & track->edits, item, 1) ||
                         !is_clear(truth, track, own->undoes);
        FOR_BITS (i, truth->all)
            may_bring_back |= world->edits[i].change == world->edits[own->undoes].change &&
                              world->edits[i].size > 0;
    }
    if (is_seen(truth, track, edit) && !may_pass_for_another && !may_be_unseen && !may_bring_back)
        entry.left.least = MAX(0, own->size + world_sum(world, entry.payers, item));
    entry.left.least = MIN(entry.left.least, entry.left.most);
    return entry;
}

static Bounds find_threshold(const Truth *truth, int item, Row row)
{
    Bounds threshold = {1, 1};
    Edits edits = is_failure(row) ? 0 : of_metric(truth, row);
    FOR_BITS (i, edits) {
        Edits so_far = landed_in(truth, NONE, truth->landed[i]) & edits;
        double total = 1 + world_sum(truth->world, so_far, item) / world_base(row);
        threshold = (Bounds){MIN(threshold.least, total), MAX(threshold.most, total)};
    }
    return threshold;
}

static void keep_row(Truth *truth, int item, Row row)
{
    const World *world = truth->world;
    Edits ever = world_in_rows(world, BIT(world->edit_count) - 1, row, row);
    Track track = {.item = item, .row = row};
    track.edits = (truth_signed(truth, ever, item, 1) | truth_signed(truth, ever, item, -1));
    Edits dropped = truth_signed(truth, track.edits & ~truth->all, item, 1);
    track.edits &= truth->all;
    truth->threshold[item][row] = find_threshold(truth, item, row);
    if (!track.edits && !dropped) {
        const Commit *tip = &world->commits[world->tip];
        truth->is_current[item][row] =
            tip->watched & BIT(item) && world_tells(world, world->tip, item, row);
        return;
    }
    find_known(truth, &track);
    truth->is_current[item][row] = track.last_known == truth->length - 1;
    truth->excess[item][row] = find_excess(truth, &track);
    FOR_BITS (i, track.edits) {
        truth->unclear[item] |= is_clear(truth, &track, i) ? 0 : BIT(i);
        if (world->edits[i].size > 0)
            truth->entries[i][item] = find_entry(truth, &track, i);
    }
    /* What a force-push took away may stand until the case has been seen without it. */
    FOR_BITS (i, dropped)
        truth->entries[i][item].left.most = truth->is_current[item][row] ? 0 : world->edits[i].size;
}

Truth *truth_new(const World *world, const People *people)
{
    Truth *truth = g_new0(Truth, 1);
    truth->world = world;
    truth->people = people;
    for (int at = world->tip; at != NONE; at = world->commits[at].parents[0])
        truth->length++;
    for (int i = 0; i < MOST_EDITS; i++)
        truth->landed[i] = NONE;
    truth->all = world_shown(world, world->tip);
    for (int at = world->tip, position = truth->length; position-- > 0;
         at = world->commits[at].parents[0]) {
        truth->line[position] = at;
        Edits shown = world_shown(world, at);
        FOR_BITS (i, shown)
            truth->landed[i] = position;
    }
    FOR_BITS (item, world_cases(world))
        for (Row row = ROW_A; row < ROWS; row++)
            keep_row(truth, item, row);
    return truth;
}

bool truth_is_covered(const Truth *truth, int edit, int item)
{
    double cost = world_effect(truth->world, edit, item);
    if (!is_failure(truth->world->edits[edit].row))
        cost = (cost + truth->entries[edit][item].beside) /
               truth->threshold[item][truth->world->edits[edit].row].least;
    return truth->people->accepted & BIT(edit) &&
           cost <= SURELY_COVERED * truth->people->least_cost[edit];
}

bool truth_may_be_covered(const Truth *truth, int edit, double cost)
{
    const Edit *edits = truth->world->edits;
    /* A change that lands again is a new one, if a night has seen the branch without it. */
    bool is_new = false;
    FOR_BITS (item, world_cases(truth->world) & edits[edit].cases)
        is_new |= truth->entries[edit][item].is_clear;
    FOR_BITS (i, truth->people->maybe_accepted)
        if ((i == edit || (edits[i].line == edits[edit].line && !is_new)) &&
            cost <= MAYBE_COVERED * truth->people->most_cost[i] + SURE)
            return true;
    return false;
}

bool truth_reverts_culprit(const Truth *truth, int edit)
{
    const Edit *edits = truth->world->edits;
    FOR_BITS (i, truth->people->culprits)
        if (edits[edit].undoes != NONE && edits[i].change == edits[edits[edit].undoes].change &&
            truth->landed[i] != NONE)
            return true;
    return false;
}

Edits truth_owed(const Truth *truth, guint cases)
{
    const World *world = truth->world;
    Edits owed = 0;
    FOR_BITS (item, cases)
        FOR_BITS (i, truth_signed(truth, truth->all, item, 1)) {
            const Edit *edit = &world->edits[i];
            const Entry *entry = &truth->entries[i][item];
            double in_total = -entry->hidden_in_total;
            FOR_BITS (other, of_metric(truth, edit->row))
                if (world->edits[other].change == edit->change)
                    in_total += truth->entries[other][item].left.least;
            bool counts =
                entry->left.least >= truth_sure(truth, item, edit->row, false) ||
                (entry->left.least > 0 && in_total >= truth_sure(truth, item, edit->row, true));
            double share = entry->left.least / truth->threshold[item][edit->row].most;
            if (counts && !truth_may_be_covered(truth, i, share))
                owed |= BIT(i);
        }
    return owed;
}

bool truth_allow(const Truth *truth, Edits edits, guint cases, bool heeds_acceptance)
{
    FOR_BITS (item, cases) {
        double left[ROWS] = {0};
        FOR_BITS (i, truth_signed(truth, edits, item, 1)) {
            Row metric = metric_of(truth->world->edits[i].row);
            if (!truth_reverts_culprit(truth, i) &&
                !(heeds_acceptance && truth_is_covered(truth, i, item)))
                left[metric] += truth->entries[i][item].left.most;
            if (left[metric] >= truth_possible(truth, item, metric))
                return true;
        }
    }
    return false;
}

Edits truth_small(const Truth *truth, int item)
{
    Edits small = 0;
    FOR_BITS (i, world_in_rows(truth->world, truth->all, ROW_A, ROW_MEMORY)) {
        double size = fabs(world_effect(truth->world, i, item));
        if (size > 0 && size < truth_sure(truth, item, truth->world->edits[i].row, false))
            small |= BIT(i);
    }
    return small;
}

Bounds truth_drift(const Truth *truth, int item, Row metric, Edits spoken_for)
{
    const World *world = truth->world;
    Edits edits = of_metric(truth, metric) & ~spoken_for;
    Edits small = truth_small(truth, item);
    Edits vague = small | truth->unclear[item];
    Bounds drift = {0, 0};
    for (int at = 1; at < truth->length && edits; at++)
        FOR_BITS (i, edits & landed_in(truth, at - 1, at)) {
            const Entry *entry = &truth->entries[i][item];
            double size = world_effect(world, i, item);
            Row row = world->edits[i].row;
            Edits rises = truth_signed(truth, world_in_rows(world, truth->all, row, row), item, 1);
            if (size < 0) {
                /* A gain may count against the drift, or against a finding, or against nothing. */
                drift.least += vague & BIT(i) || rises & small ? size : 0;
                if (small & ~truth->unclear[item] & BIT(i) && -size < POSSIBLE && !(rises & ~small))
                    drift.most = MAX(0, drift.most + size);
            } else if (vague & BIT(i)) {
                drift.most += size;
                bool is_remainder =
                    size < POSSIBLE && entry->is_sharp && !(truth->people->maybe_accepted & BIT(i));
                drift.least += is_remainder ? size : 0;
            } else if (entry->payers || truth_reverts_culprit(truth, i)) {
                drift.most += MIN(size, truth_sure(truth, item, row, false));
            }
        }
    return drift;
}
