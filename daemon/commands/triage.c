/* The commands that say what is normal: accept, reopen and baseline. */
#include "daemon/commands/command.h"

#include "daemon/engine/engine.h"
#include "daemon/orders/orders.h"
#include "reports/render/json.h"
#include "reports/render/table.h"
#include "schema/base/each.h"
#include "schema/store/revisions.h"

static ExitStatus triage(const Invocation *call, const Project *project, const char *reason,
                         GError **error)
{
    gint64 id;
    g_autoptr(Finding) finding =
        command_id(call, &id, error) ? order_triage(project, id, reason, error) : NULL;
    if (finding && call->json)
        command_print_json(finding_to_json(finding));
    else if (finding)
        printf("Finding %" G_GINT64_FORMAT " is %s.\n", id, FINDING_STATES[finding->state]);
    return EXIT_CLEAN;
}

ExitStatus command_accept(Invocation *call, GError **error)
{
    g_autofree char *reason = NULL;
    const GOptionEntry options[] = {
        OPTION_TEXT("reason", &reason, "Why it is worth its cost", "TEXT"), G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error) ||
        (!reason && !call->operands[1] &&
         !fail(error, ERROR_INPUT, "say why: passwatch accept ID \"REASON\"")))
        return EXIT_BAD_INPUT;
    return triage(call, &project, reason ? reason : call->operands[1], error);
}

ExitStatus command_reopen(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    return command_open(call, NULL, &project, error) ? triage(call, &project, NULL, error)
                                                     : EXIT_BAD_INPUT;
}

/* Running the revision measures it and judges the history between it and its neighbour. */
static bool pin(const Project *project, const char *name, char *revision, GError **error)
{
    g_autoptr(Job) job =
        engine_run(project->config, &(Job){.source = SOURCE_COMMAND, .head = revision}, error);
    if (!job)
        return false;
    if (job->state != JOB_DONE)
        return fail(error, job->input_is_bad ? ERROR_INPUT : ERROR_INFRASTRUCTURE, "%s",
                    job->error ? job->error : "the job was cancelled");
    if (!store_revision_is_placed(project->store, job->head))
        return store_check(project->store, error) &&
               fail(
                   error, ERROR_INPUT,
                   "%s cannot be a baseline: it has to build, and be a first parent of the branch; "
                   "for a release branch, pin the commit that it started from",
                   revision);
    store_pin(project->store, name, job->head);
    return store_check(project->store, error);
}

static void print_pins(const Invocation *call, const GPtrArray *pins)
{
    g_autoptr(Table) table = table_new("baseline|revision");
    g_autoptr(json_t) list = json_array();
    FOR_EACH (const Pin, item, pins) {
        table_add(table, TONE_PLAIN, item->name);
        table_add(table, TONE_PLAIN, item->hash);
        json_array_append_new(
            list, json_pack("{so ss}", "name", json_text(item->name), "revision", item->hash));
    }
    if (call->json)
        command_print_json(json_pack("{sO}", "baselines", list));
    else if (pins->len == 0)
        puts("Nothing is pinned, so drift is measured from each case's first revision.");
    else
        table_print(table, stdout, 0);
}

ExitStatus command_baseline(Invocation *call, GError **error)
{
    g_auto(Project) project = {0};
    if (!command_open(call, NULL, &project, error))
        return EXIT_BAD_INPUT;
    char **words = call->operands;
    guint count = g_strv_length(words);
    bool is_done = true;
    if (count >= 2 && g_str_equal(words[0], "pin"))
        is_done = pin(&project, words[1], words[count - 1], error);
    else if (count == 2 && g_str_equal(words[0], "unpin"))
        is_done = store_unpin(project.store, words[1]) ||
                  fail(error, ERROR_INPUT, "%s is not pinned", words[1]);
    else if (count > 1 || (count == 1 && !g_str_equal(words[0], "list")))
        is_done = fail(error, ERROR_INPUT, "usage: passwatch baseline %s", call->command->operands);
    g_autoptr(GPtrArray) pins = store_pins(project.store);
    if (is_done && store_check(project.store, error))
        print_pins(call, pins);
    return EXIT_CLEAN;
}
