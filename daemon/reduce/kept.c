#include "daemon/reduce/kept.h"

#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/store/told.h"

#define RECORD "reduction.json"

static char *path_of(const Config *config, const Finding *finding, const char *name,
                     const char *extension)
{
    return g_strdup_printf("%s/reduced/%" G_GINT64_FORMAT "/%s%s", config->state, finding->id, name,
                           extension);
}

Reduction *kept_reduction(const Config *config, const Finding *finding)
{
    g_autofree char *path = path_of(config, finding, RECORD, "");
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    g_autoptr(Reduction) reduction = reduction_from_json(json);
    if (!reduction || g_strcmp0(reduction->good, finding->good) != 0 ||
        !g_str_equal(reduction->bad, finding->bad))
        return NULL;
    g_autofree char *earlier = reduction->file;
    reduction->file = path_of(config, finding, "reduced", files_extension(earlier));
    return g_steal_pointer(&reduction);
}

Reduction *kept_smaller(const Config *config, const Finding *finding)
{
    g_autoptr(Reduction) reduction = kept_reduction(config, finding);
    return reduction && reduction_is_smaller(reduction) ? g_steal_pointer(&reduction) : NULL;
}

bool kept_save(const Config *config, const Finding *finding, const Reduction *reduction,
               GBytes *model, GError **error)
{
    g_autofree char *folder = path_of(config, finding, "", "");
    g_autofree char *record = path_of(config, finding, RECORD, "");
    g_autofree char *file =
        model ? path_of(config, finding, "reduced", files_extension(reduction->file)) : NULL;
    g_autoptr(json_t) json = reduction_to_json(reduction);
    g_autofree char *text = json_to_text(json);
    return files_make_folder(folder, error) && (!model || files_replace(file, model, error)) &&
           g_file_set_contents(record, text, -1, error);
}

gint64 kept_next_due(const Config *config, Store *store)
{
    FindingFilter filter = {.first_origin = ORIGIN_BRANCH,
                            .last_origin = ORIGIN_BRANCH,
                            .state = FINDING_STATES[FINDING_OPEN]};
    g_autoptr(GPtrArray) findings = store_findings(store, &filter, WHOLE_LIST);
    findings_sort(findings);
    FOR_EACH (const Finding, finding, findings) {
        g_autoptr(Reduction) reduction = kept_reduction(config, finding);
        if (finding->good && finding_lead(finding) && !finding->unfinished &&
            (!reduction || reduction->end == REDUCTION_STOPPED))
            return finding->id;
    }
    return 0;
}
