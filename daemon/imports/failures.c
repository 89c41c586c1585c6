/* A case that starts to crash or to fail a check on a machine opens a finding, and its first sound
 * result there closes it. Results may come in any order; of several at a revision, the last counts.
 */
#include "daemon/imports/intake.h"

#include "schema/each.h"
#include "schema/store/findings.h"

/* One case on one machine. */
typedef struct {
    const char *pipeline;
    const char *model;
    gint64 machine;
    const char *failure; /* the message of the finding whose fix is sought, or NULL */
} Subject;

/* What a subject did at a revision. A place is that of a revision's last run. */
typedef struct {
    Soundness soundness;
    int place;
    const ImportedRun *run;
} Showing;

static const ImportedRun *run_at(const Intake *intake, int place)
{
    return place >= 0 && place < (int)intake->runs->len ? intake->runs->pdata[place] : NULL;
}

static const char *hash_at(const Intake *intake, int place)
{
    return run_at(intake, place) ? run_at(intake, place)->hash : NULL;
}

static Showing showing_at(const Intake *intake, const Subject *subject, int place)
{
    Showing showing = {.place = place};
    const char *hash = hash_at(intake, place);
    for (int i = place; !showing.soundness && g_strcmp0(hash_at(intake, i), hash) == 0; i--) {
        showing.run = run_at(intake, i);
        if (showing.run->machine == subject->machine)
            showing.soundness = store_soundness(intake->store, showing.run->id, subject->pipeline,
                                                subject->model, subject->failure);
    }
    return showing;
}

/* The nearest beyond `place`, in the direction `step`. Its place is -1 if there is none. */
static Showing next_showing(const Intake *intake, const Subject *subject, int place, int step)
{
    for (place += step; run_at(intake, place); place += step) {
        Showing showing = intake_place(intake, hash_at(intake, place)) == place
                              ? showing_at(intake, subject, place)
                              : (Showing){0};
        if (showing.soundness)
            return showing;
    }
    return (Showing){.place = -1};
}

/* Whether a finding holds this start of a failure. A fixed one is then looked at again. */
static bool is_known(Intake *intake, const Subject *subject, int place, GHashTable *unsettled)
{
    FOR_EACH (Finding, finding, intake_findings(intake)) {
        if (finding->id && finding_is_failure(finding) &&
            intake_place(intake, finding->good) < place &&
            place <= intake_place(intake, finding->bad) &&
            finding_has_case(finding, subject->pipeline, subject->model)) {
            g_hash_table_add(unsettled, finding);
            return true;
        }
    }
    return false;
}

static void add_failure(Intake *intake, const char *good, const char *bad, const CaseResult *result,
                        GHashTable *unsettled)
{
    FindingKind kind = result->status == CASE_OK ? FINDING_FAILED_CHECK : FINDING_CRASH;
    Finding *finding = intake_finding(intake, kind, good, bad);
    if (!finding->message)
        finding->message = case_result_failure(result);
    if (!finding_has_case(finding, result->pipeline, result->model))
        finding_add_failure(finding, result);
    g_hash_table_add(unsettled, finding);
}

static void judge_showing(Intake *intake, const Subject *subject, Showing showing,
                          GHashTable *unsettled)
{
    if (showing.soundness != SOUNDNESS_FAILING)
        return;
    Showing before = next_showing(intake, subject, showing.place, -1);
    if (before.soundness == SOUNDNESS_FAILING ||
        is_known(intake, subject, showing.place, unsettled))
        return;
    g_autoptr(CaseResult) result =
        store_failing_result(intake->store, showing.run->id, subject->pipeline, subject->model);
    if (result)
        add_failure(intake, hash_at(intake, before.place), showing.run->hash, result, unsettled);
}

/* A sound result between older ones that fail makes the next of those a start. */
static void judge_run(Intake *intake, const ImportedRun *run, int last_old, GHashTable *unsettled)
{
    int place = intake_place(intake, run->hash);
    FOR_EACH (const CaseResult, result, intake_document(intake, run)->cases) {
        Subject subject = {result->pipeline, result->model, run->machine, NULL};
        if (!case_result_passes(result))
            judge_showing(intake, &subject, showing_at(intake, &subject, place), unsettled);
        else if (place < last_old)
            judge_showing(intake, &subject, next_showing(intake, &subject, place, 1), unsettled);
    }
}

/* From where on the subject no longer has the finding's failure; or -1. */
static int place_of_fix(const Intake *intake, const Subject *subject, const Finding *finding)
{
    int bad = intake_place(intake, finding->bad);
    Showing showing = next_showing(intake, subject, bad + 1, -1);
    if (showing.soundness != SOUNDNESS_FAILING ||
        showing.place <= intake_place(intake, finding->good))
        return bad;
    while (showing.soundness == SOUNDNESS_FAILING)
        showing = next_showing(intake, subject, showing.place, 1);
    return showing.place;
}

static void settle(Intake *intake, Finding *finding, const GArray *machines)
{
    int fix = 0;
    FOR_EACH (const Change, row, finding->series) {
        for (guint i = 0; i < machines->len && fix >= 0; i++) {
            Subject subject = {row->pipeline, row->model, g_array_index(machines, gint64, i),
                               finding->message};
            int place = place_of_fix(intake, &subject, finding);
            fix = place < 0 ? place : MAX(fix, place);
        }
    }
    if (fix >= 0 || finding->state == FINDING_FIXED)
        intake->has_news |=
            store_move_finding(intake->store, finding, fix >= 0 ? FINDING_FIXED : FINDING_OPEN,
                               NULL, hash_at(intake, fix), false);
}

static GArray *list_machines(const Intake *intake)
{
    GArray *machines = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (ImportedRun, run, intake->runs)
        if (g_hash_table_add(seen, &run->machine))
            g_array_append_val(machines, run->machine);
    return machines;
}

/* Spares the walk along a failure that simply goes on. */
static bool has_a_sound_case(const Intake *intake, const Finding *finding)
{
    FOR_EACH (const ImportedRun, run, intake->runs)
        if (intake_document(intake, run))
            FOR_EACH (const Change, row, finding->series)
                if (store_soundness(intake->store, run->id, row->pipeline, row->model, NULL) ==
                    SOUNDNESS_SOUND)
                    return true;
    return false;
}

void intake_judge_failures(Intake *intake)
{
    int last_old = (int)intake->runs->len - 1;
    while (last_old >= 0 && intake_document(intake, run_at(intake, last_old)))
        last_old--;
    g_autoptr(GHashTable) unsettled = g_hash_table_new(NULL, NULL);
    FOR_EACH (const ImportedRun, run, intake->runs)
        if (intake_document(intake, run))
            judge_run(intake, run, last_old, unsettled);
    intake_save_findings(intake);
    if (!intake->findings && !store_any_imported_failure(intake->store))
        return;
    g_autoptr(GArray) machines = list_machines(intake);
    FOR_EACH (Finding, finding, intake_findings(intake))
        if (g_hash_table_contains(unsettled, finding) ||
            (finding_is_failure(finding) && finding->state <= FINDING_ACCEPTED &&
             has_a_sound_case(intake, finding)))
            settle(intake, finding, machines);
}
