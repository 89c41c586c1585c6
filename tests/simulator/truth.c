#include "tests/simulator/truth.h"

#include "daemon/alerts/announce.h"
#include "daemon/findings/apply.h"
#include "daemon/imports/import.h"
#include "daemon/jobs/jobs.h"
#include "schema/each.h"
#include "schema/store/alerts.h"
#include "schema/store/evidence.h"
#include "schema/store/findings.h"
#include "schema/store/jobs.h"

enum {
    NIGHTS_FOR_A_FLAKY_CRASH = 40,
    MOST_FOLLOW_UPS = 100,
};

void trial_tell(Trial *trial, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_string_append_vprintf(trial->story, format, values);
    va_end(values);
    g_string_append_c(trial->story, '\n');
}

#define expect(trial, holds, ...)                                                                  \
    ((holds) || (trial)->fault ? NULL : ((trial)->fault = g_strdup_printf(__VA_ARGS__)))

static int first_of(Edits edits)
{
    return g_bit_nth_lsf(edits, -1);
}

static Edits of_finding_kind(const World *world, Edits edits, FindingKind kind)
{
    switch (kind) {
    case FINDING_SLOWDOWN:
        return world_of_kind(world, edits, EDIT_SLOW, EDIT_SLOW);
    case FINDING_CRASH:
        return world_of_kind(world, edits, EDIT_FLAKY, EDIT_CRASH);
    case FINDING_FAILED_CHECK:
        return world_of_kind(world, edits, EDIT_WRONG, EDIT_WRONG) |
               world_of_kind(world, edits, EDIT_EMPTY, EDIT_EMPTY);
    case FINDING_BROKEN_BUILD:
        return world_of_kind(world, edits, EDIT_BREAK, EDIT_BREAK);
    default:
        return 0;
    }
}

Edits trial_regressions(const Trial *trial, int commit)
{
    const World *world = &trial->world;
    Edits live = world_shown_on(world, world_live(world, world->commits[commit].edits),
                                !world->has_model[0]);
    return (world_of_kind(world, live, EDIT_SLOW, EDIT_SLOW) |
            world_of_kind(world, live, EDIT_WRONG, EDIT_BREAK)) &
           ~trial->accepted;
}

static Edits brought_by(const World *world, const char *good, const char *bad)
{
    Edits before = good ? world->commits[world_find(world, good)].edits : 0;
    return world->commits[world_find(world, bad)].edits & ~before;
}

/* The edits of its kind that came in its range. Without a commit, those that stand at its end. */
static Edits edits_of(const World *world, const Finding *finding)
{
    Edits brought = brought_by(world, finding->good, finding->bad);
    int model = finding_lead(finding) ? *finding_lead(finding)->model - '0' : 0;
    return of_finding_kind(
        world, finding->good ? brought : world_shown_on(world, world_live(world, brought), model),
        finding->kind);
}

static int units_in(const World *world, Edits edits, int pass)
{
    int units = 0;
    for (int i = 0; i < world->edit_count; i++)
        units += edits & EDIT_BIT(i) && world->edits[i].pass == pass ? world->edits[i].units : 0;
    return units;
}

/* Where a case has no figures around two slowdowns of one pass, it shows only their sum. That may
 * pass for the one which other cases have proven, unless the other is much larger. */
static Edits edits_beside(const World *world, const Finding *finding)
{
    Edits beside = 0;
    g_autoptr(GPtrArray) all = store_finding_evidence(world->store, finding->id);
    FOR_EACH (const Evidence, evidence, all) {
        if (evidence->kind != FINDING_SLOWDOWN || evidence->is_end || evidence->proven ||
            evidence->unfinished)
            continue;
        Edits slow = of_finding_kind(world, brought_by(world, evidence->good, evidence->bad),
                                     FINDING_SLOWDOWN);
        Edits proven = world_shown_on(world, slow, 1);
        for (int i = 0; i < world->edit_count; i++)
            if (slow & ~proven & EDIT_BIT(i) &&
                world->edits[i].units <= 2 * units_in(world, proven, world->edits[i].pass))
                beside |= EDIT_BIT(i);
    }
    return beside;
}

/* Only commits without figures can keep a range from being narrowed to one, and only a case
 * without a past can fail without any. */
static bool could_be_proven(const World *world, const Finding *finding)
{
    const Change *lead = finding_lead(finding);
    if (!finding->good && lead)
        return *lead->model != '0' + LATE_MODEL && g_str_has_suffix(lead->pipeline, "0");
    Edits brought = brought_by(world, finding->good, finding->bad);
    Edits flaky = world_of_kind(world, world->commits[world_find(world, finding->bad)].edits,
                                EDIT_FLAKY, EDIT_FLAKY);
    if (flaky && finding->kind != FINDING_CRASH)
        return false;
    return !world_of_kind(world, brought, EDIT_CRASH, EDIT_BREAK) ||
           finding->kind == FINDING_BROKEN_BUILD;
}

static double largest_rise(const Finding *finding, int pass)
{
    double largest = 0;
    FOR_EACH (const Change, row, finding->series)
        if (*row->pass == 'a' + pass)
            largest = MAX(largest, change_fraction(row));
    return largest;
}

static int model_edits(const World *world)
{
    int count = 0;
    for (int model = 0; model < MODELS; model++)
        count += world->contents[model];
    return count;
}

/* An acceptance covers only so much more, and a model that was edited since may make it that. */
static void drop_outgrown(Trial *trial, const Finding *finding)
{
    const World *world = &trial->world;
    Edits edits = edits_of(world, finding);
    for (int i = 0; finding->proven && i < world->edit_count; i++)
        if (edits & trial->accepted & EDIT_BIT(i) &&
            trial->accepted_models[i] != model_edits(world) &&
            largest_rise(finding, world->edits[i].pass) >
                SAME_CHANGE_GROWTH * trial->accepted_rise[i])
            trial->accepted &= ~edits;
}

static void read_alert(Trial *trial, const Alert *alert)
{
    const json_t *about = json_array_get(json_object_get(alert->payload, "findings"), 0);
    g_autoptr(Finding) finding =
        store_finding(trial->world.store, json_integer_value(json_object_get(about, "id")));
    const char *event = json_get_text(alert->payload, "event");
    trial_tell(trial, "    %s #%d %s", event, (int)finding->id,
               json_get_text(alert->payload, "text"));
    Edits edits = edits_of(&trial->world, finding);
    if (g_str_equal(event, "withdrawn") && !trial->world.has_model[0])
        trial->told &= ~edits;
    /* Imports in any order may show a change before the results that place it. */
    if (!g_str_equal(event, "opened") || finding->origin == ORIGIN_IMPORT)
        return;
    drop_outgrown(trial, finding);
    expect(trial, edits, "finding %d is a false alarm", (int)finding->id);
    expect(trial, edits & ~trial->told, "edit %d was alerted twice", first_of(edits));
    /* That a new case fails is news, though others were accepted to fail in the same way. */
    expect(trial, edits & ~trial->accepted || finding->unfinished || !finding->good,
           "edit %d was alerted, though accepted", first_of(edits));
    /* A range with several edits may have been alerted for any of them. */
    trial->told |= finding->proven || edits == EDIT_BIT(first_of(edits)) ? edits : 0;
}

static void read_alerts(Trial *trial)
{
    Store *store = trial->world.store;
    for (;;) {
        g_autoptr(GPtrArray) alerts = store_next_alerts(store);
        if (alerts->len == 0)
            return;
        read_alert(trial, alerts->pdata[0]);
        store_move_alert(store, ((Alert *)alerts->pdata[0])->id, ALERT_DELIVERED, 0, NULL);
    }
}

static void accept_beside(Trial *trial)
{
    FindingFilter filter = {
        .first_origin = ORIGIN_BRANCH, .last_origin = ORIGIN_BRANCH, .state = "accepted"};
    g_autoptr(GPtrArray) findings = store_findings(trial->world.store, &filter, WHOLE_LIST);
    FOR_EACH (const Finding, finding, findings)
        trial->accepted |= edits_beside(&trial->world, finding);
}

/* A job that is killed is taken up again, as the daemon would. Yields its id. */
static gint64 perform(Trial *trial, Job order, GError **error)
{
    World *world = &trial->world;
    gint64 id = store_add_job(world->store, &order);
    store_move_job(world->store, id, JOB_RUNNING, NULL);
    for (bool is_done = false; !is_done;) {
        g_autoptr(Job) job = store_job(world->store, id);
        g_autoptr(History) history = world_history(world);
        g_autoptr(Executor) executor = world_executor(world, id);
        g_autofree char *tip = jobs_aim(world->store, job, history, NULL);
        g_clear_error(error);
        jobs_perform(world->config, world->store, job, history, executor, tip, error);
        store_roll_back(world->store);
        is_done = !error_is(*error, ERROR_INTERRUPTED);
        if (!is_done)
            trial_tell(trial, "    killed, and resumed");
    }
    if (*error)
        trial_tell(trial, "    %s", (*error)->message);
    store_move_job(world->store, id, *error ? JOB_FAILED : JOB_DONE, *error);
    expect(trial, !store_has_failed(world->store), "the store failed");
    read_alerts(trial);
    accept_beside(trial);
    return id;
}

static bool is_red(Trial *trial, gint64 job)
{
    g_autoptr(GPtrArray) findings = store_job_findings(trial->world.store, job);
    return findings_any_open(findings);
}

/* Those on the models that the verdict claims to have compared. A flaky crash may pass a night. */
static Edits claimed_clean(Trial *trial, gint64 job, int commit)
{
    const World *world = &trial->world;
    g_autoptr(Verdict) verdict = store_job_verdict(world->store, job);
    Edits wrong = trial_regressions(trial, commit);
    wrong &= ~world_of_kind(world, wrong, EDIT_FLAKY, EDIT_FLAKY);
    expect(trial, verdict->compared + verdict->uncompared->len > 0, "the verdict names no case");
    int excused[MODELS] = {0};
    FOR_EACH (const Uncompared, item, verdict->uncompared)
        excused[*item->model ? *item->model - '0' : 0]++;
    /* Where an empty output was accepted, there is no cost to see. */
    Edits live = world_live(world, world->commits[commit].edits);
    for (int model = 0; model < MODELS; model++)
        excused[model] += world_of_kind(world, world_shown_on(world, live & trial->accepted, model),
                                        EDIT_EMPTY, EDIT_EMPTY) != 0;
    Edits claimed = 0;
    for (int model = 0; model < LATE_MODEL; model++)
        if (world->has_model[model] && excused[model] == 0)
            claimed |= world_shown_on(world, wrong, model);
    return verdict->compared > 0 ? claimed : 0;
}

void trial_night(Trial *trial, int commit, char *pipeline)
{
    World *world = &trial->world;
    trial_tell(trial, "night on %03d%s%s", commit, pipeline ? " for " : "",
               pipeline ? pipeline : "");
    g_autoptr(GError) error = NULL;
    Job order = {.source = SOURCE_SCHEDULE,
                 .head = world->commits[commit].hash,
                 .pipelines = (char *[]){pipeline, NULL}};
    gint64 job = perform(trial, order, &error);
    g_autoptr(Verdict) verdict = store_job_verdict(world->store, job);
    /* A crash that comes and goes may well spoil every repeat of a case. */
    bool is_flaky = world_of_kind(world, world->commits[commit].edits, EDIT_FLAKY, EDIT_FLAKY);
    expect(trial, verdict && (!error || verdict->compared == 0 || is_flaky), "the night failed: %s",
           error ? error->message : "");
    if (commit != world->tip || !verdict)
        return;
    Edits missed = error || is_red(trial, job) ? 0 : claimed_clean(trial, job, commit);
    expect(trial, !missed, "the night is green over edit %d", first_of(missed));
    trial->told &= trial_regressions(trial, commit);
}

static void accept(Trial *trial, const Finding *finding)
{
    Store *store = trial->world.store;
    trial_tell(trial, "accept #%d", (int)finding->id);
    trial->accepted |= edits_of(&trial->world, finding) | edits_beside(&trial->world, finding);
    trial->told &= ~trial->accepted;
    for (int i = 0; i < trial->world.edit_count; i++) {
        if (edits_of(&trial->world, finding) & EDIT_BIT(i)) {
            trial->accepted_rise[i] = largest_rise(finding, trial->world.edits[i].pass);
            trial->accepted_models[i] = model_edits(&trial->world);
        }
    }
    store_begin(store);
    findings_decide(store, finding, "worth it");
    announce_findings(trial->world.config, store);
    store_end(store);
    read_alerts(trial);
}

void trial_gate(Trial *trial, int base, int head, bool accepts)
{
    World *world = &trial->world;
    trial_tell(trial, "compare %03d with %03d", base, head);
    g_autoptr(GError) error = NULL;
    Job order = {.kind = JOB_COMPARE,
                 .source = SOURCE_API,
                 .base = world->commits[base].hash,
                 .head = world->commits[head].hash};
    gint64 job = perform(trial, order, &error);
    Edits brought = trial_regressions(trial, head) & ~world->commits[base].edits;
    expect(trial, !error, "the gate failed: %s", error ? error->message : "");
    expect(trial, is_red(trial, job) == (brought != 0), "the gate is %s",
           brought ? "green" : "red");
    g_autoptr(GPtrArray) findings = store_job_findings(world->store, job);
    FOR_EACH (const Finding, finding, findings)
        if (accepts && finding->state == FINDING_OPEN)
            accept(trial, finding);
}

static GPtrArray *open_findings(const Trial *trial)
{
    FindingFilter filter = {
        .first_origin = trial->origin, .last_origin = trial->origin, .state = "open"};
    return store_findings(trial->world.store, &filter, WHOLE_LIST);
}

void trial_accept(Trial *trial, guint choice)
{
    g_autoptr(GPtrArray) findings = open_findings(trial);
    const Finding *finding = findings->len > 0 ? findings->pdata[choice % findings->len] : NULL;
    if (finding && finding->proven)
        accept(trial, finding);
}

/* The second machine does not show what only the first model does. */
void trial_import(Trial *trial, int commit, int machine)
{
    World *world = &trial->world;
    g_autoptr(ResultDocument) document =
        result_document_new(world->commits[commit].hash, machine ? "arm64" : "x86");
    CaseResult *result = case_result_new("P", "0", "papi", "");
    g_ptr_array_add(document->cases, result);
    world_run(world, commit, machine, (Repeats){.native = 1, .counted = 1}, result);
    g_autoptr(GPtrArray) documents = g_ptr_array_new();
    g_ptr_array_add(documents, document);
    g_autoptr(History) history = world_history(world);
    g_autoptr(Verdict) verdict = verdict_new();
    expect(trial,
           import_documents(world->config, world->store, history, documents, verdict, NULL) == 1,
           "the import failed");
    read_alerts(trial);
}

static void finish_bisections(Trial *trial)
{
    for (int jobs = 0; store_last_unfinished(trial->world.store) && !trial->fault; jobs++) {
        expect(trial, jobs < MOST_FOLLOW_UPS, "a bisection never ends");
        g_autoptr(GError) error = NULL;
        trial_tell(trial, "follow up");
        perform(trial, (Job){.kind = JOB_BISECT, .source = SOURCE_FOLLOW_UP}, &error);
    }
}

static Edits edits_found(const Trial *trial)
{
    g_autoptr(GPtrArray) findings = open_findings(trial);
    Edits found = 0;
    FOR_EACH (const Finding, finding, findings)
        found |= edits_of(&trial->world, finding) | edits_beside(&trial->world, finding);
    return found;
}

static void catch_up(Trial *trial)
{
    World *world = &trial->world;
    trial_night(trial, world->tip, NULL);
    finish_bisections(trial);
    Edits flaky =
        world_of_kind(world, trial_regressions(trial, world->tip), EDIT_FLAKY, EDIT_FLAKY);
    for (int i = 0; i < NIGHTS_FOR_A_FLAKY_CRASH && (i == 0 || flaky & ~edits_found(trial)); i++) {
        world->tip = flaky ? world_commit(world, world->tip, NONE, 0) : world->tip;
        trial_night(trial, world->tip, NULL);
        finish_bisections(trial);
    }
}

void trial_conclude(Trial *trial)
{
    const World *world = &trial->world;
    if (trial->origin == ORIGIN_BRANCH)
        catch_up(trial);
    Edits truth = trial_regressions(trial, world->tip);
    /* Without a commit, a new case's failure cannot be known for an accepted one. */
    Edits live = world_live(world, world->commits[world->tip].edits);
    Edits found = 0;
    g_autoptr(GPtrArray) findings = open_findings(trial);
    FOR_EACH (const Finding, finding, findings) {
        Edits own = edits_of(world, finding) & (finding->good ? truth : live);
        trial_tell(trial, "#%d is open, up to %.3s", (int)finding->id, finding->bad);
        /* One whose commit has left waits until its case can be measured again. */
        bool has_left = !world_is_ancestor(world, world_find(world, finding->bad), world->tip);
        if (has_left && world_of_kind(world, truth, EDIT_CRASH, EDIT_BREAK))
            continue;
        expect(trial, own, "finding %d is open without a cause", (int)finding->id);
        expect(trial, !own || own & ~found || trial->origin == ORIGIN_IMPORT,
               "edit %d has two findings", first_of(own));
        expect(trial, !has_left, "finding %d is on a commit that has left", (int)finding->id);
        expect(trial,
               finding->proven || trial->origin == ORIGIN_IMPORT ||
                   !could_be_proven(world, finding),
               "finding %d has no commit", (int)finding->id);
        found |= finding->proven || own == EDIT_BIT(first_of(own)) ? own : 0;
    }
    Edits missed = truth & ~edits_found(trial);
    expect(trial, !missed, "edit %d has no open finding", first_of(missed));
}
