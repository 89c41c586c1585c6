#include "tests/simulator/audit.h"

#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* A figure is about right within this factor and this many thresholds. */
#define ABOUT 1.2
#define SLACK 0.5
/* Four thresholds, and the grey zone. */
#define SURE_DRIFT 5

#define ID(finding) ((int)(finding)->id)

static const char *name_of(const World *world, Edits edits)
{
    return edits ? world->edits[g_bit_nth_lsf(edits, -1)].name : "";
}

static bool is_open(const Finding *finding, FindingKind kind)
{
    return finding->state == FINDING_OPEN && finding->kind == kind;
}

static bool is_on_branch(const World *world, const Finding *finding)
{
    return world_is_ancestor(world, world_find(finding->bad), world->tip);
}

static Edits of_kind(const World *world, Edits edits, FindingKind kind)
{
    switch (kind) {
    case FINDING_SLOWDOWN:
    case FINDING_DRIFT:
        return world_in_rows(world, edits, ROW_A, ROW_MEMORY);
    case FINDING_FAILED_CHECK:
        return world_in_rows(world, edits, ROW_WRONG, ROW_EMPTY);
    case FINDING_CRASH:
        return world_in_rows(world, edits, ROW_CRASH, ROW_CRASH);
    case FINDING_BROKEN_BUILD:
        return world_in_rows(world, edits, ROW_BREAK, ROW_BREAK);
    default:
        return 0;
    }
}

Edits audit_causes(const World *world, const Finding *finding)
{
    int bad = world_find(finding->bad);
    int good = world_find(finding->good);
    if (finding->proven && (good == NONE || good != world->commits[bad].parents[1]))
        good = world->commits[bad].parents[0];
    Edits brought = world_shown(world, bad) & ~world_shown(world, good);
    Edits causes = 0;
    FOR_BITS (i, of_kind(world, good == NONE ? world_live(world, brought) : brought, finding->kind))
        for (int later = i; later < world->edit_count && world->edits[i].size > 0; later++)
            if (world->edits[later].line == world->edits[i].line && world->edits[later].size > 0)
                causes |= BIT(later);
    return causes;
}

int audit_case(const World *world, const char *pipeline, const char *model, const char *machine)
{
    FOR_BITS (item, world_cases(world))
        if (*pipeline == 'P' + pipeline_of(item) &&
            *(world->is_imported ? machine : model) == '0' + model_of(item))
            return item;
    return NONE;
}

/* ROWS for a metric that no edit changes. */
static Row row_of(const Change *change)
{
    if (g_str_equal(change->metric, INSTRUCTIONS))
        return *change->pass ? *change->pass - 'a' : 0;
    return g_str_equal(change->metric, OUTPUT_SIZE)   ? ROW_SIZE
           : g_str_equal(change->metric, PEAK_MEMORY) ? ROW_MEMORY
                                                      : ROWS;
}

static double in_thresholds(const Change *change)
{
    return (change->after - change->before) / change->total * world_base(row_of(change));
}

double audit_shown(const World *world, const Finding *finding, guint cases, Row row, bool is_total)
{
    double passes[CASES] = {0};
    double shown = NAN;
    FOR_EACH (const Change, change, finding->series) {
        int item = audit_case(world, change->pipeline, change->model, change->machine);
        if (item == NONE || !(cases & BIT(item)) || metric_of(row_of(change)) != metric_of(row))
            continue;
        if (is_total && *change->pass)
            shown = fmax(shown, passes[item] += MAX(0, in_thresholds(change)));
        else if (is_total || row >= PASSES || (*change->pass && row_of(change) == row))
            shown = fmax(shown, in_thresholds(change));
    }
    return shown;
}

bool audit_may_drift(const Truth *truth, guint cases, double thresholds, Edits spoken_for)
{
    FOR_BITS (item, cases)
        for (Row metric = ROW_A; metric <= ROW_MEMORY; metric = MAX(metric + 1, PASSES))
            if (truth_drift(truth, item, metric, spoken_for).most >=
                thresholds * truth_possible(truth, item, metric))
                return true;
    /* A force-push may have taken it away since the case last ran. */
    FOR_BITS (item, cases)
        FOR_BITS (i, ~truth->all)
            if (truth->entries[i][item].left.most > 0)
                return true;
    return false;
}

void audit_cause(Trial *trial, const Truth *truth, const Finding *finding)
{
    const World *world = &trial->world;
    guint cases = world_cases(world);
    if (finding->kind == FINDING_DRIFT) {
        expect(trial, audit_may_drift(truth, cases, 1, 0), FAULT_DRIFT, "#%d is open without drift",
               ID(finding));
        return;
    }
    Edits causes = audit_causes(world, finding);
    expect(trial, truth_allow(truth, causes, cases, false), FAULT_FALSE_ALARM,
           "#%d is open without a cause", ID(finding));
    /* Without a commit, it cannot be known for an accepted change. */
    expect(trial, !finding->proven || truth_allow(truth, causes, cases, true), FAULT_ACCEPTANCE,
           "#%d is open, though %s was accepted", ID(finding), name_of(world, causes));
}

/* What a finding of these causes may show in the rows from `first` to `last`. */
static Bounds left_of(const Truth *truth, Edits causes, int item, Row first, Row last)
{
    const World *world = truth->world;
    Bounds left = {0, 0};
    FOR_BITS (i, truth_signed(truth, world_in_rows(world, truth->all, first, last), item, 1)) {
        const Entry *entry = &truth->entries[i][item];
        if (causes & BIT(i)) {
            left.least += entry->left.least;
            left.most += entry->left.most + entry->beside;
        } else if ((truth_small(truth, item) | truth->unclear[item]) & BIT(i) ||
                   world->edits[i].undoes != NONE) {
            left.most += entry->left.most;
        }
    }
    const Bounds *threshold = &truth->threshold[item][first];
    return (Bounds){left.least / threshold->most, left.most / threshold->least};
}

static void audit_lead(Trial *trial, const Truth *truth, const Finding *finding, Edits causes)
{
    const World *world = &trial->world;
    const Change *lead = finding->series->len > 0 ? finding->series->pdata[0] : NULL;
    expect(trial, lead && row_of(lead) < ROWS, FAULT_PASS, "#%d leads with no row that changed",
           ID(finding));
    int item = lead ? audit_case(world, lead->pipeline, lead->model, lead->machine) : NONE;
    if (item == NONE || row_of(lead) >= ROWS || !truth->is_current[item][row_of(lead)])
        return;
    Row row = row_of(lead);
    bool is_total = !*lead->pass || row >= PASSES;
    Bounds left = left_of(truth, causes, item, row, is_total ? MAX(row, ROW_E) : row);
    for (Row pass = ROW_A; pass < PASSES && row < PASSES; pass++) {
        double other = left_of(truth, causes, item, pass, pass).least;
        double enough = truth_sure(truth, item, pass, false);
        expect(trial, other < (is_total ? enough : MAX(enough, ABOUT * left.most)), FAULT_PASS,
               "#%d leads with '%s', but most is left in %s", ID(finding), lead->pass,
               ROW_NAMES[pass]);
    }
    expect(trial, left.most > 0, FAULT_PASS, "#%d leads with '%s' %s, where nothing is left",
           ID(finding), lead->pass, lead->metric);
    double slack = SLACK + 3 * truth_noise(truth, item, row, is_total);
    double shown = in_thresholds(lead);
    expect(trial, shown >= left.least / ABOUT - slack && shown <= left.most * ABOUT + slack,
           FAULT_FIGURE, "#%d shows %.1f thresholds, but %.1f to %.1f are left", ID(finding), shown,
           left.least, left.most);
}

static void audit_commit(Trial *trial, const Truth *truth, const Finding *finding, Edits causes)
{
    const World *world = &trial->world;
    bool is_current = true;
    Edits provable = 0;
    FOR_BITS (item, world_cases(world)) {
        Edits owed = truth_owed(truth, BIT(item));
        FOR_BITS (i, truth_signed(truth, causes, item, 1)) {
            is_current &= truth->is_current[item][world->edits[i].row];
            provable |= truth->entries[i][item].is_sharp ? owed & BIT(i) : 0;
        }
    }
    expect(trial, !is_current || is_on_branch(world, finding), FAULT_COMMIT,
           "#%d is on a commit that has left the branch", ID(finding));
    /* A range may also hold a change that another finding has proven. */
    expect(trial, finding->proven || !(provable & ~trial->standing) || world->is_imported,
           FAULT_COMMIT, "#%d has a range, though %s can be proven", ID(finding),
           name_of(world, provable & ~trial->standing));
}

static void audit_fix(Trial *trial, const Truth *truth, const Finding *finding)
{
    const World *world = &trial->world;
    Edits causes = audit_causes(world, finding);
    int fix = world_find(finding->fixed_at);
    if (!causes || causes & ~truth->all || finding->kind == FINDING_DRIFT)
        return;
    expect(trial, fix != NONE, FAULT_FIX, "#%d is fixed at no commit", ID(finding));
    if (fix == NONE || !world_is_ancestor(world, fix, world->tip))
        return;
    Edits so_far = world_shown(world, fix);
    const int *parents = world->commits[fix].parents;
    Edits before = world_shown(world, parents[0]);
    before &= parents[1] == NONE ? before : world_shown(world, parents[1]);
    /* A change that has landed again may have a finding of its own. */
    Edits own = so_far & world_shown(world, world_find(finding->bad));
    Edits payers = 0;
    bool is_provable = !world->is_imported && finding->proven;
    FOR_BITS (item, world_cases(world))
        FOR_BITS (i, truth_signed(truth, causes, item, 1)) {
            const Entry *entry = &truth->entries[i][item];
            double left = world_sum(world, BIT(i) | (entry->payers & so_far), item);
            double sure = truth_sure(truth, item, world->edits[i].row, false);
            payers |= entry->payers;
            expect(trial, left < sure || !entry->is_sharp || !finding->proven || !(own & BIT(i)),
                   FAULT_FIX, "#%d is fixed at %03d, which still has %s", ID(finding), fix,
                   world->edits[i].name);
            FOR_BITS (payer, entry->payers) {
                int at = truth->landed[payer];
                is_provable &= entry->is_sharp && !(truth->unclear[item] & BIT(payer)) &&
                               -world->edits[payer].size >= sure &&
                               world_tells(world, truth->line[at], item, world->edits[i].row) &&
                               world_tells(world, truth->line[at - 1], item, world->edits[i].row);
            }
        }
    bool has_cases = true;
    FOR_BITS (i, causes)
        has_cases &= !(world->edits[i].cases & BIT(0)) || world->has_model[0];
    if (!has_cases)
        return;
    expect(trial, payers & so_far & ~(finding->fix_proven ? before : 0), FAULT_FIX,
           "#%d is fixed at %03d, which does not mend it", ID(finding), fix);
    expect(trial, finding->fix_proven || !is_provable, FAULT_FIX,
           "#%d is fixed by %03d or before, though the fix can be proven", ID(finding), fix);
}

/* Whichever slowdowns the gains have paid, the findings add up to what the row has lost. */
static void audit_balance(Trial *trial, const Truth *truth, const GPtrArray *findings, int item,
                          Row row)
{
    const World *world = &trial->world;
    const Bounds *threshold = &truth->threshold[item][row];
    Edits rises = truth_signed(truth, world_in_rows(world, truth->all, row, row), item, 1);
    double sure = truth_sure(truth, item, row, false);
    Bounds told = {0, 0};
    Edits in_findings = 0;
    FOR_EACH (const Finding, finding, findings) {
        if (!is_open(finding, FINDING_SLOWDOWN))
            continue;
        Edits own = audit_causes(world, finding) & rises;
        double shown = audit_shown(world, finding, BIT(item), row, false);
        told.least += finding->proven && is_on_branch(world, finding) && shown > SLACK
                          ? shown * threshold->least - SLACK
                          : 0;
        told.most += isnan(shown) ? world_sum(world, own, item) : MAX(shown, 0) * threshold->most;
        in_findings |= own;
    }
    FOR_BITS (i, rises & ~in_findings) {
        const Entry *entry = &truth->entries[i][item];
        bool is_excused = truth_may_be_covered(truth, i, 0) || world->edits[i].undoes != NONE ||
                          entry->hidden_in_total > 0 || entry->beside > 0;
        told.most += is_excused ? entry->left.most : MIN(entry->left.most, sure);
    }
    const Bounds *excess = &truth->excess[item][row];
    expect(trial, excess->least <= ABOUT * told.most + sure, FAULT_MISSED,
           "%s on %c%d is up by %.1f thresholds, of which findings explain %.1f", ROW_NAMES[row],
           'P' + pipeline_of(item), model_of(item), excess->least, told.most);
    expect(trial, told.least <= ABOUT * excess->most + sure - 1, FAULT_FIGURE,
           "%s on %c%d is up by %.1f thresholds, but findings show over %.1f", ROW_NAMES[row],
           'P' + pipeline_of(item), model_of(item), excess->most, told.least);
}

static void audit_drift(Trial *trial, const Truth *truth, const GPtrArray *findings, int item,
                        Row metric)
{
    const World *world = &trial->world;
    Edits in_slowdowns = 0;
    bool is_told = false;
    FOR_EACH (const Finding, finding, findings) {
        in_slowdowns |= finding->kind == FINDING_SLOWDOWN && finding->state != FINDING_WITHDRAWN
                            ? audit_causes(world, finding)
                            : 0;
        is_told |= is_open(finding, FINDING_DRIFT) &&
                   !isnan(audit_shown(world, finding, ALL_CASES, metric, true));
    }
    double drift = truth_drift(truth, item, metric, in_slowdowns).least;
    double sure = SURE_DRIFT * truth->threshold[item][metric].most +
                  3 * truth_noise(truth, item, metric, true);
    expect(trial, is_told || drift < sure, FAULT_DRIFT,
           "%c%d has drifted by %.1f thresholds in %s without a finding", 'P' + pipeline_of(item),
           model_of(item), drift, metric ? ROW_NAMES[metric] : INSTRUCTIONS);
}

/* A range tells people of a slowdown in it only by a row that the slowdown moved. */
static Edits shown_by(const World *world, const Finding *finding, Edits causes)
{
    FOR_BITS (i, world_in_rows(world, causes, ROW_A, ROW_MEMORY))
        if (isnan(audit_shown(world, finding, world->edits[i].cases, world->edits[i].row, true)))
            causes &= ~BIT(i);
    return causes;
}

static int narrowest_first(gconstpointer left, gconstpointer right, gpointer world)
{
    const Finding *a = *(Finding *const *)left;
    const Finding *b = *(Finding *const *)right;
    return a->proven != b->proven ? b->proven - a->proven
                                  : __builtin_popcountll(audit_causes(world, a)) -
                                        __builtin_popcountll(audit_causes(world, b));
}

void audit_findings(Trial *trial, const Truth *truth, const GPtrArray *findings)
{
    World *world = &trial->world;
    guint cases = world_cases(world);
    Edits owed = truth_owed(truth, cases);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    Edits in_accepted = 0;
    FOR_EACH (Finding, finding, findings) {
        if (finding->state == FINDING_OPEN)
            g_ptr_array_add(open, finding);
        in_accepted |= finding->state == FINDING_ACCEPTED ? audit_causes(world, finding) : 0;
    }
    g_ptr_array_sort_with_data(open, narrowest_first, world);

    Edits found = 0;
    trial->standing = 0;
    FOR_EACH (const Finding, finding, open) {
        audit_cause(trial, truth, finding);
        if (finding->kind == FINDING_DRIFT)
            continue;
        Edits causes = audit_causes(world, finding);
        expect(trial, truth_allow(truth, causes & ~found, cases, false), FAULT_TWICE,
               "#%d is a second finding of %s", ID(finding), name_of(world, causes & found));
        audit_commit(trial, truth, finding, causes);
        found |= finding->proven ? causes : shown_by(world, finding, causes);
        trial->standing |= finding->proven ? causes & owed : 0;
    }
    expect(trial, !(owed & ~found & in_accepted), FAULT_ACCEPTANCE,
           "%s passes for accepted, which it is not", name_of(world, owed & ~found & in_accepted));
    expect(trial, !(owed & ~found), FAULT_MISSED, "%s has no open finding",
           name_of(world, owed & ~found));
    FOR_EACH (const Finding, finding, findings) {
        if (is_open(finding, FINDING_SLOWDOWN) && is_on_branch(world, finding))
            audit_lead(trial, truth, finding, audit_causes(world, finding));
        if (finding->state == FINDING_FIXED)
            audit_fix(trial, truth, finding);
    }
    FOR_BITS (item, cases)
        for (Row row = ROW_A; row <= ROW_MEMORY; row++) {
            if (truth->is_current[item][row])
                audit_balance(trial, truth, findings, item, row);
            if (truth->is_current[item][row] && row == metric_of(row) && !world->is_imported)
                audit_drift(trial, truth, findings, item, row);
        }
}
