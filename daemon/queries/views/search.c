/* The search box. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/data.h"
#include "schema/base/each.h"

enum {
    MOST_RESULTS = 25
};

static GPtrArray *find_finding(Store *store, const char *text)
{
    gint64 id = 0;
    g_ascii_string_to_signed(text + (*text == '#'), 10, 1, G_MAXINT64, &id, NULL);
    GPtrArray *found = findings_new();
    Finding *finding = store_finding(store, id);
    if (finding)
        g_ptr_array_add(found, finding);
    return found;
}

/* A tag, a branch, or a commit that was never measured, comes first. */
static GPtrArray *find_revisions(const Project *project, const char *text)
{
    GPtrArray *revisions = store_search_revisions(project->store, text, MOST_RESULTS);
    g_autofree char *hash = answer_revision(project, text, NULL);
    FOR_EACH (const Revision, revision, revisions)
        if (g_strcmp0(revision->hash, hash) == 0)
            return revisions;
    g_autoptr(RevisionView) named = view_revision(project, hash);
    if (named)
        g_ptr_array_insert(revisions, 0, g_steal_pointer(&named->revision));
    return revisions;
}

static json_t *find_range(const Project *project, const char *text)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    g_autofree char *base = ends[0] && ends[1] ? answer_revision(project, ends[0], NULL) : NULL;
    g_autofree char *head = base ? answer_revision(project, ends[1], NULL) : NULL;
    return head ? json_pack("{so so}", "base", json_text(base), "head", json_text(head)) : NULL;
}

static json_t *data_of_matches(const GPtrArray *matches)
{
    json_t *list = json_array();
    FOR_EACH (const NameMatch, match, matches)
        json_array_append_new(list,
                              json_pack("{so so si}", "pipeline", json_text(match->pipeline),
                                        "name", json_text(match->name), "cases", match->cases));
    return list;
}

json_t *page_search(const Project *project, const json_t *query, GError **error G_GNUC_UNUSED)
{
    const char *typed = json_get_text(query, "text");
    g_autofree char *text = g_strstrip(g_strdup(typed ? typed : ""));
    if (!*text)
        return json_object();
    g_autoptr(GPtrArray) revisions = find_revisions(project, text);
    g_autoptr(GPtrArray) passes = store_search_passes(project->store, text, MOST_RESULTS);
    g_autoptr(GPtrArray) models = store_search_models(project->store, text, MOST_RESULTS);
    g_autoptr(GPtrArray) findings = find_finding(project->store, text);
    json_t *range = find_range(project, text);
    guint most = MAX(revisions->len, MAX(passes->len, models->len));
    return json_pack("{so so so s{so} so? sb sb}", "revisions", data_of_revisions(revisions),
                     "passes", data_of_matches(passes), "models", data_of_matches(models),
                     "findings", "rows", data_of_findings(findings), "ends", range, "is_cut",
                     most >= MOST_RESULTS, "has_results", most > 0 || findings->len > 0 || range);
}
