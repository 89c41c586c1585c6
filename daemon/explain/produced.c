/* Worse produced code. Traces only suggest passes, since between releases nearly all act a little
 * differently. One is named when the loss goes away with it. */
#include "daemon/explain/subject.h"

#include "passes/checks/runners/runner.h"
#include "passes/compile/steps.h"
#include "passes/experiment.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* An experiment bears a suspect out when at most this part of the loss is left. */
#define LEFT_OVER (1.0 / 3)

enum {
    MOST_COMPILES = 4 /* for leaving passes out */
};

/* NAN when it failed. */
static double experiment(const Subject *subject, int side, const char *kind, const char *name)
{
    g_autofree char *text = subject_ask(subject, side, "experiment", kind, name, NULL);
    return text ? g_ascii_strtod(text, NULL) : NAN;
}

/* A built program may also load the revision's libraries, by the paths that it was linked with. */
static bool runner_may_differ(const Pipeline *pipeline)
{
    bool follows_tool = pipeline->tool && strstr(pipeline->tool, "{build}");
    GStrv parts[] = {pipeline->run, pipeline->link, pipeline->env, pipeline->equality.runner};
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
        if (words_mention(parts[i], "{build}") ||
            (follows_tool &&
             (words_mention(parts[i], "{tool}") || words_mention(parts[i], BY_RUNNER))))
            return true;
    return pipeline->equality.runner_tool && strstr(pipeline->equality.runner_tool, "{build}");
}

/* What the old output costs on the new runner; NAN when that cannot be told. */
static double on_new_runner(const Subject *subject, const Change *row)
{
    if (!runner_may_differ(&subject->item->config->pipeline))
        return row->before;
    g_autofree char *name = g_strdup_printf("output-%" G_GINT64_FORMAT, subject->finding->id);
    return isnan(experiment(subject, BEFORE, EXPERIMENT_KEEP, name))
               ? NAN
               : experiment(subject, AFTER, EXPERIMENT_KEPT, name);
}

static guint count_acts(const GPtrArray *steps, const char *pass)
{
    guint count = 0;
    FOR_EACH (const Step, step, steps)
        count += *step->digest && g_str_equal(step->pass, pass);
    return count;
}

static void suspect(GPtrArray *suspects, const char *pass)
{
    if (pass && !g_ptr_array_find_with_equal_func(suspects, pass, g_str_equal, NULL))
        g_ptr_array_add(suspects, (gpointer)pass);
}

/* Those that act at one revision alone come first, since each takes a single compile. But what a
 * commit's own code does differently shows in the first difference. */
static GPtrArray *find_suspects(const Subject *subject, GPtrArray *const *traces)
{
    GPtrArray *suspects = g_ptr_array_new();
    const char *first = steps_first_difference(traces[BEFORE], traces[AFTER]);
    suspect(suspects, subject->changed ? first : NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = AFTER; side >= BEFORE; side--)
        FOR_EACH (const Step, step, traces[side])
            if (*step->digest && g_hash_table_add(seen, step->pass) &&
                count_acts(traces[!side], step->pass) == 0)
                suspect(suspects, step->pass);
    suspect(suspects, first);
    return suspects;
}

/* `costs` are those of the two outputs, each on its own runner; `loss` leaves the runner out. */
static bool try_suspects(Subject *subject, const double *costs, double loss)
{
    explainer_say(subject->explainer, "Tracing %s on %s pass by pass", subject->item->pipeline,
                  subject->item->model);
    g_autoptr(GPtrArray) before = subject_trace(subject, BEFORE);
    g_autoptr(GPtrArray) after = before ? subject_trace(subject, AFTER) : NULL;
    if (!after)
        return false;
    GPtrArray *traces[] = {before, after};
    g_autoptr(GPtrArray) suspects = find_suspects(subject, traces);
    guint compiles = 0;
    FOR_EACH (const char, pass, suspects) {
        bool acts[] = {count_acts(before, pass) > 0, count_acts(after, pass) > 0};
        if ((compiles += acts[BEFORE] + acts[AFTER]) > MOST_COMPILES)
            break;
        double moves[2];
        for (int side = BEFORE; side <= AFTER; side++)
            moves[side] =
                acts[side] ? experiment(subject, side, EXPERIMENT_WITHOUT, pass) - costs[side] : 0;
        /* Leaving out any pass that matters makes the earlier code worse, so that has to fit. */
        double left = loss + moves[AFTER] - moves[BEFORE];
        if (!((acts[BEFORE] ? fabs(left) : left) <= LEFT_OVER * loss))
            continue;
        const char *because =
            !acts[AFTER] ? "it no longer acts, and without it the earlier code is as slow"
            : moves[AFTER] < 0
                ? "it makes the code slower; without it, the loss is gone"
                : "it gains less than before; without it, both revisions make code that is as slow";
        explanation_set_cause(subject->explanation, pass, true, g_strdup(because));
        return true;
    }
    return false;
}

static void take_profile(Subject *subject, const Change *row)
{
    g_autoptr(GError) error = NULL;
    subject->profile = profile_pair(&subject->pair, subject->item, row, &error);
    if (error)
        explainer_say(subject->explainer, "There is no profile: %s", error->message);
}

void explain_produced(Subject *subject, const Change *row, bool takes_profile)
{
    if (takes_profile)
        take_profile(subject, row);
    if (!g_str_equal(row->metric, RUN_PREFIX INSTRUCTIONS))
        return;
    double old_output = on_new_runner(subject, row);
    double loss = row->after - old_output;
    g_autofree char *runners = text_change(old_output / row->before - 1);
    char **remark = &subject->explanation->remark;
    if (isnan(loss))
        *remark = g_strdup("The earlier output could not be tried on the new runner, so the fault "
                           "may lie in either.");
    else if (loss <= LEFT_OVER * change_delta(row))
        *remark = g_strdup_printf("The runner got dearer, and no pass is at fault: the earlier "
                                  "output costs %s on it too.",
                                  runners);
    else if (!try_suspects(subject, (double[]){row->before, row->after}, loss))
        *remark = g_strdup("The produced code got worse. No experiment lays that to one pass.");
}
