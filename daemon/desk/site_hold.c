#include "daemon/desk/site_hold.h"

#include "daemon/build/home.h"
#include "daemon/executors/local.h"

static bool take(SiteHold *hold, const Config *config, GError **error)
{
    hold->repository = repository_new(config, error);
    if (!hold->repository)
        return false;
    hold->worker = lock_wait(config, LOCK_WORKER, error);
    return hold->worker >= 0 && repository_fetch(hold->repository, error);
}

char *site_hold_obtain(SiteHold *hold, const Config *config, const char *name, GError **error)
{
    if (!hold->repository && !take(hold, config, error))
        return NULL;
    const Repository *repository = hold->repository;
    char *hash =
        name ? repository_obtain(repository, name, error) : repository_tip(repository, error);
    home_guard_against(repository, hash);
    return hash;
}

char *site_hold_provide(SiteHold *hold, const Config *config, const char *name, GError **error)
{
    g_autofree char *hash = site_hold_obtain(hold, config, name, error);
    return hash && local_provide(config, hold->repository, hash, error) ? g_steal_pointer(&hash)
                                                                        : NULL;
}

void site_hold_clear(SiteHold *hold)
{
    if (hold->repository)
        lock_release(hold->worker);
    g_clear_pointer(&hold->repository, repository_free);
}
