/* Push, pull-request and merge-queue webhooks from GitHub, GitLab and Gitea. */
#include "daemon/http/request.h"

#include "daemon/git/branches.h"
#include "daemon/queue/queue.h"
#include "schema/revision.h"
#include "schema/store/jobs.h"

static const char *first_header(const Request *request, const char *const *names)
{
    for (; *names; names++)
        if (request_header(request, *names))
            return request_header(request, *names);
    return NULL;
}

static bool is_signed(const Request *request)
{
    g_autofree char *secret = secret_read(&request->project.config->api.hook_secret);
    if (!secret)
        return false;
    g_autofree char *digest =
        g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret),
                                (const guchar *)request->body->str, request->body->len);
    g_autofree char *prefixed = g_strconcat("sha256=", digest, NULL);
    return secret_matches(prefixed, request_header(request, "X-Hub-Signature-256")) ||
           secret_matches(digest, request_header(request, "X-Gitea-Signature")) ||
           secret_matches(secret, request_header(request, "X-Gitlab-Token"));
}

typedef enum {
    EVENT_OTHER,
    EVENT_PUSH,
    EVENT_PULL,
    EVENT_MERGE_GROUP,
} EventKind;

typedef struct {
    EventKind kind;
    const char *ref; /* of a push */
    Pull pull;       /* a merge group has no number, and its base is a hash */
} Event;

static bool read_merge_group(const json_t *json, Pull *pull)
{
    const json_t *group = json_object_get(json, "merge_group");
    *pull = (Pull){.head = json_get_text(group, "head_sha"),
                   .base = json_get_text(group, "base_sha"),
                   .is_open = g_strcmp0(json_get_text(json, "action"), "destroyed") != 0};
    return pull->head && pull->base && revision_is_hash(pull->head) && revision_is_hash(pull->base);
}

static Event read_event(const Request *request, const json_t *json)
{
    const char *name = first_header(
        request, (const char *[]){"X-Gitea-Event", "X-GitHub-Event", "X-Gitlab-Event", NULL});
    const char *member = g_strcmp0(name, "Merge Request Hook") == 0 ? "object_attributes"
                         : g_strcmp0(name, "pull_request") == 0     ? "pull_request"
                                                                    : NULL;
    Event event = {.ref = json_get_text(json, "ref")};
    if (g_strcmp0(name, "push") == 0 || g_strcmp0(name, "Push Hook") == 0)
        event.kind = EVENT_PUSH;
    else if (member && forge_read_pull(json_object_get(json, member), &event.pull))
        event.kind = EVENT_PULL;
    else if (g_strcmp0(name, "merge_group") == 0 && read_merge_group(json, &event.pull))
        event.kind = EVENT_MERGE_GROUP;
    return event;
}

/* Fails with ERROR_INPUT for an event that calls for nothing. */
static bool is_wanted(const Config *config, const Event *event, GError **error)
{
    const Pull *pull = &event->pull;
    if (event->kind == EVENT_OTHER)
        return fail(error, ERROR_INPUT, "neither a push, a pull request nor a merge group");
    if (event->kind == EVENT_PUSH) {
        if (g_strcmp0(event->ref, config->ref) != 0)
            return fail(error, ERROR_INPUT, "not the watched branch");
        return config->on_push.is_on || fail(error, ERROR_INPUT, "`on_push` is off");
    }
    if (!config_allows_pulls(config, error))
        return false;
    if (!pull->is_open)
        return event->kind == EVENT_MERGE_GROUP ||
               fail(error, ERROR_INPUT, "the pull request is closed");
    g_auto(Branches) branches = {0};
    if (!pull->is_from_fork && !branches_list(&branches, config, error))
        return false;
    return (!pull->is_from_fork && branches_hold(&branches, pull->head)) ||
           fail(error, ERROR_INPUT,
                "code from a fork, or on no branch, runs only when someone with the token asks");
}

/* Yields the job, or 0. */
static gint64 act(const Config *config, Store *store, const Event *event)
{
    const Pull *pull = &event->pull;
    if (event->kind == EVENT_PUSH)
        return queue_add_push(config, store);
    if (event->kind == EVENT_PULL)
        return queue_add_pull(config, store, pull, false);
    if (pull->is_open)
        return queue_add_merge_group(config, store, pull->base, pull->head);
    queue_drop_merge_group(config, store, pull->head);
    return 0;
}

static json_t *answer(gint64 job, const char *ignored)
{
    return json_pack("{so so}", "job", job ? json_integer(job) : json_null(), "ignored",
                     json_text(ignored));
}

json_t *handle_hook(Request *request, GError **error)
{
    if (!is_signed(request))
        return request_refuse(
            request, MHD_HTTP_UNAUTHORIZED, error,
            "the hook is not signed with the secret that `api.hook_secret` names");
    g_autoptr(json_t) json = request_json(request, error);
    if (!json)
        return NULL;
    const Config *config = request->project.config;
    Event event = read_event(request, json);
    g_autoptr(GError) reason = NULL;
    if (!is_wanted(config, &event, &reason)) {
        if (error_is(reason, ERROR_INPUT))
            return answer(0, reason->message);
        g_propagate_error(error, g_steal_pointer(&reason));
        return NULL;
    }
    const char *delivery =
        first_header(request, (const char *[]){"X-Gitea-Delivery", "X-GitHub-Delivery",
                                               "Idempotency-Key", NULL});
    Store *store = request->project.store;
    store_begin(store);
    bool is_new = !delivery || store_add_hook_delivery(store, delivery);
    gint64 job = is_new ? act(config, store, &event) : 0;
    return store_commit(store, error) ? answer(job, is_new ? NULL : "delivered before") : NULL;
}
