#include "daemon/bisect/builds.h"

#include "probes/process/supervise.h"
#include "schema/store/revisions.h"

static Build *make(Work *work, const char *hash, GError **error)
{
    g_autoptr(GPtrArray) facts = work->history->between(work->history, NULL, hash);
    if (!supervise_may_go_on(error))
        return NULL;
    if (facts->len == 0) {
        Build lost = {.failure =
                          g_strdup("the repository no longer has it; is it a shallow clone?")};
        return g_memdup2(&lost, sizeof lost);
    }
    const Revision *revision = facts->pdata[0];
    store_describe_revision(work->store, revision);
    work_say(work, "Building " SHORT_HASH " %s", hash, revision->subject);
    return work->executor->build(work->executor, hash, error);
}

const Build *work_rebuild(Work *work, const char *hash, GError **error)
{
    Build *build = make(work, hash, error);
    if (!build)
        return NULL;
    g_hash_table_insert(work->builds, g_strdup(hash), build);
    work->has_advanced |= !build->failure;
    store_set_build(work->store, hash, work->executor->recipe, !build->failure);
    return store_check(work->store, error) ? build : NULL;
}

const Build *work_build(Work *work, const char *hash, GError **error)
{
    const Build *known = g_hash_table_lookup(work->builds, hash);
    if (known && known->failure)
        return known;
    g_autoptr(Build) kept = work->executor->find_build(work->executor, hash);
    if (!kept)
        return work_rebuild(work, hash, error);
    if (!known)
        g_hash_table_insert(work->builds, g_strdup(hash),
                            (gpointer)(known = g_steal_pointer(&kept)));
    return known;
}

const char *work_build_failure(const Work *work, const char *hash)
{
    const Build *build = g_hash_table_lookup(work->builds, hash);
    return build ? build->failure : NULL;
}

bool work_build_alike(Work *work, const char *good, const char *bad, GError **error)
{
    const char *ends[] = {good, bad};
    gint64 jobs[2];
    for (int i = 0; i < 2; i++) {
        const Build *build = work_build(work, ends[i], error);
        if (!build)
            return false;
        jobs[i] = build->failure ? work->job->id : build->job;
    }
    for (int i = 0; i < 2 && jobs[0] != jobs[1] && !work->job->is_at_desk; i++)
        if (jobs[i] != work->job->id && !work_rebuild(work, ends[i], error))
            return false;
    return true;
}
