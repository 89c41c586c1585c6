/* The search box. */
#include "daemon/queries/views/parts.h"

#include "reports/render/web/findings.h"
#include "schema/store/browse.h"

enum {
    MOST_RESULTS = 25
};

static json_t *find_finding(const Project *project, const char *text)
{
    gint64 id = 0;
    g_ascii_string_to_signed(text + (*text == '#'), 10, 1, G_MAXINT64, &id, NULL);
    g_autoptr(Finding) finding = store_finding(project->store, id);
    return finding ? json_pack("{s[o] si}", "rows", findings_brief(finding), "more", 0)
                   : json_null();
}

static json_t *find_range(const Project *project, const char *text)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    g_autofree char *base = ends[0] && ends[1] ? answer_revision(project, ends[0], NULL) : NULL;
    g_autofree char *head = base ? answer_revision(project, ends[1], NULL) : NULL;
    return head ? json_pack("{so so}", "base", json_text(base), "head", json_text(head))
                : json_null();
}

json_t *view_search(const Project *project, const json_t *query, GError **error G_GNUC_UNUSED)
{
    const char *typed = json_get_text(query, "text");
    g_autofree char *text = g_strstrip(g_strdup(typed ? typed : ""));
    if (!*text)
        return json_object();
    json_t *view = store_search(project->store, text, MOST_RESULTS);
    /* A tag, a branch, or a commit that was never measured. */
    g_autofree char *hash = answer_revision(project, text, NULL);
    json_t *revisions = json_object_get(view, "revisions");
    if (hash && timeline_index(revisions, hash) < 0)
        json_array_insert_new(revisions, 0, part_revision(project, hash));
    bool is_cut = false;
    bool has_results = false;
    const char *kind;
    json_t *list;
    json_object_foreach (view, kind, list) {
        is_cut |= json_array_size(list) >= MOST_RESULTS;
        has_results |= json_array_size(list) > 0;
    }
    json_t *finding = find_finding(project, text);
    json_t *range = find_range(project, text);
    json_object_update_new(
        view,
        json_pack("{so so sb sb}", "finding", finding, "range", range, "is_cut", is_cut,
                  "has_results", has_results || !json_is_null(finding) || !json_is_null(range)));
    return view;
}
