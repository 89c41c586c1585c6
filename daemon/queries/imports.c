#include "daemon/queries/answers.h"

#include "daemon/alerts/announce.h"
#include "daemon/imports/intake.h"
#include "schema/each.h"
#include "schema/store/revisions.h"

static bool check_document(const ResultDocument *document, GError **error)
{
    if (!document->revision || !*document->revision || !document->machine)
        return fail(error, ERROR_INPUT, "the results name no %s",
                    document->machine ? "revision" : "machine");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const CaseResult, result, document->cases)
        if (!g_hash_table_add(
                seen, g_strjoin("\n", result->pipeline, result->model, result->counters, NULL)))
            return fail(error, ERROR_INPUT, "revision %s holds %s on %s twice", document->revision,
                        result->pipeline, result->model);
    return true;
}

int order_import(const Project *project, const GPtrArray *documents, GError **error)
{
    FOR_EACH (const ResultDocument, document, documents)
        if (!check_document(document, error))
            return -1;
    g_auto(Intake) intake = intake_new(project->config, project->store);
    g_autoptr(GPtrArray) revisions = intake_look_up_revisions(&intake, documents);
    store_begin(project->store);
    FOR_EACH (const Revision, revision, revisions)
        store_describe_revision(project->store, revision);
    FOR_EACH (const ResultDocument, document, documents)
        intake_add(&intake, document);
    intake_order_runs(&intake);
    intake_judge_failures(&intake);
    intake_judge_costs(&intake);
    if (intake.has_news)
        announce_findings(project->config, project->store);
    return store_commit(project->store, error) ? (int)g_hash_table_size(intake.documents) : -1;
}
