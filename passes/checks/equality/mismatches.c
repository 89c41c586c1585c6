#include "passes/checks/equality/mismatches.h"

#include "passes/tensors/npy.h"
#include "schema/base/files.h"

#include <fts.h>
#include <sys/stat.h>

enum {
    MOST_KEPT = 200,
    MOST_BYTES = 512 << 20,
};

char *mismatches_folder(const char *pipeline, const char *model)
{
    g_autofree char *name = g_strjoin("\n", pipeline, model, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return g_strdup_printf(MISMATCHES_ROOT "/%.12s", digest);
}

static int newest_first(const FTSENT **left, const FTSENT **right)
{
    gint64 a = files_nanoseconds((*left)->fts_statp->st_mtim);
    gint64 b = files_nanoseconds((*right)->fts_statp->st_mtim);
    return (a < b) - (a > b);
}

/* The newest stays, however large. */
static void prune(char *root)
{
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, newest_first);
    guint folders = 0;
    gint64 bytes = 0;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            bytes += entry->fts_statp->st_size;
        bool ends_case = entry->fts_info == FTS_DP && entry->fts_level == 1;
        folders += ends_case;
        if (ends_case && folders > 1 && (folders > MOST_KEPT || bytes > MOST_BYTES))
            files_remove_tree(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
}

char *mismatches_save(const char *directory, const char *pipeline, const char *model,
                      const Judgment *judgment)
{
    if (!judgment->inputs || judgment->inputs->len == 0)
        return g_strdup(judgment->message);
    g_autofree char *name = mismatches_folder(pipeline, model);
    g_autofree char *folder = g_build_filename(directory, name, NULL);
    g_autofree char *root = g_path_get_dirname(folder);
    g_autoptr(GError) error = NULL;
    files_remove_tree(folder);
    bool is_saved = runner_write_inputs(folder, judgment->inputs, &error) &&
                    npy_write(folder, "expected_", judgment->expected, &error) &&
                    (!judgment->actual || npy_write(folder, "actual_", judgment->actual, &error));
    prune(root);
    return g_strdup_printf("%s; the inputs %s %s", judgment->message,
                           is_saved ? "are in" : "are lost:", is_saved ? name : error->message);
}
