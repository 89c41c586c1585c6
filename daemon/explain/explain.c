#include "daemon/explain/explain.h"

#include "daemon/profiles/profiles.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/store/jobs.h"
#include "schema/store/profiles.h"

G_GNUC_PRINTF(2, 3) static void say(const Explainer *explainer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *masked = vault_mask(&explainer->config->vault, raw);
    g_autofree char *line = text_one_line(masked);
    g_printerr("%s\n", line);
    store_set_progress(explainer->store, explainer->job->id, line);
}

static bool is_kept(Executor *executor, const char *hash)
{
    g_autoptr(Build) build = executor->find_build(executor, hash);
    return build;
}

static const Case *case_of(const Explainer *explainer, const Change *series)
{
    FOR_EACH (const Case, item, explainer->cases)
        if (change_is_of(series, item->pipeline, item->model))
            return item;
    return NULL;
}

void explain_finding(const Explainer *explainer, const Finding *finding)
{
    Executor *executor = explainer->executor;
    const Change *series = profile_series_of(finding);
    const Case *item = series && executor->ask ? case_of(explainer, series) : NULL;
    if (!item || store_was_profiled(explainer->store, finding) ||
        !is_kept(executor, finding->good) || !is_kept(executor, finding->bad))
        return;
    say(explainer, "Profiling " SHORT_HASH " and " SHORT_HASH ": %s on %s", finding->good,
        finding->bad, item->pipeline, item->model);
    g_autoptr(Repository) repository =
        revision_is_hash(finding->bad) ? repository_new(explainer->config, NULL) : NULL;
    ProfiledPair pair = {explainer->config,    executor,
                         repository,           finding->good,
                         .head = finding->bad, .is_unpublished = explainer->job->is_at_desk};
    g_autoptr(GError) problem = NULL;
    g_autoptr(ProfileDifference) profile = profile_pair(&pair, item, series, &problem);
    if (problem)
        say(explainer, "There is no profile: %s", problem->message);
    if (!error_is(problem, ERROR_INTERRUPTED) && supervise_may_go_on(NULL))
        store_set_profile(explainer->store, finding, profile);
}
