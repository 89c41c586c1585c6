/* One commit, and any two revisions. */
#include "daemon/queries/views/parts.h"

#include "reports/render/text.h"
#include "reports/render/web/findings.h"
#include "reports/render/web/listing.h"
#include "schema/revision.h"
#include "schema/store/browse.h"

enum {
    LISTED_FINDINGS = 30,
    SUGGESTED_REVISIONS = 50,
    LOG_CHARACTERS = 6000,
};

char *view_build_log(const Project *project, const char *hash)
{
    g_autofree char *path = g_strdup_printf("%s/logs/%s.log", project->config->state, hash);
    char *log = NULL;
    return revision_is_hash(hash) && g_file_get_contents(path, &log, NULL, NULL) ? log : NULL;
}

static json_t *end_of_log(const Project *project, const char *hash)
{
    g_autofree char *log = view_build_log(project, hash);
    g_autofree char *lines = log ? text_lines(log) : NULL;
    g_autofree char *end = log ? text_keep_end(lines, LOG_CHARACTERS) : NULL;
    return json_text(end);
}

static const json_t *depth_of(const json_t *timeline, const char *hash)
{
    return json_object_get(json_array_get(timeline, timeline_index(timeline, hash)), "depth");
}

/* How many commits the branch has after `base`, up to `head`; 0 if that is not known. */
static json_t *count_commits(const json_t *timeline, const char *base, const char *head)
{
    const json_t *from = base ? depth_of(timeline, base) : NULL;
    const json_t *to = depth_of(timeline, head);
    return json_integer(
        json_is_integer(from) ? MAX(json_integer_value(to) - json_integer_value(from), 0) : 0);
}

static json_t *describe(const Project *project, const json_t *timeline, const char *base,
                        const char *head, const json_t *query)
{
    g_autoptr(GPtrArray) findings = part_findings_between(project, timeline, base, head);
    return json_pack("{so so so so so so}", "base", part_revision(project, base), "head",
                     part_revision(project, head), "distance", count_commits(timeline, base, head),
                     "pipelines", store_pipelines(project->store), "findings",
                     listing_first(findings_briefs(findings), LISTED_FINDINGS), "figures",
                     part_figures(project, base, head, findings, query));
}

/* `fallback` stands for an absent argument, and may be NULL. */
static char *resolve(const Project *project, const char *name, const char *fallback, GError **error)
{
    g_autofree char *trimmed = name ? g_strstrip(g_strdup(name)) : NULL;
    return name ? answer_revision(project, trimmed, error) : g_strdup(fallback);
}

json_t *view_commit(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(json_t) timeline = store_timeline(project->store);
    g_autofree char *hash =
        resolve(project, json_get_text(query, "rev"), timeline_hash(timeline, 0), error);
    if (!hash)
        return *error ? NULL : json_object();
    g_autofree char *base = part_natural_base(project, timeline, hash);
    int index = timeline_index(timeline, hash);
    json_t *view = describe(project, timeline, base, hash, query);
    json_object_update_new(
        view, json_pack("{so so so}", "newer", json_text(timeline_hash(timeline, index - 1)),
                        "older", json_text(index < 0 ? NULL : timeline_hash(timeline, index + 1)),
                        "log", end_of_log(project, hash)));
    return view;
}

json_t *view_comparison(const Project *project, const json_t *query, GError **error)
{
    g_autoptr(json_t) timeline = store_timeline(project->store);
    g_autofree char *head =
        resolve(project, json_get_text(query, "head"), timeline_hash(timeline, 0), error);
    if (!head)
        return *error ? NULL : json_object();
    const char *name = json_get_text(query, "base");
    g_autofree char *base =
        name ? resolve(project, name, NULL, error) : part_natural_base(project, timeline, head);
    if (*error)
        return NULL;
    json_t *view = describe(project, timeline, base, head, query);
    json_object_set_new(view, "suggestions",
                        listing_first(g_steal_pointer(&timeline), SUGGESTED_REVISIONS));
    return view;
}
