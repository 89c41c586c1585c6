/* Push and pull-request webhooks from GitHub, GitLab and Gitea. */
#include "daemon/http/request.h"

#include "daemon/queue/queue.h"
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
    const char *secret = request->project.config->api.hook_secret.value;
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

/* Queues the job that the event calls for, or says why there is none. */
static const char *act(const Request *request, const json_t *event, gint64 *job)
{
    const Config *config = request->project.config;
    const char *name = first_header(
        request, (const char *[]){"X-Gitea-Event", "X-GitHub-Event", "X-Gitlab-Event", NULL});
    if (g_strcmp0(name, "push") == 0 || g_strcmp0(name, "Push Hook") == 0) {
        g_autofree char *watched = g_strconcat("refs/heads/", config->branch, NULL);
        if (g_strcmp0(json_get_text(event, "ref"), watched) != 0)
            return "not the watched branch";
        if (!config->on_push.is_on)
            return "`on_push` is off";
        *job = queue_add_push(config, request->project.store);
        return NULL;
    }
    bool is_gitlab = g_strcmp0(name, "Merge Request Hook") == 0;
    Pull pull;
    if ((!is_gitlab && g_strcmp0(name, "pull_request") != 0) ||
        !forge_read_pull(json_object_get(event, is_gitlab ? "object_attributes" : "pull_request"),
                         &pull))
        return "neither a push nor a pull request";
    if (!config->on_pull_request.is_on)
        return "`on_pull_request` is off";
    if (!pull.is_open)
        return "the pull request is closed";
    if (pull.is_from_fork)
        return "code from a fork runs only when someone with the token asks for it";
    *job = queue_add_pull(config, request->project.store, &pull, false);
    return NULL;
}

json_t *handle_hook(Request *request, GError **error)
{
    if (!is_signed(request))
        return request_refuse(
            request, MHD_HTTP_UNAUTHORIZED, error,
            "the hook is not signed with the secret that `api.hook_secret` names");
    g_autoptr(json_t) event = request_json(request, error);
    if (!event)
        return NULL;
    const char *delivery =
        first_header(request, (const char *[]){"X-Gitea-Delivery", "X-GitHub-Delivery",
                                               "Idempotency-Key", NULL});
    Store *store = request->project.store;
    gint64 job = 0;
    store_begin(store);
    const char *ignored = delivery && !store_add_hook_delivery(store, delivery)
                              ? "delivered before"
                              : act(request, event, &job);
    if (!store_commit(store, error))
        return NULL;
    return json_pack("{so so}", "job", job ? json_integer(job) : json_null(), "ignored",
                     json_text(ignored));
}
