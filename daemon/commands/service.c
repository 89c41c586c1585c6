/* The commands that look after a daemon: status, trigger, cancel and alerts. */
#include "daemon/commands/command.h"

#include "daemon/alerts/outbox.h"
#include "daemon/build/locks.h"
#include "daemon/orders/orders.h"
#include "daemon/queue/queue.h"
#include "reports/render/table.h"
#include "reports/render/terminal.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/store/alerts.h"

enum {
    LONGEST_CELL = 100
};

/* A column for each of the `keys` of a list's objects; a.b reaches into a member. */
static void print_list(const json_t *list, const char *headings, const char *keys)
{
    g_autoptr(Table) table = table_new(headings);
    g_auto(GStrv) paths = g_strsplit(keys, "|", -1);
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        for (char **path = paths; *path; path++) {
            g_auto(GStrv) steps = g_strsplit(*path, ".", -1);
            const json_t *value = item;
            for (char **step = steps; *step; step++)
                value = json_object_get(value, *step);
            g_autofree char *number = json_is_number(value) ? json_to_text(value) : NULL;
            const char *text = number ? number : json_string_value(value);
            table_take(table, TONE_PLAIN, text ? text_shorten(text, LONGEST_CELL) : NULL);
        }
    }
    if (json_array_size(list) > 0) {
        putchar('\n');
        table_print(table, stdout, 0);
    }
}

ExitStatus command_status(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    g_autoptr(json_t) status =
        command_open(call, NULL, &project, error) ? answer_status(&project, error) : NULL;
    if (status && call->json)
        command_print_json(json_incref(status));
    if (!status || call->json)
        return EXIT_CLEAN;
    printf("The daemon is %s. Open findings: %" JSON_INTEGER_FORMAT ". Jobs in the queue: %zu.\n",
           json_is_true(json_object_get(status, "daemon")) ? "running" : "not running",
           json_integer_value(json_object_get(status, "open_findings")),
           json_array_size(json_object_get(status, "queue")));
    print_list(json_object_get(status, "queue"), ">job|state|kind|source|schedule|>pull|progress",
               "id|state|kind|source|schedule|pull|progress");
    print_list(json_object_get(status, "schedules"),
               "schedule|cron|time zone|next slot|>last job|state|error",
               "name|cron|timezone|next|last.id|last.state|last.error");
    print_list(json_object_get(status, "undelivered_alerts"),
               ">alert|target|state|>attempts|next attempt|error",
               "id|target|state|attempts|due|error");
    if (json_get_text(status, "poll_error"))
        puts("\nPolling fails:");
    terminal_quote(stdout, json_get_text(status, "poll_error"));
    return EXIT_CLEAN;
}

ExitStatus command_trigger(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    if (!command_open(call, NULL, &project, error))
        return EXIT_BAD_INPUT;
    const Schedule *schedule = config_schedule(project.config, call->operands[0]);
    if (!schedule) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "there is no schedule \"%s\"",
                    call->operands[0]);
        return EXIT_BAD_INPUT;
    }
    store_begin(project.store);
    gint64 id = queue_add_schedule(project.store, schedule);
    if (!store_commit(project.store, error))
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(json_pack("{sI}", "job", (json_int_t)id));
    else
        printf("Job %" G_GINT64_FORMAT " is queued%s.\n", id,
               lock_is_held(project.config, LOCK_DAEMON) ? ""
                                                         : ", and waits for `passwatch serve`");
    return EXIT_CLEAN;
}

ExitStatus command_cancel(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    gint64 id;
    if (!command_open(call, NULL, &project, error) || !command_id(call, &id, error) ||
        !order_cancel(&project, id, error))
        return EXIT_BAD_INPUT;
    if (call->json)
        command_print_json(json_pack("{sI}", "job", (json_int_t)id));
    else
        printf("Job %" G_GINT64_FORMAT " is cancelled.\n", id);
    return EXIT_CLEAN;
}

static ExitStatus try_targets(const Invocation *call, const Config *config)
{
    ExitStatus status = EXIT_CLEAN;
    g_autoptr(json_t) results = json_array();
    FOR_EACH (const Target, target, config->targets) {
        g_autoptr(GError) problem = NULL;
        bool works = outbox_try_target(config, target, &problem);
        g_autofree char *outcome =
            works ? g_strdup(target->forge ? "the token reads the project" : "delivered")
                  : vault_mask(&config->vault, problem->message);
        json_array_append_new(results, json_pack("{ss sb so}", "target", target->name, "ok", works,
                                                 "outcome", json_text(outcome)));
        status = works ? status : EXIT_INFRASTRUCTURE;
    }
    if (call->json)
        command_print_json(json_pack("{sO}", "targets", results));
    else
        print_list(results, "target|outcome", "target|outcome");
    return status;
}

static ExitStatus retry(const Invocation *call, const Project *project, GError **error)
{
    store_retry_alerts(project->store);
    while (outbox_has_due(project->store) && !lock_is_held(project->config, LOCK_DAEMON))
        if (!outbox_deliver(project->config, error))
            return EXIT_INFRASTRUCTURE;
    gint64 left = store_count_alerts(project->store, ALERT_WAITING) +
                  store_count_alerts(project->store, ALERT_ABANDONED);
    if (!store_check(project->store, error))
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(json_pack("{sI}", "undelivered", (json_int_t)left));
    else
        printf("Undelivered alerts: %" G_GINT64_FORMAT ".\n", left);
    return left == 0 || lock_is_held(project->config, LOCK_DAEMON) ? EXIT_CLEAN
                                                                   : EXIT_INFRASTRUCTURE;
}

ExitStatus command_alerts(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    if (!command_open(call, NULL, &project, error))
        return EXIT_BAD_INPUT;
    signal(SIGPIPE, SIG_IGN);
    if (project.config->targets->len == 0)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s has no `alerts`",
                    project.config->path);
    else if (g_str_equal(call->operands[0], "test"))
        return try_targets(call, project.config);
    else if (g_str_equal(call->operands[0], "retry"))
        return retry(call, &project, error);
    else
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "usage: passwatch alerts test | retry");
    return EXIT_BAD_INPUT;
}
