#include "daemon/alerts/outbox.h"

#include "daemon/alerts/announce.h"
#include "daemon/alerts/forge.h"
#include "daemon/build/locks.h"
#include "reports/render/json.h"
#include "reports/render/markdown.h"
#include "schema/base/each.h"
#include "schema/store/alerts.h"

enum {
    FIRST_WAIT = 2,
    FIRST_WAIT_WHEN_LIMITED = 60,
    LONGEST_WAIT = 15 * 60,
    GIVE_UP_AFTER = 3 * 86400,
    /* A forge's 500 for a commit that it does not know would hold up all later alerts. */
    UNKNOWN_COMMIT_ATTEMPTS = 8,
    /* Half an hour, in which a token that has run out may be renewed. */
    UNAUTHORIZED_ATTEMPTS = 11,
    /* A forge may still be writing our comment when we are back from a kill. */
    FORGE_WRITE_SECONDS = 10,
    SLACK_PAUSE = 1,
};

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static char *slack_body(const Config *config, const json_t *payload)
{
    g_autoptr(Report) report = report_from_alert(payload);
    g_autofree char *heading = g_strconcat(
        "passwatch: ", json_get_text(payload, report->findings->len ? "event" : "text"), NULL);
    g_autofree char *text = markdown_for_slack(heading, report, config->api.url);
    g_autoptr(json_t) message = json_pack("{ss}", "text", text);
    return json_to_text(message);
}

static char *webhook_body(const Target *target, const Alert *alert, Client *client)
{
    json_object_set_new(alert->payload, "delivery", json_string(alert->delivery));
    char *body = json_to_text(alert->payload);
    client_add_header(client, "X-Passwatch-Delivery", alert->delivery);
    client_add_header(client, "X-Passwatch-Event", json_get_text(alert->payload, "event"));
    g_autofree char *key = secret_read(&target->secret);
    if (key) {
        g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key,
                                                            strlen(key), body, -1);
        g_autofree char *signature = g_strconcat("sha256=", digest, NULL);
        client_add_header(client, "X-Passwatch-Signature-256", signature);
    }
    return body;
}

/* `marker` is NULL for a test. */
static bool send_alert(const Config *config, const Target *target, const Alert *alert,
                       const char *marker, Client *client, GError **error)
{
    if (!target_is_usable(target, error))
        return false;
    if (target->forge) {
        *client = forge_client(target);
        return marker ? forge_deliver(config, target, client, marker, alert->payload, error)
                      : forge_try(target, client, error);
    }
    bool is_slack = g_str_equal(target->type, "slack");
    *client = client_new(is_slack ? SLACK_PAUSE : 0);
    g_autofree char *body =
        is_slack ? slack_body(config, alert->payload) : webhook_body(target, alert, client);
    g_autofree char *url = secret_read(&target->url);
    g_autoptr(json_t) reply = client_request(client, "POST", url, body, error);
    return reply;
}

/* When to try again; 0 to give up. */
static gint64 next_attempt(const Target *target, const Alert *alert, const Client *client,
                           const GError *problem)
{
    bool is_unknown_commit = target->forge && target->forge->fails_unknown_commits &&
                             client->status == 500 &&
                             alert->attempts + 1 >= UNKNOWN_COMMIT_ATTEMPTS;
    if (g_error_matches(problem, DELIVERY_ERROR, DELIVERY_PERMANENT) || is_unknown_commit ||
        (client->status == 401 && alert->attempts + 1 >= UNAUTHORIZED_ATTEMPTS) ||
        (alert->attempts > 0 && now() - alert->created > GIVE_UP_AFTER))
        return 0;
    if (client->retry_at)
        return client->retry_at;
    bool is_limited = g_error_matches(problem, DELIVERY_ERROR, DELIVERY_LIMITED);
    gint64 wait = (gint64)(is_limited ? FIRST_WAIT_WHEN_LIMITED : FIRST_WAIT)
                  << MIN(alert->attempts, 16);
    return now() + MIN(wait, LONGEST_WAIT);
}

static void attempt(const Config *config, Store *store, const Alert *alert, const char *marker)
{
    const Target *target = config_target(config, alert->target);
    bool is_verdict = json_object_get(alert->payload, "commit");
    if (!target || (target->forge != NULL) != is_verdict) {
        store_move_alert(store, alert->id, ALERT_ABANDONED, 0,
                         "the target is no longer in the config");
        return;
    }
    /* This write also keeps a store that takes none from having an alert sent over and over. */
    store_postpone_alert(store, alert->id, now() + (is_verdict ? FORGE_WRITE_SECONDS : 1));
    g_auto(Client) client = {0};
    g_autoptr(GError) problem = NULL;
    if (store_has_failed(store))
        return;
    if (send_alert(config, target, alert, marker, &client, &problem)) {
        store_move_alert(store, alert->id, ALERT_DELIVERED, 0, NULL);
        return;
    }
    g_autofree char *cause = vault_mask(&config->vault, problem->message);
    gint64 due = next_attempt(target, alert, &client, problem);
    store_move_alert(store, alert->id, due ? ALERT_WAITING : ALERT_ABANDONED, due, cause);
    fprintf(stderr, "Alert %" G_GINT64_FORMAT " to %s %s: %s\n", alert->id, alert->target,
            due ? "failed, and stays in the outbox" : "is given up", cause);
}

/* A time further ahead than any wait was set before the clock jumped back. */
static bool is_due(const Alert *alert)
{
    return alert->due <= now() || alert->due > now() + GIVE_UP_AFTER;
}

bool outbox_has_due(Store *store)
{
    g_autoptr(GPtrArray) alerts = store_next_alerts(store);
    FOR_EACH (const Alert, alert, alerts)
        if (is_due(alert))
            return true;
    return false;
}

bool outbox_deliver(const Config *config, GError **error)
{
    g_auto(Lock) lock = lock_try(config, LOCK_OUTBOX, NULL);
    g_autoptr(Store) store = lock >= 0 ? config_open_store(config, error) : NULL;
    if (!store)
        return lock < 0;
    g_autofree char *installation = store_setting(store, "installation");
    g_autofree char *marker = g_strconcat("<!-- passwatch ", installation, " -->", NULL);
    g_autoptr(GPtrArray) alerts = store_next_alerts(store);
    FOR_EACH (const Alert, alert, alerts)
        if (is_due(alert))
            attempt(config, store, alert, marker);
    return store_check(store, error);
}

bool outbox_try_target(const Config *config, const Target *target, GError **error)
{
    g_autofree char *delivery = g_uuid_string_random();
    g_autoptr(json_t) payload = announce_event(config, "test", "This is a test alert", NULL, NULL);
    g_auto(Client) client = {0};
    return send_alert(config, target, &(Alert){.delivery = delivery, .payload = payload}, NULL,
                      &client, error);
}
