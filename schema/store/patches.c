#include "schema/store/patches.h"

#include "schema/store/query.h"
#include "schema/store/revisions.h"

static GBytes *bytes_of(const GArray *marks)
{
    return g_bytes_new_static(marks->data, marks->len * sizeof(gint64));
}

void store_set_patch(Store *store, const char *good, const char *bad, const Patch *patch)
{
    g_autoptr(GBytes) commits = bytes_of(patch->commits);
    g_autoptr(GBytes) lines = bytes_of(patch->lines);
    query_integer(store, "set_patch", "iiibb", store_revision_id(store, bad),
                  store_revision_id(store, good), patch->authorship, commits, lines);
}

static void read_marks(sqlite3_stmt *row, int column, GArray *marks)
{
    const void *data = sqlite3_column_blob(row, column);
    g_array_append_vals(marks, data, sqlite3_column_bytes(row, column) / sizeof(gint64));
}

static Patch *store_patch(Store *store, const char *good, const char *bad)
{
    Patch *patch = NULL;
    for (sqlite3_stmt *row = query_rows(store, "patch", "ss", good, bad); query_next(store, row);) {
        patch = patch_new();
        patch->subject = column_copy(row, 0);
        patch->authorship = sqlite3_column_int64(row, 1);
        read_marks(row, 2, patch->commits);
        read_marks(row, 3, patch->lines);
    }
    return patch;
}

void store_read_patch(Store *store, const char *good, const char *bad, GHashTable *table)
{
    Patch *patch = patch_table_get(table, good, bad) ? NULL : store_patch(store, good, bad);
    if (patch)
        patch_table_put(table, good, bad, patch);
}
