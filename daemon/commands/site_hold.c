#include "daemon/commands/site_hold.h"

#include "daemon/executors/local.h"

static bool take(SiteHold *hold, const Config *config, GError **error)
{
    hold->repository = repository_new(config, error);
    if (!hold->repository)
        return false;
    hold->worker = lock_wait(config, LOCK_WORKER, error);
    return hold->worker >= 0 && repository_fetch(hold->repository, error);
}

char *site_hold_provide(SiteHold *hold, const Config *config, const char *name, GError **error)
{
    if (!hold->repository && !take(hold, config, error))
        return NULL;
    const Repository *repository = hold->repository;
    g_autofree char *hash =
        name ? repository_obtain(repository, name, error) : repository_tip(repository, error);
    return hash && local_provide(config, repository, hash, error) ? g_steal_pointer(&hash) : NULL;
}

void site_hold_clear(SiteHold *hold)
{
    if (hold->repository)
        lock_release(hold->worker);
    g_clear_pointer(&hold->repository, repository_free);
}
