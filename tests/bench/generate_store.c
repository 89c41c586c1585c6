/* Makes up a history for benchmarks, and writes it through the store's own functions.
 *
 *     generate-store CASES DATABASE < LOG    a run for each line: hash, time, author and subject,
 *                                            with tabs between them, oldest first
 *     generate-store CASES --document N      prints the run that line N, from 0, gets or would get
 *
 * A case has 100 series: three totals, and the instructions of 97 passes. Every fourth revision
 * slows one pass in three cases, and two slowdowns of three are undone some revisions later. */
#include "schema/base/each.h"
#include "schema/metric.h"
#include "schema/store/revisions.h"
#include "schema/store/told.h"

#include <math.h>
#include <stdio.h>

enum {
    PASSES = 97,
    CASES_PER_PIPELINE = 100,
    STEP_EVERY = 4,
    CASES_PER_STEP = 3,
    UNDONE_AFTER = 41,
    FIRST_STEP = 8,
};

/* A number from 0 to 1 that depends on nothing but the arguments (SplitMix64's finaliser). */
static double chance(guint64 a, guint64 b, guint64 c)
{
    guint64 bits = ((a << 42) + (b << 21) + c + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

/* Bell-shaped around 1. */
static double noise(int revision, int item, int series, double sigma)
{
    double sum = -1.5;
    for (int i = 0; i < 3; i++)
        sum += chance(revision + 1, item, series * 3 + i);
    return 1 + 2 * sigma * sum;
}

/* From 0 for the cheapest passes to 1 for the dearest, in every case. */
static double weight_of(int pass)
{
    return chance(0, 0, pass);
}

typedef struct {
    int first_case;
    int pass;
    double size; /* as a fraction of the case's total */
    int undone;  /* at this revision, or 0 */
} Step;

static bool has_step(int revision)
{
    return revision >= FIRST_STEP && revision % STEP_EVERY == 0;
}

static Step step_at(int revision, int cases)
{
    int pass = (int)(chance(0, revision, 1001) * PASSES);
    while (weight_of(pass) < 0.8)
        pass = (pass + 1) % PASSES;
    return (Step){(int)(chance(0, revision, 1000) * (cases - CASES_PER_STEP + 1)), pass,
                  0.01 + 0.1 * pow(chance(0, revision, 1002), 3),
                  revision % 3 ? revision + UNDONE_AFTER : 0};
}

typedef struct {
    CaseResult *result;
    double levels[PASSES];
    double first_total;
} Subject;

static void subject_open(Subject *subject, int item)
{
    static const char *const VERBS[] = {"Fold",  "Hoist", "Inline", "Merge", "Sink",
                                        "Split", "Sweep", "Unroll", "Fuse",  "Lower"};
    static const char *const NOUNS[] = {"Branches", "Calls", "Casts",   "Constants", "Loads",
                                        "Loops",    "Phis",  "Selects", "Stores",    "Vectors"};
    g_autofree char *pipeline = g_strdup_printf("pipeline-%d", item / CASES_PER_PIPELINE);
    g_autofree char *model = g_strdup_printf("models/model-%02d.ir", item % CASES_PER_PIPELINE);
    *subject = (Subject){.result = case_result_new(pipeline, model, "exact", "")};
    for (int pass = 0; pass < PASSES; pass++) {
        g_autofree char *name = g_strconcat(VERBS[pass % 10], NOUNS[pass / 10], "Pass", NULL);
        case_result_add(subject->result, name, INSTRUCTIONS, 0);
        subject->levels[pass] = pow(10, 4 + 3 * weight_of(pass) + chance(0, item + 1, pass) +
                                            chance(0, item + 1, PASSES));
        subject->first_total += subject->levels[pass];
    }
    case_result_add(subject->result, TOTAL, INSTRUCTIONS, 0);
    case_result_add(subject->result, TOTAL, WALL_TIME, 0);
    case_result_add(subject->result, TOTAL, PEAK_MEMORY, 0);
}

static Series *series_of(const Subject *subject, int position)
{
    return subject->result->series->pdata[position];
}

static double total_of(const Subject *subject)
{
    double total = 0;
    for (int pass = 0; pass < PASSES; pass++)
        total += subject->levels[pass];
    return total;
}

static void measure(Subject *subject, int revision, int item)
{
    double values[PASSES + 3] = {0};
    for (int pass = 0; pass < PASSES; pass++) {
        values[pass] = round(subject->levels[pass] * noise(revision, item, pass, 0.0015));
        values[PASSES] += values[pass];
    }
    values[PASSES + 1] = round(values[PASSES] / 3 * noise(revision, item, PASSES, 0.03)) / 1e9;
    values[PASSES + 2] =
        4096 * round((2e4 + subject->first_total / 1e5) * noise(revision, item, PASSES + 1, 0.002));
    for (guint i = 0; i < G_N_ELEMENTS(values); i++)
        g_array_index(series_of(subject, (int)i)->values, double, 0) = values[i];
}

/* Takes the step, or with a `sign` of -1 takes it back. */
static Finding *take(Subject *subjects, Step step, int sign)
{
    Finding *finding = finding_new(sign > 0 ? FINDING_SLOWDOWN : FINDING_IMPROVEMENT, NULL, NULL);
    for (Subject *subject = subjects + step.first_case;
         subject < subjects + step.first_case + CASES_PER_STEP; subject++) {
        double total = total_of(subject);
        double delta = sign * step.size * subject->first_total;
        for (int is_pass = 1; is_pass >= 0; is_pass--) {
            double before = is_pass ? subject->levels[step.pass] : total;
            Change row = {.pipeline = subject->result->pipeline,
                          .model = subject->result->model,
                          .pass = is_pass ? series_of(subject, step.pass)->pass : TOTAL,
                          .metric = INSTRUCTIONS,
                          .before = round(before),
                          .after = round(before + delta),
                          .margin = NAN,
                          .total = total,
                          .threshold = metric_find(INSTRUCTIONS)->threshold * total,
                          .leads = is_pass};
            g_ptr_array_add(finding->series, change_copy(&row));
        }
        subject->levels[step.pass] += delta;
    }
    finding_sort_series(finding);
    return finding;
}

/* Moves the cases on to `revision`, and yields what changed there, if anything. */
static Finding *advance(Subject *subjects, int cases, int revision)
{
    int earlier = revision - UNDONE_AFTER;
    if (has_step(revision))
        return take(subjects, step_at(revision, cases), 1);
    if (has_step(earlier) && step_at(earlier, cases).undone)
        return take(subjects, step_at(earlier, cases), -1);
    return NULL;
}

/* Takes `finding`. */
static Told *tell_of(Finding *finding, const char *parent, const char *hash)
{
    finding->good = g_strdup(parent);
    finding->bad = g_strdup(hash);
    finding->origin = ORIGIN_IMPORT;
    finding->state = finding_is_regression(finding) ? FINDING_OPEN : FINDING_NOTED;
    finding->proven = true;
    Told *told = told_new(finding);
    FOR_EACH (Change, row, finding->series) {
        row->machine = g_strdup("generated");
        if (row->leads)
            told_add_step(told, &(ToldStep){.pipeline = row->pipeline,
                                            .model = row->model,
                                            .machine = row->machine,
                                            .aspect = row->metric,
                                            .good = finding->good,
                                            .bad = finding->bad,
                                            .pass = row->pass,
                                            .before = row->before,
                                            .after = row->after,
                                            .total = row->total,
                                            .size = change_delta(row),
                                            .threshold = row->threshold});
    }
    return told;
}

static void mark_fixed(Told *told, const char *hash)
{
    told->finding->state = FINDING_FIXED;
    told->finding->fixed_at = g_strdup(hash);
    told->finding->fix_proven = true;
    FOR_EACH (ToldStep, step, told->steps) {
        step->fixed_at = g_strdup(hash);
        step->fix_proven = true;
    }
}

/* The findings are old, so they are no news. */
static void record(Store *store, Told *told)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    store_save_told(store, told);
    store_announce_finding(store, told->finding, "not news");
    store_set_finding_revisions(store, told->finding, none);
}

static bool write_store(Store *store, Subject *subjects, int cases, GError **error)
{
    g_autofree char *line = NULL;
    g_autofree char *parent = NULL;
    size_t room = 0;
    g_autoptr(GHashTable) slowdowns =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)told_free);
    for (int at = 0; getline(&line, &room, stdin) > 0; at++) {
        g_auto(GStrv) facts = g_strsplit(g_strchomp(line), "\t", 4);
        g_assert_cmpint(g_strv_length(facts), ==, 4);
        Revision revision = {facts[0], facts[3], facts[2], g_ascii_strtoll(facts[1], NULL, 10)};
        store_begin(store);
        store_describe_revision(store, &revision);
        store_place_revision(store, revision.hash, at);
        g_autoptr(Finding) finding = advance(subjects, cases, at);
        if (finding && finding_is_regression(finding)) {
            Told *slowdown = tell_of(g_steal_pointer(&finding), parent, revision.hash);
            g_hash_table_insert(slowdowns, GINT_TO_POINTER(at), slowdown);
            record(store, slowdown);
        } else if (finding) {
            Told *undone = g_hash_table_lookup(slowdowns, GINT_TO_POINTER(at - UNDONE_AFTER));
            mark_fixed(undone, revision.hash);
            record(store, undone);
            g_autoptr(Told) gain = tell_of(g_steal_pointer(&finding), parent, revision.hash);
            record(store, gain);
        }
        gint64 run = store_add_run(store, revision.hash, "generated", revision.hash);
        for (int item = 0; item < cases; item++) {
            measure(&subjects[item], at, item);
            store_add_result(store, run, subjects[item].result, "");
        }
        if (!store_commit(store, error))
            return false;
        g_free(parent);
        parent = g_strdup(revision.hash);
    }
    return true;
}

static void print_document(ResultDocument *document, Subject *subjects, int revision)
{
    int cases = (int)document->cases->len;
    for (int at = 0; at <= revision; at++) {
        Finding *finding = advance(subjects, cases, at);
        g_clear_pointer(&finding, finding_free);
    }
    for (int item = 0; item < cases; item++)
        measure(&subjects[item], revision, item);
    document->revision = g_strdup_printf("r%d", revision);
    g_autoptr(GString) text = g_string_new(NULL);
    result_document_write(text, document);
    puts(text->str);
}

int main(int argc, char **argv)
{
    int cases = argc > 2 ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 0;
    if (cases < CASES_PER_STEP) {
        fputs("usage: generate-store CASES (DATABASE < LOG | --document N)\n", stderr);
        return 2;
    }
    g_autoptr(ResultDocument) document = result_document_new(NULL, "generated");
    g_autofree Subject *subjects = g_new(Subject, cases);
    for (int item = 0; item < cases; item++) {
        subject_open(&subjects[item], item);
        g_ptr_array_add(document->cases, subjects[item].result);
    }
    if (argc > 3) {
        print_document(document, subjects, (int)g_ascii_strtoll(argv[3], NULL, 10));
        return 0;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(argv[2], &error);
    if (store && write_store(store, subjects, cases, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
