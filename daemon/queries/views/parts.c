#include "daemon/queries/views/parts.h"

#include "daemon/build/repository.h"
#include "reports/render/web/listing.h"
#include "schema/each.h"
#include "schema/metric.h"
#include "schema/store/browse.h"
#include "schema/store/revisions.h"

enum {
    BASE_CANDIDATES = 20 /* more than the steps of a bisection */
};

/* An address that is a secret, or holds one, stays off the pages. */
static char *public_address(const Config *config, const char *address)
{
    g_autofree char *plain = address ? address_without_credentials(address) : NULL;
    g_autofree char *masked = plain ? vault_mask(&config->vault, plain) : NULL;
    return g_strcmp0(plain, masked) == 0 ? g_steal_pointer(&plain) : NULL;
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return text && g_regex_match(regex, text, 0, NULL)
               ? g_regex_replace(regex, text, -1, 0, replacement, 0, NULL)
               : NULL;
}

/* The project's pages: on a forge that gets alerts, or else on a well-known host. */
static char *project_address(const Config *config)
{
    FOR_EACH (const Target, target, config->targets) {
        g_autofree char *api = public_address(config, target->url.value);
        if (!target_is_forge(target) || !api || !strchr(target->project, '/'))
            continue;
        g_autofree char *site =
            replace(api, "^(https?://)(?:api\\.(?=github\\.com))?(.*?)(?:/api/v3)?/*$", "\\1\\2");
        if (site)
            return g_strjoin("/", site, target->project, NULL);
    }
    g_autofree char *repository = public_address(config, config->repository.value);
    return replace(repository,
                   "^(?:\\w+://)?(?:\\w+@)?(github\\.com|gitlab\\.com|codeberg\\.org)[:/]"
                   "(.*?)(?:\\.git)?/*$",
                   "https://\\1/\\2");
}

/* The store has no facts of a commit that it never met. */
static Revision *find_revision(const Project *project, const char *hash)
{
    g_autoptr(Revision) stored = store_revision(project->store, hash);
    if ((stored && stored->subject) || !revision_is_hash(hash))
        return g_steal_pointer(&stored);
    g_autoptr(Repository) repository = repository_new(project->config, NULL);
    g_autoptr(GPtrArray) found = repository ? repository_describe(repository, &hash, 1) : NULL;
    return found && found->len > 0 ? g_ptr_array_steal_index(found, 0) : NULL;
}

json_t *part_revision(const Project *project, const char *hash)
{
    if (!hash)
        return json_null();
    g_autoptr(Revision) found = find_revision(project, hash);
    const Revision *revision = found ? found : &(Revision){0};
    g_autofree char *status = store_revision_status(project->store, hash);
    g_autofree char *address = revision_is_hash(hash) ? project_address(project->config) : NULL;
    g_autofree char *forge = address ? g_strconcat(address, "/commit/", hash, NULL) : NULL;
    return json_pack("{so so so so ss so}", "hash", json_text(hash), "subject",
                     json_text(revision->subject), "author", json_text(revision->author),
                     "committed", json_time(revision->committed), "status", status, "forge",
                     json_text(forge));
}

json_t *part_metrics(const Project *project, SeriesFilter *filter, const char *hash)
{
    json_t *metrics = store_metrics(project->store, filter, hash);
    const char *chosen = NULL;
    size_t i;
    json_t *metric;
    json_array_foreach (metrics, i, metric) {
        const char *name = json_get_text(metric, "name");
        json_object_set_new(metric, "weight", json_integer(metric_table() - metric_find(name)));
        chosen = g_strcmp0(name, filter->metric) == 0 ? name : chosen;
    }
    listing_sort(metrics);
    filter->metric = chosen ? chosen : json_get_text(json_array_get(metrics, 0), "name");
    return metrics;
}

json_t *part_marked(json_t *chart, const Project *project, const SeriesFilter *filter)
{
    if (json_is_null(chart))
        return chart;
    json_t *marks = store_finding_marks(project->store, filter);
    g_autoptr(GPtrArray) pins = store_pins(project->store);
    FOR_EACH (const Pin, pin, pins)
        json_array_append_new(marks, json_pack("{ss so so}", "kind", "baseline", "name",
                                               json_text(pin->name), "hash", json_text(pin->hash)));
    json_object_set_new(chart, "marks", marks);
    return chart;
}

const char *timeline_hash(const json_t *timeline, int index)
{
    return index < 0 ? NULL : json_get_text(json_array_get(timeline, index), "hash");
}

int timeline_index(const json_t *timeline, const char *hash)
{
    for (int i = 0; timeline_hash(timeline, i); i++)
        if (g_str_equal(timeline_hash(timeline, i), hash))
            return i;
    return -1;
}

char *part_natural_base(const Project *project, const json_t *timeline, const char *hash)
{
    int index = timeline_index(timeline, hash);
    if (index < 0)
        return store_judged_against(project->store, hash);
    gint64 all = store_shared_cases(project->store, hash, hash);
    gint64 most = 0;
    const char *base = NULL;
    for (int i = index + 1; i <= index + BASE_CANDIDATES && most < all; i++) {
        gint64 shared = store_shared_cases(project->store, timeline_hash(timeline, i), hash);
        if (shared > most) {
            most = shared;
            base = timeline_hash(timeline, i);
        }
    }
    return g_strdup(base);
}

GPtrArray *part_findings_between(const Project *project, const json_t *timeline, const char *base,
                                 const char *head)
{
    int first = timeline_index(timeline, head);
    int last = base ? timeline_index(timeline, base) : -1;
    g_autoptr(GPtrArray) hashes = g_ptr_array_new();
    if (first < 0 || last < 0)
        g_ptr_array_add(hashes, (gpointer)head);
    for (int i = first; i >= 0 && i < last; i++)
        g_ptr_array_add(hashes, (gpointer)timeline_hash(timeline, i));
    g_ptr_array_add(hashes, NULL);
    FindingFilter filter = {(const char *const *)hashes->pdata, .last_origin = ORIGIN_COMPARISON};
    GPtrArray *findings = store_findings(project->store, &filter, WHOLE_LIST);
    findings_sort(findings);
    return findings;
}

void view_frame(json_t *view, const Project *project, const char *root)
{
    const Config *config = project->config;
    g_autofree char *repository = public_address(config, config->repository.value);
    g_autofree char *name = replace(repository, "^(?:.*[/:])?([^/:.][^/:]*?)(?:\\.git)?/*$", "\\1");
    json_object_update_new(view, json_pack("{so so so sI}", "root", json_text(root), "project",
                                           json_text(name), "branch", json_text(config->branch),
                                           "open_findings",
                                           (json_int_t)store_count_open_findings(project->store)));
}
