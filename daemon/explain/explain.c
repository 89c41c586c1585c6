#include "daemon/explain/explain.h"

#include "daemon/explain/outputs.h"
#include "daemon/explain/subject.h"
#include "passes/compile/steps.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/counters.h"
#include "schema/metric.h"
#include "schema/store/profiles.h"
#include "schema/store/results.h"
#include "schema/verdict.h"

enum {
    MOST_DATA = 100, /* that are looked for in the sources */
    MOST_TRACED = 3, /* changed outputs of a verdict */
    TRACED_SECONDS = 5,
};

static bool is_kept(Executor *executor, const char *hash)
{
    g_autoptr(Build) build = executor->find_build(executor, hash);
    return build;
}

static const Case *case_of(const Explainer *explainer, const char *pipeline, const char *model)
{
    FOR_EACH (const Case, item, explainer->cases)
        if (g_str_equal(item->pipeline, pipeline) && g_str_equal(item->model, model))
            return item;
    return NULL;
}

/* NULL when the case has left the config, or cannot be run at both revisions. */
static const Case *case_at(const Explainer *explainer, const char *pipeline, const char *model,
                           const char *good, const char *bad)
{
    Executor *executor = explainer->executor;
    return executor->ask && good && is_kept(executor, good) && is_kept(executor, bad)
               ? case_of(explainer, pipeline, model)
               : NULL;
}

static void find_uses(ChangedCode *changed, const ProfiledPair *pair)
{
    g_auto(GStrv) data = changed_code_data(changed);
    if (!*data || g_strv_length(data) > MOST_DATA)
        return;
    g_autofree char *names = g_strjoinv("\n", data);
    g_autofree char *matches =
        repository_git(pair->repository, pair->repository->mirror, NULL, "-c",
                       "core.quotePath=false", "grep", "-I", "--line-number", "--only-matching",
                       "--word-regexp", "--fixed-strings", "-e", names, pair->head, NULL);
    g_autofree char *prefix = g_strconcat(pair->head, ":", NULL);
    changed_code_add_uses(changed, matches ? matches : "", prefix);
}

static ChangedCode *find_changed_code(const ProfiledPair *pair)
{
    g_autofree char *diff = profile_pair_diff(pair);
    ChangedCode *changed = diff ? changed_code_parse(diff) : NULL;
    if (changed)
        find_uses(changed, pair);
    return changed;
}

static char *first_difference(const Subject *subject)
{
    g_autoptr(GPtrArray) before = subject_trace(subject, BEFORE);
    g_autoptr(GPtrArray) after = before && before->len ? subject_trace(subject, AFTER) : NULL;
    return after ? g_strdup(steps_first_difference(before, after)) : NULL;
}

static const Change *worst_run(const Finding *finding)
{
    FOR_EACH (const Change, row, finding->series)
        if (g_str_equal(row->metric, RUN_PREFIX INSTRUCTIONS) && change_delta(row) > 0)
            return row;
    return NULL;
}

/* Samples of a Python compiler show only the interpreter's functions. So where the same pass also
 * gained instructions, whose profile has Python's lines, those stand for its memory or time. */
static const Change *most_telling(const Subject *subject, const Change *row)
{
    g_autoptr(CaseResult) result = subject_result(subject, AFTER, TOTAL, PROCESS_INSTRUCTIONS);
    if (!metric_is_sampled(row->metric) || g_str_has_prefix(row->metric, RUN_PREFIX) || !result ||
        !case_result_find(result, TOTAL, PROCESS_INSTRUCTIONS))
        return row;
    FOR_EACH (const Change, other, subject->finding->series)
        if (change_is_of(other, row->pipeline, row->model) && g_str_equal(other->pass, row->pass) &&
            g_str_equal(other->metric, INSTRUCTIONS) && change_delta(other) > 0)
            return other;
    return row;
}

static void explain_row(Subject *subject, const Change *row)
{
    explainer_say(subject->explainer, "Profiling " SHORT_HASH " and " SHORT_HASH ": %s on %s",
                  subject->pair.base, subject->pair.head, row->pipeline, row->model);
    Unit unit = metric_find(row->metric)->unit;
    bool is_counted = unit != UNIT_BYTES && (unit != UNIT_SECONDS ||
                                             !counters_count_instructions(subject->item->counters));
    if (is_counted && g_str_has_prefix(row->metric, RUN_PREFIX))
        explain_produced(subject, row, true);
    else if (is_counted)
        explain_compile(subject, row);
    if (!is_counted || (unit == UNIT_SECONDS && !instructions_explain(subject->profile, row)))
        explain_by_samples(subject, row);
}

/* Worse code that is the smaller part of a finding gets a remark. */
static void remark_on_run(const Subject *subject, const Change *run)
{
    g_autoptr(Explanation) own = explanation_new();
    Subject other = *subject;
    other.item = case_of(subject->explainer, run->pipeline, run->model);
    other.explanation = own;
    if (other.item)
        explain_produced(&other, run, false);
    subject->explanation->remark =
        own->cause.pass ? g_strdup_printf("The produced code got worse too: %s%s.", own->cause.pass,
                                          own->cause.because + strlen("it"))
                        : g_steal_pointer(&own->remark);
}

/* Of a finding that is about the output itself. */
static void explain_output(Subject *subject)
{
    g_autofree char *pass = subject->changed ? first_difference(subject) : NULL;
    if (pass)
        explanation_set_cause(subject->explanation, pass, false,
                              g_strdup("it is the first pass to leave another program"));
}

static void add_output_diff(Subject *subject)
{
    char **outputs = subject->outputs;
    for (int side = AFTER; !subject->has_outputs && side >= BEFORE; side--) {
        g_free(outputs[side]);
        outputs[side] =
            side == AFTER || outputs[AFTER] ? subject_ask(subject, side, "output", NULL) : NULL;
    }
    if (outputs[BEFORE] && outputs[AFTER])
        subject->explanation->output_diff =
            outputs_diff(subject->explainer->config, outputs[BEFORE], outputs[AFTER]);
    g_free(outputs[BEFORE]);
    g_free(outputs[AFTER]);
}

void explain_finding(const Explainer *explainer, const Finding *finding)
{
    const Change *work = profile_series_of(finding);
    const Change *run = work ? worst_run(finding) : NULL;
    work = run && change_share(run) >= change_share(work) ? run : work;
    const Change *lead = work ? work : finding_lead(finding);
    const Case *item =
        lead && !finding_is_failure(finding) && finding->origin != ORIGIN_IMPORT &&
                !store_was_explained(explainer->store, finding)
            ? case_at(explainer, lead->pipeline, lead->model, finding->good, finding->bad)
            : NULL;
    if (!item)
        return;
    g_autoptr(Repository) repository =
        revision_is_hash(finding->bad) ? repository_new(explainer->config, NULL) : NULL;
    ProfiledPair pair = {explainer->config,
                         explainer->executor,
                         repository,
                         finding->good,
                         .head = finding->bad,
                         .is_unpublished = explainer->job->is_at_desk,
                         .merged =
                             finding->origin == ORIGIN_COMPARISON ? explainer->job->head : NULL};
    g_autoptr(ChangedCode) changed = finding->proven ? find_changed_code(&pair) : NULL;
    g_autoptr(Explanation) explanation = explanation_new();
    Subject subject = {explainer, finding, item, pair, changed, .explanation = explanation};
    if (work)
        explain_row(&subject, most_telling(&subject, work));
    else
        explain_output(&subject);
    if (run && run != work)
        remark_on_run(&subject, run);
    explanation->is_traced |=
        lead == finding_lead(finding) && g_str_has_prefix(lead->metric, RUN_PREFIX);
    add_output_diff(&subject);
    g_autoptr(ProfileDifference) profile = subject.profile;
    if (supervise_may_go_on(NULL))
        store_set_explanation(explainer->store, finding, profile, explanation);
}

/* A trace takes many times as long as the compile. */
static bool is_quick(const Subject *subject)
{
    SeriesFilter filter = {subject->item->pipeline, subject->item->model, TOTAL, CPU_TIME};
    g_autoptr(GPtrArray) documents =
        store_documents(subject->explainer->store, subject->pair.head, &filter, WHOLE_LIST);
    FOR_EACH (const ResultDocument, document, documents)
        FOR_EACH (const CaseResult, result, document->cases) {
            const Series *time = case_result_find(result, TOTAL, CPU_TIME);
            if (time && series_mean(time) > TRACED_SECONDS)
                return false;
        }
    return true;
}

void explain_outputs(const Explainer *explainer, GPtrArray *outputs, const char *head)
{
    guint traced = 0;
    FOR_EACH (ChangedOutput, output, outputs) {
        Subject subject = {
            explainer,
            .item = case_at(explainer, output->pipeline, output->model, output->since, head),
            .pair = {.base = output->since, .head = head}};
        if (!subject.item || !is_quick(&subject))
            continue;
        explainer_say(explainer, "Tracing %s on %s pass by pass", output->pipeline, output->model);
        output->first_pass = first_difference(&subject);
        if (++traced == MOST_TRACED)
            break;
    }
}
