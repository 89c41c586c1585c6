#include "daemon/engine/poll.h"

#include "daemon/build/repository.h"
#include "daemon/queue/queue.h"
#include "schema/each.h"
#include "schema/store/jobs.h"

static bool poll_branch(const Config *config, Store *store, GError **error)
{
    g_autoptr(Repository) repository = repository_new(config, error);
    g_autofree char *tip = repository ? repository_peek(repository, error) : NULL;
    if (!tip)
        return false;
    store_begin(store);
    g_autoptr(Job) last = store_last_job_of_source(store, SOURCE_PUSH);
    bool is_aimed = last && last->head;
    if (!last || (is_aimed && !g_str_equal(last->head, tip)) || queue_may_retry(config, last))
        queue_add_push(config, store);
    return store_commit(store, error);
}

static bool poll_pulls(const Config *config, Store *store, const Target *target, GError **error)
{
    if (!target_is_usable(target, error))
        return false;
    g_auto(Client) client = forge_client(target);
    g_autoptr(json_t) pulls = forge_open_pulls(target, &client, error);
    if (!pulls) {
        g_prefix_error(error, "cannot list the pull requests of %s: ", target->name);
        return false;
    }
    store_begin(store);
    size_t i;
    json_t *json;
    json_array_foreach (pulls, i, json) {
        Pull pull;
        if (forge_read_pull(json, &pull) && !pull.is_from_fork)
            queue_add_pull(config, store, &pull, false);
    }
    return store_commit(store, error);
}

bool poll_sources(const Config *config, GError **error)
{
    g_autoptr(Store) store = config_open_store(config, error);
    if (!store)
        return false;
    g_autoptr(GError) problem = NULL;
    if (config->on_push.is_on)
        poll_branch(config, store, &problem);
    FOR_EACH (const Target, target, config->targets)
        if (config->on_pull_request.is_on && target_is_forge(target))
            poll_pulls(config, store, target, problem ? NULL : &problem);
    g_autofree char *cause = problem ? vault_mask(&config->vault, problem->message) : NULL;
    store_check(store, NULL);
    store_set_setting(store, "poll error", cause);
    return store_check(store, error) && (!cause || fail(error, ERROR_INFRASTRUCTURE, "%s", cause));
}
