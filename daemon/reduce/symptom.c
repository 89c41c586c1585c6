#include "daemon/reduce/symptom.h"

#include "daemon/reduce/place.h"
#include "reports/judge/failure.h"
#include "schema/base/each.h"
#include "schema/metric.h"

/* The part of the original's figure that is still like it. */
#define LIKE 0.5
/* A model is to stay this far above a threshold, or nearly as far as the original is. */
#define CLEARLY 2
#define NEARLY 0.9
/* Of the finding's own rise, what the first measurement has to show. */
#define RECOGNISED 0.25
#define TELLING_LINE "(?im)^.*(assert|error|fatal|unreachable|panic|exception|abort).*$"

enum {
    TIMED_REPEATS = 3,
    /* A cut may leave an endless loop. */
    PATIENT_SECONDS = 10,
    PATIENT_FACTOR = 3,
};

typedef struct {
    CaseResult *at[SIDES];
} Results;

static void results_clear(Results *results)
{
    for (int side = BEFORE; side <= AFTER; side++)
        g_clear_pointer(&results->at[side], case_result_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Results, results_clear)

bool symptom_is_timed(const Symptom *symptom)
{
    return *symptom->metric && !metric_find(symptom->metric)->is_steady;
}

static CaseResult *measure(const Symptom *symptom, Trial trial, int side)
{
    const char *name = symptom->metric;
    const Metric *metric = metric_find(name);
    if (!*name) {
        bool checks = symptom->finding->kind == FINDING_FAILED_CHECK;
        return trial_measure(
            &trial, side,
            (Repeats){.first = checks ? CHECKED_REPEAT : FIRST_UNCHECKED_REPEAT, .native = 1});
    }
    if (g_str_has_suffix(name, INSTRUCTIONS))
        trial.item.counters = EXACT_COUNTERS;
    trial.is_timed = symptom_is_timed(symptom);
    int count = trial.is_timed ? TIMED_REPEATS : 1;
    bool is_native = metric->is_native || g_str_has_prefix(name, RUN_PREFIX);
    return trial_measure(&trial, side,
                         (Repeats){.first = FIRST_UNCHECKED_REPEAT,
                                   .native = is_native ? count : 0,
                                   .counted = is_native ? 0 : count});
}

static bool measure_both(const Symptom *symptom, const Trial *trial, Results *results)
{
    results_clear(results);
    for (int side = AFTER; side >= BEFORE; side--)
        if (!case_result_passes(results->at[side] = measure(symptom, *trial, side)))
            return false;
    return true;
}

/* Most of what a reducer of text tries is no program, which a plain compile tells soonest. */
static bool is_accepted(const Trial *trial, int side)
{
    g_autoptr(GBytes) answer = trial_ask(trial, side, (const char *[]){"accepts", NULL});
    return answer;
}

static double figure_of(const CaseResult *result, const char *pass, const char *metric)
{
    const Series *series = case_result_find(result, pass, metric);
    return series ? series_mean(series) : 0;
}

static void note_cost(const Symptom *symptom, const Results *results, ModelCost *cost)
{
    cost->before = figure_of(results->at[BEFORE], symptom->passes[BEFORE], symptom->metric);
    cost->after = figure_of(results->at[AFTER], symptom->passes[AFTER], symptom->metric);
    cost->total = figure_of(results->at[BEFORE], TOTAL, symptom->metric);
}

/* A pass without an earlier figure may only have a new name. */
static const char *payer_of(const Symptom *symptom, const Results *results)
{
    const char *payer = TOTAL;
    double largest = 0;
    FOR_EACH (const Series, series, results->at[AFTER]->series) {
        bool is_lead = g_str_equal(series->pass, symptom->passes[AFTER]);
        double before = figure_of(results->at[BEFORE],
                                  is_lead ? symptom->passes[BEFORE] : series->pass, series->metric);
        if (*series->pass && (before > 0 || is_lead) &&
            g_str_equal(series->metric, symptom->metric) &&
            series_mean(series) - before > largest) {
            largest = series_mean(series) - before;
            payer = series->pass;
        }
    }
    return g_intern_string(payer);
}

static double threshold_of(const Symptom *symptom)
{
    const Change *lead = finding_judged_lead(symptom->finding);
    return g_str_equal(lead->metric, symptom->metric) && lead->total > 0
               ? lead->threshold / lead->total
               : metric_find(symptom->metric)->threshold;
}

static double rise_of_total(const Symptom *symptom, const Results *results)
{
    return figure_of(results->at[AFTER], TOTAL, symptom->metric) /
               figure_of(results->at[BEFORE], TOTAL, symptom->metric) -
           1;
}

/* A small model's gain may drown in what the later build saves on every model. */
static bool is_still_dearer(const Symptom *symptom, const Results *results)
{
    double threshold = threshold_of(symptom);
    return symptom->rise < threshold ||
           rise_of_total(symptom, results) >= MIN(CLEARLY * threshold, NEARLY * symptom->rise);
}

static bool is_like_original(const Symptom *symptom, const ModelCost *cost)
{
    const ModelCost *original = &symptom->original;
    const Metric *metric = metric_find(symptom->metric);
    double threshold = threshold_of(symptom);
    double whole = original->after - original->before - symptom->start_up;
    double gain = cost->after - cost->before - symptom->start_up;
    double share = whole / original->total;
    return gain > 0 && gain >= MIN(NEARLY * whole, CLEARLY * metric->floor) &&
           gain >= CLAMP(CLEARLY * threshold, LIKE * share, NEARLY * share) * cost->total &&
           gain >= LIKE * whole / original->after * cost->after;
}

static bool shows_slowdown(const Symptom *symptom, const Trial *trial, ModelCost *cost)
{
    g_auto(Results) results = {0};
    if (!is_accepted(trial, AFTER) || !measure_both(symptom, trial, &results))
        return false;
    note_cost(symptom, &results, cost);
    return is_like_original(symptom, cost) && is_still_dearer(symptom, &results) &&
           payer_of(symptom, &results) == symptom->payer && place_is_same(symptom->finding, *trial);
}

static char *why_not_measured(const Results *results)
{
    const CaseResult *last = results->at[BEFORE] ? results->at[BEFORE] : results->at[AFTER];
    return case_result_failure(last);
}

static bool is_recognised(Symptom *symptom, const Results *results)
{
    const Change *row = finding_lead(symptom->finding);
    const Change *judged = finding_judged_lead(symptom->finding);
    bool has_row = case_result_find(results->at[AFTER], row->pass, symptom->metric);
    symptom->passes[AFTER] = has_row ? row->pass : TOTAL;
    symptom->passes[BEFORE] =
        has_row && row->former_pass ? row->former_pass : symptom->passes[AFTER];
    note_cost(symptom, results, &symptom->original);
    const ModelCost *cost = &symptom->original;
    double rise = has_row || !*judged->pass
                      ? change_delta(judged) / judged->after
                      : change_delta(judged) / (judged->total + judged->after);
    symptom->payer = payer_of(symptom, results);
    symptom->rise = rise_of_total(symptom, results);
    return cost->after - cost->before > RECOGNISED * MAX(rise, 0) * cost->after;
}

/* Instructions stand in for a noisy metric wherever they rose with it. */
static bool learn_slowdown(Symptom *symptom, const Trial *trial, GError **error)
{
    const char *own = finding_judged_lead(symptom->finding)->metric;
    const char *counted =
        g_str_has_prefix(own, RUN_PREFIX) ? RUN_PREFIX INSTRUCTIONS : INSTRUCTIONS;
    bool is_growth = g_str_equal(own, GROWTH);
    bool is_steady = metric_find(own)->is_steady;
    const char *metrics[] = {is_steady && !is_growth ? own : counted, is_steady ? NULL : own, NULL};
    g_autofree char *failure = NULL;
    for (const char **metric = metrics; *metric; metric++) {
        symptom->metric = *metric;
        g_auto(Results) results = {0};
        g_clear_pointer(&failure, g_free);
        if (!measure_both(symptom, trial, &results))
            failure = why_not_measured(&results);
        else if (is_recognised(symptom, &results))
            return true;
    }
    return failure ? fail(error, ERROR_INFRASTRUCTURE, "cannot measure the model: %s", failure)
                   : fail(error, ERROR_INPUT, "the model no longer shows this finding");
}

/* Where start-up is most of the finding, it is no other cause. */
static void learn_start_up(Symptom *symptom, Sides *sides)
{
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_auto(Trial) trial = trial_of(sides, nothing);
    trial.patience = symptom->patience;
    g_auto(Results) results = {0};
    ModelCost empty = {0};
    if (is_accepted(&trial, AFTER) && measure_both(symptom, &trial, &results))
        note_cost(symptom, &results, &empty);
    double gain = empty.after - empty.before;
    if (gain > 0 && gain < LIKE * (symptom->original.after - symptom->original.before))
        symptom->start_up = gain;
}

/* How the compiler ended, and the line that says why, without the numbers that a cut changes. */
static char *signature_of(const Sightings *seen)
{
    g_auto(GStrv) lines = g_strsplit(seen->message, "\n", 2);
    if (*seen->aspect || seen->is_slow || !lines[0])
        return g_strdup(seen->is_slow ? "slow" : seen->pass);
    const char *said = lines[1] ? lines[1] : "";
    g_autoptr(GRegex) telling = g_regex_new(TELLING_LINE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) numbers = g_regex_new("0x[[:xdigit:]]+|\\d+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(telling, said, 0, &match)
                                ? g_match_info_fetch(match, 0)
                                : g_strndup(said, strcspn(said, "\n"));
    g_autofree char *words = g_regex_replace_literal(numbers, line, -1, 0, "", 0, NULL);
    return g_strjoin("\n", seen->pass, lines[0], words, NULL);
}

static Runs runs_at(const Symptom *symptom, const Trial *trial, int side)
{
    g_autoptr(CaseResult) result = measure(symptom, *trial, side);
    Runs runs = {0};
    runs_add(&runs, result, true);
    return runs;
}

static bool is_clean_before(const Symptom *symptom, const Trial *trial)
{
    Runs runs = runs_at(symptom, trial, BEFORE);
    bool is_clean = runs_sightings(&runs, symptom->aspect).absent > 0;
    runs_clear(&runs);
    return is_clean;
}

static bool shows_failure(const Symptom *symptom, const Trial *trial)
{
    if (!is_accepted(trial, BEFORE))
        return false;
    Runs runs = runs_at(symptom, trial, AFTER);
    Sightings seen = runs_sightings(&runs, symptom->aspect);
    g_autofree char *signature = seen.shown ? signature_of(&seen) : NULL;
    runs_clear(&runs);
    return g_strcmp0(signature, symptom->signature) == 0 &&
           (!*symptom->aspect || is_clean_before(symptom, trial));
}

/* A failed check's message starts with its name. */
static bool learn_failure(Symptom *symptom, const Trial *trial, GError **error)
{
    const Finding *finding = symptom->finding;
    Runs runs = runs_at(symptom, trial, AFTER);
    for (guint i = 0; runs.failures && i < runs.failures->len && !symptom->signature; i++) {
        const Sightings *seen = &g_array_index(runs.failures, Sightings, i);
        g_autofree char *start = g_strconcat(seen->aspect, ":", NULL);
        bool is_meant = finding->kind == FINDING_CRASH
                            ? !*seen->aspect
                            : finding->message && (g_str_has_prefix(finding->message, start) ||
                                                   g_str_equal(finding->message, seen->aspect));
        symptom->aspect = seen->aspect;
        symptom->signature = is_meant && seen->shown ? signature_of(seen) : NULL;
    }
    runs_clear(&runs);
    return (symptom->signature && is_clean_before(symptom, trial)) ||
           fail(error, ERROR_INPUT,
                "the model did not show this failure, when tried alone and without stored data");
}

static bool learn(Symptom *symptom, Sides *sides, GBytes *model, GError **error)
{
    g_auto(Trial) trial = trial_of(sides, model);
    return (finding_is_failure(symptom->finding) ? learn_failure : learn_slowdown)(symptom, &trial,
                                                                                   error);
}

bool symptom_learn(Symptom *symptom, const Finding *finding, Sides *sides, GBytes *model,
                   GError **error)
{
    const char *pass = finding_lead(finding)->pass;
    *symptom = (Symptom){finding, .metric = "", .passes = {pass, pass}};
    double left = sides_seconds_left(sides);
    if (!learn(symptom, sides, model, error))
        return false;
    symptom->patience = PATIENT_SECONDS + PATIENT_FACTOR * (left - sides_seconds_left(sides));
    if (*symptom->metric)
        learn_start_up(symptom, sides);
    return true;
}

void symptom_clear(Symptom *symptom)
{
    g_free(symptom->signature);
}

bool symptom_shows(const Symptom *symptom, Sides *sides, GBytes *model, ModelCost *cost)
{
    g_auto(Trial) trial = trial_of(sides, model);
    trial.patience = symptom->patience;
    return *symptom->metric ? shows_slowdown(symptom, &trial, cost)
                            : shows_failure(symptom, &trial);
}
