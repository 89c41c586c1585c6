#include "daemon/engine/poll.h"

#include "daemon/git/branches.h"
#include "daemon/queue/queue.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"

/* GitHub keeps each group of its merge queue on a branch that is named after the group's base. */
#define MERGE_GROUP_BRANCH "^gh-readonly-queue/.+/pr-\\d+-[0-9a-f]{40,64}$"

#define POLLED_TIP "polled tip"

enum {
    WAIT_WHEN_LIMITED = 60 /* GitHub's advice for a limit that names no time */
};

static bool poll_branch(const Config *config, Store *store, GError **error)
{
    g_autoptr(Repository) repository = repository_new(config, error);
    g_autofree char *tip = repository ? repository_peek(repository, error) : NULL;
    if (!tip)
        return false;
    store_begin(store);
    g_autoptr(Job) last = store_last_job_of_source(store, SOURCE_PUSH);
    g_autofree char *polled = store_setting(store, POLLED_TIP);
    /* A job learns its head when it starts, which it may never do. */
    const char *taken = last && last->head ? last->head : polled;
    if (!last || g_strcmp0(taken, tip) != 0 || queue_may_retry(config, last)) {
        queue_add_push(config, store);
        store_set_setting(store, POLLED_TIP, tip);
    }
    return store_commit(store, error);
}

/* One page of the project's own pull requests. A forge that confirms the `known` one by its ETag
 * does not count that against the rate limit. */
static json_t *fetch_page(const Target *target, Client *client, int number, json_t *known,
                          GError **error)
{
    client->known_etag = json_get_text(known, "etag");
    g_autoptr(json_t) listed = forge_open_pulls(target, client, number, error);
    if (!listed || (known && client->status == HTTP_NOT_MODIFIED))
        return listed ? json_incref(known) : NULL;
    json_t *pulls = json_array();
    size_t i;
    json_t *json;
    json_array_foreach (listed, i, json) {
        Pull pull;
        if (forge_read_pull(json, &pull) && !pull.is_from_fork)
            json_array_append_new(pulls, json_pack("[iss]", pull.number, pull.head, pull.base));
    }
    return json_pack("{so sb so}", "etag", json_text(client->etag), "has_next",
                     client->has_next_page, "pulls", pulls);
}

static json_t *fetch_pages(const Target *target, Client *client, const json_t *known,
                           GError **error)
{
    g_autoptr(json_t) pages = json_array();
    for (int i = 0; i < MOST_PAGES; i++) {
        json_t *page = fetch_page(target, client, i + 1, json_array_get(known, i), error);
        if (!page)
            return NULL;
        json_array_append_new(pages, page);
        if (!json_is_true(json_object_get(page, "has_next")))
            break;
    }
    return g_steal_pointer(&pages);
}

/* The store remembers the pages, and until when the forge wants to be left alone. */
static json_t *list_pulls(Store *store, const Target *target, GError **error)
{
    gint64 now = g_get_real_time() / G_USEC_PER_SEC;
    gint64 wait = store_moment(store, "poll not before", target->name) - now;
    if (wait > 0 && wait <= LONGEST_RETRY_AFTER + 1) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "it has asked us to wait");
        return NULL;
    }
    g_autofree char *key = g_strconcat("open pulls ", target->name, NULL);
    g_autofree char *remembered = store_setting(store, key);
    g_autoptr(json_t) known = remembered ? json_loads(remembered, 0, NULL) : NULL;
    g_auto(Client) client = forge_client(target);
    json_t *pages = fetch_pages(target, &client, known, error);
    g_autofree char *text = pages && !json_equal(pages, known) ? json_to_text(pages) : NULL;
    if (text)
        store_set_setting(store, key, text);
    if (client.retry_at || g_error_matches(*error, DELIVERY_ERROR, DELIVERY_LIMITED))
        store_set_moment(store, "poll not before", target->name,
                         client.retry_at ? client.retry_at : now + WAIT_WHEN_LIMITED);
    return pages;
}

static void queue_trusted(const Config *config, Store *store, const Branches *branches,
                          const json_t *pulls)
{
    size_t i;
    json_t *json;
    json_array_foreach (pulls, i, json) {
        Pull pull = {0};
        if (json_unpack(json, "[iss]", &pull.number, &pull.head, &pull.base) != 0 ||
            !branches_hold(branches, pull.head))
            continue;
        store_begin(store);
        queue_add_pull(config, store, &pull, false);
        store_end(store);
    }
}

static void queue_merge_groups(const Config *config, Store *store, const Branches *branches)
{
    GHashTableIter each;
    gpointer branch;
    gpointer tip;
    for (g_hash_table_iter_init(&each, branches->tips);
         g_hash_table_iter_next(&each, &branch, &tip);) {
        if (!g_regex_match_simple(MERGE_GROUP_BRANCH, branch, G_REGEX_RAW, 0))
            continue;
        store_begin(store);
        queue_add_merge_group(config, store, strrchr(branch, '-') + 1, tip);
        store_end(store);
    }
}

/* The branches are listed after the pull requests, so that they hold every head that they should.
 */
static bool poll_forge(const Config *config, Store *store, const Target *target, GError **error)
{
    if (!config_allows_pulls(config, error) || !target_is_usable(target, error))
        return false;
    g_autoptr(json_t) pages = list_pulls(store, target, error);
    if (!pages) {
        g_prefix_error(error, "cannot list the pull requests of %s: ", target->name);
        return false;
    }
    g_auto(Branches) branches = {0};
    if (!branches_list(&branches, config, error))
        return false;
    size_t i;
    json_t *page;
    json_array_foreach (pages, i, page)
        queue_trusted(config, store, &branches, json_object_get(page, "pulls"));
    queue_merge_groups(config, store, &branches);
    return store_check(store, error);
}

bool poll_sources(const Config *config, GError **error)
{
    g_autoptr(Store) store = config_open_store(config, error);
    if (!store)
        return false;
    g_autoptr(GError) problem = NULL;
    if (config->on_push.is_on)
        poll_branch(config, store, &problem);
    FOR_EACH (const Target, target, config->targets) {
        g_autoptr(GError) own = NULL;
        if (config->on_pull_request.is_on && target->forge &&
            !poll_forge(config, store, target, &own) && !problem)
            problem = g_steal_pointer(&own);
    }
    g_autofree char *cause = problem ? vault_mask(&config->vault, problem->message) : NULL;
    store_check(store, NULL);
    store_set_setting(store, "poll error", cause);
    return store_check(store, error) && (!cause || fail(error, ERROR_INFRASTRUCTURE, "%s", cause));
}
