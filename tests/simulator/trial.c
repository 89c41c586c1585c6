#include "tests/simulator/trial.h"

#include "schema/base/each.h"
#include "tests/simulator/alerts.h"
#include "tests/simulator/audit.h"

#include <math.h>

enum {
    NIGHTS_FOR_A_FLAKY_CRASH = 40,
    MOST_FOLLOW_UPS = 100,
};

/* Why a case may go uncompared. */
enum {
    HAS_NO_PAST = 1,
    HAS_HOLE = 2,
    IS_NOISY = 4,
    IS_CUT_SHORT = 8,
};

const char *const FAULT_NAMES[] = {
    "right", "missed",     "false alarm", "twice",  "commit", "pass",       "figure", "fix",
    "drift", "acceptance", "alert",       "colour", "gate",   "uncompared", "job",    "died"};

void trial_tell(const Trial *trial, const char *format, ...)
{
    if (!trial->tells)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++)
        printf("    # %s\n", *line);
}

void expect(Trial *trial, bool holds, Fault fault, const char *format, ...)
{
    if (holds || trial->score.fault)
        return;
    va_list values;
    va_start(values, format);
    g_vsnprintf(trial->score.why, sizeof trial->score.why, format, values);
    va_end(values);
    trial->score.fault = fault;
    trial_tell(trial, "WRONG: %s", trial->score.why);
}

static void tell_findings(const Trial *trial, const GPtrArray *findings)
{
    FOR_EACH (const Finding, finding, findings) {
        if (!trial->tells || finding->state == FINDING_NOTED)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        if (finding->fixed_at)
            g_string_printf(text, " %s %.3s", finding->fix_proven ? "at" : "by", finding->fixed_at);
        FOR_EACH (const Change, row, finding->series) {
            g_string_append_printf(text, ", %s/%s", row->pipeline,
                                   row->machine ? row->machine : row->model);
            if (*row->metric)
                g_string_append_printf(text, " %s %+.2f%%", *row->pass ? row->pass : row->metric,
                                       100 * (row->after - row->before) / row->total);
        }
        trial_tell(trial, "#%d %s %.3s..%.3s%s%s: %s%s", (int)finding->id,
                   FINDING_KINDS[finding->kind], finding->good ? finding->good : "", finding->bad,
                   finding->proven ? " proven" : "", finding->unfinished ? " unfinished" : "",
                   FINDING_STATES[finding->state], text->str);
    }
}

static bool is_red(const Answer *answer)
{
    FOR_EACH (const Finding, finding, answer->findings)
        if (finding->state == FINDING_OPEN)
            return true;
    return false;
}

/* Checks the alerts, and with `is_caught_up` the findings. */
static void review(Trial *trial, bool is_caught_up)
{
    g_autofree Truth *truth = truth_new(&trial->world, &trial->people);
    g_autoptr(GPtrArray) findings = product_findings(&trial->world);
    tell_findings(trial, findings);
    expect(trial, product_is_sound(&trial->world), FAULT_JOB, "the store failed");
    alerts_audit(trial, truth, findings);
    if (is_caught_up)
        audit_findings(trial, truth, findings);
}

static Answer perform(Trial *trial, Job order)
{
    int builds = trial->world.builds;
    Answer answer = product_perform(&trial->world, order);
    trial_tell(trial, "%s after %d builds%s%s",
               answer.error      ? "failed"
               : is_red(&answer) ? "red"
                                 : "green",
               trial->world.builds - builds, answer.kills ? " and a kill" : "",
               answer.error ? ":" : "");
    if (answer.error)
        trial_tell(trial, "%s", answer.error->message);
    return answer;
}

/* The reasons that the world gives for not comparing a case from `earlier` to `head`. */
static guint excuses(const Trial *trial, int item, int earlier, int head)
{
    const World *world = &trial->world;
    guint found = (world_noise(world, item) > 0 ? IS_NOISY : 0) |
                  (world->has_tight_budget ? IS_CUT_SHORT : 0) |
                  (world_tells(world, head, item, ROW_A) ? 0 : HAS_HOLE);
    int fork = earlier == NONE ? NONE : world_merge_base(world, earlier, head);
    if (fork == NONE)
        return found | HAS_NO_PAST | (model_of(item) == LATE_MODEL ? HAS_HOLE : 0);
    /* Where the last night is no earlier revision, one before it stands in. */
    for (int at = fork; at >= 0; at--) {
        if (!world_is_ancestor(world, at, fork))
            continue;
        found |= world_tells(world, at, item, ROW_A) ? 0 : HAS_HOLE;
        if (at != head && world->commits[at].watched & BIT(item))
            return found;
    }
    return found | HAS_NO_PAST;
}

/* A reason in other words than these may be any that the world gives. */
static guint claim_of(const char *reason)
{
    static const struct {
        const char *words;
        guint claim;
    } CLAIMS[] = {{"no earlier", HAS_NO_PAST | HAS_HOLE},
                  {"nois", IS_NOISY},
                  {"bisect", IS_CUT_SHORT},
                  {"budget", IS_CUT_SHORT},
                  {"build", HAS_HOLE},
                  {"compile", HAS_HOLE},
                  {"empty", HAS_HOLE}};
    for (guint i = 0; i < G_N_ELEMENTS(CLAIMS); i++)
        if (strstr(reason, CLAIMS[i].words))
            return CLAIMS[i].claim;
    return HAS_NO_PAST | HAS_HOLE | IS_NOISY | IS_CUT_SHORT;
}

/* Yields the cases that the verdict lists as not compared. */
static guint check_verdict(Trial *trial, const Answer *answer, guint cases, const guint *excused)
{
    bool can_compare = false;
    FOR_BITS (item, cases)
        can_compare |= !(excused[item] & (HAS_NO_PAST | HAS_HOLE));
    expect(trial, answer->verdict && (!answer->error || !can_compare), FAULT_JOB,
           "the job failed: %s", answer->error ? answer->error->message : "it has no verdict");
    if (!answer->verdict)
        return cases;
    guint listed = 0;
    FOR_EACH (const Uncompared, entry, answer->verdict->uncompared) {
        trial_tell(trial, "not compared: %s/%s: %s", entry->pipeline, entry->model, entry->reason);
        int item = audit_case(&trial->world, entry->pipeline, entry->model, NULL);
        expect(trial, item != NONE && cases & BIT(item) && excused[item] & claim_of(entry->reason),
               FAULT_UNCOMPARED, "%s/%s is not compared, for no true reason: %s", entry->pipeline,
               entry->model, entry->reason);
        listed |= item == NONE ? 0 : BIT(item);
    }
    int compared = (int)answer->verdict->compared;
    expect(trial,
           compared >= __builtin_popcount(cases & ~listed) && compared <= __builtin_popcount(cases),
           FAULT_UNCOMPARED, "the verdict counts %d cases as compared", compared);
    return listed;
}

/* A new case starts from the last night. */
static void note_night(Trial *trial, int item, int commit)
{
    World *world = &trial->world;
    if (commit == world->tip) {
        world->commits[commit].watched |= BIT(item);
        if (trial->past[item].commit == NONE && trial->last_night != NONE)
            world->commits[trial->last_night].watched |= BIT(item);
    }
    trial->past[item] =
        (Past){commit, world->names[pipeline_of(item)], world_definition(world, item)};
}

void trial_note_config(Trial *trial)
{
    World *world = &trial->world;
    for (int item = 0; item < CASES; item++) {
        Past *past = &trial->past[item];
        if (past->name == world->names[pipeline_of(item)] ||
            past->definition == world_definition(world, item))
            continue;
        past->commit = NONE;
        for (int at = 0; at < world->commit_count; at++)
            world->commits[at].watched &= ~BIT(item);
    }
}

static void check_colour(Trial *trial, const Answer *answer, guint cases, guint listed)
{
    const World *world = &trial->world;
    g_autofree Truth *truth = truth_new(world, &trial->people);
    Edits owed = truth_owed(truth, world->has_tight_budget ? cases & ~listed : cases);
    expect(trial, is_red(answer) || answer->error || !owed, FAULT_COLOUR,
           "the night is green over %s", owed ? world->edits[g_bit_nth_lsf(owed, -1)].name : "");
    bool may_be_red = truth_allow(truth, BIT(world->edit_count) - 1, cases, false);
    FOR_EACH (const Finding, finding, answer->findings)
        may_be_red |= finding->kind == FINDING_DRIFT && audit_may_drift(truth, cases, 1, 0);
    expect(trial, !is_red(answer) || may_be_red || world->has_tight_budget, FAULT_COLOUR,
           "the night is red, though nothing is left in its cases");
}

void trial_night(Trial *trial, int commit, int pipeline)
{
    World *world = &trial->world;
    guint cases = world_cases(world);
    cases &= pipeline == NONE ? cases : (BIT(MODELS) - 1) << pipeline * MODELS;
    guint excused[CASES] = {0};
    FOR_BITS (item, cases) {
        excused[item] = excuses(trial, item, trial->past[item].commit, commit);
        note_night(trial, item, commit);
        excused[item] |= excuses(trial, item, commit, commit);
    }
    char *names[] = {pipeline == NONE ? NULL : (char *)world_pipeline_name(world, pipeline), NULL};
    trial_tell(trial, "run %03d", commit);
    g_auto(Answer) answer = perform(
        trial,
        (Job){.source = SOURCE_SCHEDULE, .head = world->commits[commit].hash, .pipelines = names});
    guint listed = check_verdict(trial, &answer, cases, excused);
    review(trial, commit == world->tip && !world->has_tight_budget);
    if (commit == world->tip) {
        trial->last_night = commit;
        check_colour(trial, &answer, cases, listed);
    }
}

void trial_idle(Trial *trial)
{
    World *world = &trial->world;
    for (int jobs = 0, calls = NONE; world->has_tight_budget && calls != world->calls; jobs++) {
        calls = world->calls;
        g_auto(Answer) answer =
            perform(trial, (Job){.kind = JOB_BISECT, .source = SOURCE_FOLLOW_UP});
        review(trial, false);
        expect(trial, jobs < MOST_FOLLOW_UPS, FAULT_JOB, "a bisection never ends");
        if (jobs == MOST_FOLLOW_UPS)
            return;
    }
}

static void accept_drift(Trial *trial, const Truth *truth, const Finding *finding, Edits causes)
{
    const World *world = &trial->world;
    People *people = &trial->people;
    FOR_BITS (item, world_cases(world))
        FOR_BITS (i, (truth_small(truth, item) | truth->unclear[item]) &
                         world_in_rows(world, truth->all, ROW_A, ROW_MEMORY)) {
            people->maybe_accepted |= BIT(i);
            people->most_cost[i] = MAX(people->most_cost[i], world->edits[i].size);
            if (causes & truth_small(truth, item) & BIT(i) &&
                !isnan(audit_shown(world, finding, BIT(item), world->edits[i].row, true)))
                people->accepted_drift |= BIT(i);
        }
}

/* The cost that people accept is the one that the finding shows them. */
static void accept_finding(Trial *trial, const Finding *finding)
{
    World *world = &trial->world;
    People *people = &trial->people;
    g_autofree Truth *truth = truth_new(world, people);
    Edits causes = audit_causes(world, finding);
    trial_tell(trial, "accept #%d", (int)finding->id);
    if (finding->kind == FINDING_DRIFT)
        accept_drift(trial, truth, finding, causes);
    FOR_BITS (i, finding->kind == FINDING_DRIFT ? 0 : causes) {
        const Edit *edit = &world->edits[i];
        bool is_cost = !is_failure(edit->row);
        people->maybe_accepted |= BIT(i);
        /* Of a change that has landed again, it is not certain which landing is meant. */
        people->accepted |= finding->proven && edit->line == i ? BIT(i) : 0;
        people->least_cost[i] =
            is_cost ? audit_shown(world, finding, ALL_CASES, edit->row, false) : 1;
        people->most_cost[i] =
            fmax(people->most_cost[i],
                 is_cost ? audit_shown(world, finding, ALL_CASES, edit->row, true) : 1);
    }
    product_accept(world, finding);
    review(trial, false);
}

void trial_accept(Trial *trial, const char *name)
{
    const World *world = &trial->world;
    g_autoptr(GPtrArray) findings = product_findings(world);
    FOR_EACH (const Finding, finding, findings) {
        bool is_meant = finding->kind == FINDING_DRIFT && g_str_equal(name, "drift");
        FOR_BITS (
            i, finding->proven && finding->kind != FINDING_DRIFT ? audit_causes(world, finding) : 0)
            is_meant |= g_str_equal(world->edits[i].name, name);
        if (is_meant && finding->state == FINDING_OPEN && trial->last_night == world->tip) {
            accept_finding(trial, finding);
            return;
        }
    }
}

/* The truth of a branch on which one night fell on `base`, and the next on `merged`. */
static void check_gate(Trial *trial, const Answer *answer, int base, int merged)
{
    g_autofree World *after = g_memdup2(&trial->world, sizeof(World));
    guint cases = world_cases(after);
    Edits brought = world_shown(after, merged) & ~world_shown(after, base);
    after->commits[base].watched = cases;
    after->tip = world_commit(after, base, NONE, after->commits[merged].edits);
    after->commits[after->tip].watched = cases;
    g_autofree Truth *truth = truth_new(after, &trial->people);
    Edits owed = truth_owed(truth, cases) & brought;
    expect(trial, is_red(answer) || !owed, FAULT_GATE, "the gate is green over %s",
           owed ? after->edits[g_bit_nth_lsf(owed, -1)].name : "");
    /* The head's own commits may show what the merge as a whole does not. */
    FOR_BITS (item, cases)
        FOR_BITS (i, truth_signed(truth, brought, item, 1))
            truth->entries[i][item].left.most = after->edits[i].size;
    expect(trial, !is_red(answer) || truth_allow(truth, brought, cases, !after->has_tight_budget),
           FAULT_GATE, "the gate is red, though the merge would be green");
}

void trial_gate(Trial *trial, int base, int head, bool accepts)
{
    World *world = &trial->world;
    int merged = world_merge(world, base, head);
    int from = merged == NONE ? world_merge_base(world, base, head) : base;
    merged = merged == NONE ? head : merged;
    guint excused[CASES] = {0};
    FOR_BITS (item, world_cases(world)) {
        if (!world_tells(world, from, item, ROW_A) || merged == from)
            return;
        excused[item] = excuses(trial, item, NONE, merged) & (IS_NOISY | IS_CUT_SHORT);
        excused[item] |= world_tells(world, merged, item, ROW_A) ? 0 : HAS_HOLE;
    }
    trial_tell(trial, "compare %03d %03d, which is to judge %03d..%03d", base, head, from, merged);
    g_auto(Answer) answer = perform(trial, (Job){.kind = JOB_COMPARE,
                                                 .source = SOURCE_API,
                                                 .base = world->commits[base].hash,
                                                 .head = world->commits[head].hash});
    tell_findings(trial, answer.findings);
    check_gate(trial, &answer, from, merged);
    check_verdict(trial, &answer, world_cases(world), excused);
    FOR_EACH (const Finding, finding, answer.findings) {
        /* Whichever range it shows, what people accept is what the merge brings. */
        Finding brought = *finding;
        brought.good = world->commits[from].hash;
        brought.bad = world->commits[merged].hash;
        if (accepts && finding->state == FINDING_OPEN)
            accept_finding(trial, &brought);
    }
}

void trial_import(Trial *trial, int commit)
{
    World *world = &trial->world;
    world->commits[commit].watched = world_cases(world);
    FOR_BITS (item, world_cases(world)) {
        char machine[] = {(char)('0' + item), '\0'};
        g_autoptr(ResultDocument) document =
            result_document_new(world->commits[commit].hash, machine);
        CaseResult *result = case_result_new(world_pipeline_name(world, 0), "0", "papi", "");
        g_ptr_array_add(document->cases, result);
        world_run(world, commit, item, (Repeats){.native = 1, .counted = 1}, result);
        expect(trial, product_import(world, document), FAULT_JOB, "the import failed");
    }
}

/* A flaky crash may pass a night, but not all of them. */
static Edits unseen_flaky(const Trial *trial)
{
    const World *world = &trial->world;
    Edits live = world_live(world, world_shown(world, world->tip));
    g_autoptr(GPtrArray) findings = product_findings(world);
    FOR_EACH (const Finding, finding, findings)
        if (finding->state == FINDING_OPEN || finding->state == FINDING_ACCEPTED)
            live &= ~audit_causes(world, finding);
    FOR_BITS (item, world_cases(world))
        if (world_is_flaky(world, world->tip, item) &&
            world_tells(world, world->tip, item, ROW_CRASH))
            return world_in_rows(world, live, ROW_CRASH, ROW_CRASH);
    return 0;
}

void trial_conclude(Trial *trial)
{
    World *world = &trial->world;
    if (world->is_imported) {
        review(trial, true);
        return;
    }
    trial_tell(trial, "in the end");
    for (int nights = 0; nights < NIGHTS_FOR_A_FLAKY_CRASH; nights++) {
        trial_night(trial, world->tip, NONE);
        trial_idle(trial);
        if (!unseen_flaky(trial))
            break;
        world->tip = world_commit(world, world->tip, NONE, 0);
    }
    expect(trial, !unseen_flaky(trial), FAULT_MISSED, "a flaky crash has no finding");
    /* Running a revision again tells nobody anything twice. */
    trial_night(trial, world->tip, NONE);
    trial_idle(trial);
    if (world->has_tight_budget)
        review(trial, true);
}
