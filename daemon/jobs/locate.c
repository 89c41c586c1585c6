#include "daemon/jobs/locate.h"

#include "daemon/profiles/profiles.h"
#include "probes/process/supervise.h"
#include "schema/each.h"
#include "schema/store/findings.h"
#include "schema/store/profiles.h"

static bool is_kept(const Work *work, const char *hash)
{
    g_autoptr(Build) build = work->executor->find_build(work->executor, hash);
    return build;
}

static const Case *case_of(const Work *work, const Change *series)
{
    FOR_EACH (const Case, item, work->cases)
        if (change_is_of(series, item->pipeline, item->model))
            return item;
    return NULL;
}

static void locate(Work *work, const Finding *finding)
{
    const Change *series = profile_series_of(finding);
    const Case *item = series ? case_of(work, series) : NULL;
    if (!item || store_was_profiled(work->store, finding) || !is_kept(work, finding->good) ||
        !is_kept(work, finding->bad))
        return;
    work_say(work, "Profiling " SHORT_HASH " and " SHORT_HASH ": %s on %s", finding->good,
             finding->bad, item->pipeline, item->model);
    g_autoptr(Repository) repository =
        revision_is_hash(finding->bad) ? repository_new(work->config, NULL) : NULL;
    ProfiledPair pair = {work->config,         work->executor,
                         repository,           finding->good,
                         .head = finding->bad, .is_unpublished = work->job->is_at_desk};
    g_autoptr(GError) problem = NULL;
    g_autoptr(ProfileDifference) profile = profile_pair(&pair, item, series, &problem);
    g_autofree char *cause = problem ? vault_mask(&work->config->vault, problem->message) : NULL;
    if (cause)
        work_say(work, "There is no profile: %s", cause);
    if (!error_is(problem, ERROR_INTERRUPTED) && supervise_may_go_on(NULL))
        store_set_profile(work->store, finding, profile);
}

void locate_slowdowns(Work *work)
{
    if (!work->executor->ask)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (Evidence, evidence, work->known) {
        if (evidence->state != FINDING_OPEN || !evidence->finding ||
            !g_hash_table_add(seen, &evidence->finding))
            continue;
        g_autoptr(Finding) finding = store_finding(work->store, evidence->finding);
        if (finding)
            locate(work, finding);
    }
}
