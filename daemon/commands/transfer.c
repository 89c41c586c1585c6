/* `passwatch import` and `passwatch export`. */
#include "daemon/commands/command.h"

#include "daemon/orders/orders.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/formats/export.h"
#include "schema/formats/import.h"
#include "schema/store/revisions.h"

/* The options name what the file does not, and win over what it does. */
static bool label(const Project *project, const GPtrArray *documents, const char *revision,
                  const char *machine, GError **error)
{
    if (revision && documents->len > 1)
        return fail(error, ERROR_INPUT,
                    "it holds several runs, so --revision cannot name them all");
    g_autofree char *hash = revision ? answer_revision(project, revision, NULL) : NULL;
    FOR_EACH (ResultDocument, document, documents) {
        if (revision) {
            g_free(document->revision);
            document->revision = g_strdup(hash ? hash : revision);
        }
        if (machine || !document->machine) {
            g_free(document->machine);
            document->machine = g_strdup(machine ? machine : IMPORTED);
        }
        if (!document->revision)
            return fail(error, ERROR_INPUT, "it names no revision; give one with --revision");
    }
    return true;
}

static void print_import(const Invocation *call, const Project *project, guint runs, int added,
                         const Verdict *verdict)
{
    if (call->json) {
        json_t *answer = json_pack("{si si}", "runs", runs, "new", added);
        json_object_update_new(answer, verdict_to_json(verdict));
        command_print_json(answer);
        return;
    }
    printf("Runs in the file: %u. New: %d. Open findings: %" G_GINT64_FORMAT ".\n", runs, added,
           store_count_open_findings(project->store));
    g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Uncompared, item, verdict->uncompared) {
        if (g_str_equal(item->reason, NO_EARLIER_RESULT) || !g_hash_table_add(said, item->reason))
            continue;
        g_autofree char *raw = g_strdup_printf("Not compared, such as %s on %s: %s.",
                                               item->pipeline, item->model, item->reason);
        g_autofree char *line = text_one_line(raw);
        puts(line);
    }
}

ExitStatus command_import(Invocation *call, GError **error)
{
    g_autofree char *revision = NULL;
    g_autofree char *machine = NULL;
    g_auto(Directions) directions = {0};
    const GOptionEntry options[] = {
        OPTIONS_DIRECTIONS(&directions),
        OPTION_TEXT("revision", &revision, "The revision that was measured", "REV"),
        OPTION_TEXT("machine", &machine, "The machine that measured it", "NAME"),
        G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    g_autoptr(GPtrArray) documents =
        command_open(call, options, &project, error) ? import_read(call->operands[0], error) : NULL;
    if (!documents)
        return EXIT_BAD_INPUT;
    FOR_EACH (const ResultDocument, document, documents)
        FOR_EACH (CaseResult, result, document->cases)
            directions_apply(&directions, result);
    command_tell_directions(&directions);
    g_autoptr(Verdict) verdict = verdict_new();
    int added = label(&project, documents, revision, machine, error)
                    ? order_import(&project, documents, verdict, error)
                    : -1;
    if (added < 0)
        g_prefix_error(error, "%s: ", call->operands[0]);
    else
        print_import(call, &project, documents->len, added, verdict);
    return EXIT_CLEAN;
}

/* A revision at a time, so that memory does not grow with the history. */
static void export_all(const Project *project, const SeriesFilter *filter, bool as_json)
{
    g_autoptr(GPtrArray) revisions = store_measured_revisions(project->store);
    g_autoptr(GString) text = g_string_new("\n");
    if (as_json)
        putchar('[');
    else
        export_csv_header(stdout);
    FOR_EACH (const char, hash, revisions) {
        g_autoptr(GPtrArray) documents = store_documents(project->store, hash, filter, WHOLE_LIST);
        FOR_EACH (const ResultDocument, document, documents) {
            if (!as_json) {
                export_csv(stdout, document);
                continue;
            }
            result_document_write(text, document);
            fputs(text->str, stdout);
            g_string_assign(text, ",\n");
        }
    }
    if (as_json)
        puts("\n]");
}

ExitStatus command_export(Invocation *call, GError **error)
{
    g_autofree char *pipeline = NULL;
    g_autofree char *model = NULL;
    const GOptionEntry options[] = {
        OPTION_TEXT("pipeline", &pipeline, "Only this pipeline", "NAME"),
        OPTION_TEXT("model", &model, "Only this model", "PATH"), G_OPTION_ENTRY_NULL};
    g_auto(Project) project = {0};
    if (!command_open(call, options, &project, error))
        return EXIT_BAD_INPUT;
    export_all(&project, &(SeriesFilter){.pipeline = pipeline, .model = model}, call->json);
    return store_check(project.store, error) ? EXIT_CLEAN : EXIT_INFRASTRUCTURE;
}
