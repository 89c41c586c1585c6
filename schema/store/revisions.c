#include "schema/store/revisions.h"

#include "schema/store/query.h"

gint64 store_revision_id(Store *store, const char *hash)
{
    if (!hash)
        return 0;
    gint64 id = query_integer(store, "find_revision", "s", hash);
    return id ? id : query_integer(store, "add_revision", "s", hash);
}

void store_describe_revision(Store *store, const Revision *revision)
{
    query_integer(store, "describe_revision", "sssi", revision->hash, revision->subject,
                  revision->author, revision->committed);
}

Revision *store_revision(Store *store, const char *hash)
{
    sqlite3_stmt *row = query_rows(store, "revision", "s", hash);
    if (!query_next(store, row))
        return NULL;
    Revision *revision = g_new(Revision, 1);
    *revision = (Revision){column_copy(row, 0), column_copy(row, 1), column_copy(row, 2),
                           sqlite3_column_int64(row, 3)};
    sqlite3_reset(row);
    return revision;
}

void store_place_revision(Store *store, const char *hash, int depth)
{
    query_integer(store, "place_revision", "sn", hash, depth);
}

GPtrArray *store_placed_revisions(Store *store)
{
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (sqlite3_stmt *row = query_rows(store, "placed_revisions", ""); query_next(store, row);) {
        g_ptr_array_set_size(hashes, sqlite3_column_int(row, 0));
        g_ptr_array_add(hashes, column_copy(row, 1));
    }
    return hashes;
}

bool store_placed_ends(Store *store, int *first, int *last)
{
    bool any = false;
    for (sqlite3_stmt *row = query_rows(store, "placed_ends", ""); query_next(store, row);) {
        any = sqlite3_column_type(row, 0) != SQLITE_NULL;
        *first = sqlite3_column_int(row, 0);
        *last = sqlite3_column_int(row, 1);
    }
    return any;
}

char *store_placed_at(Store *store, int depth)
{
    return query_text(store, "placed_at", "n", depth);
}

bool store_revision_is_placed(Store *store, const char *hash)
{
    return query_integer(store, "revision_is_placed", "s", hash);
}

void store_cover_revision(Store *store, const char *hash)
{
    query_integer(store, "cover_revision", "s", hash);
}

char *store_revision_status(Store *store, const char *hash)
{
    char *status = query_text(store, "revision_status", "s", hash);
    return status ? status : g_strdup("unmeasured");
}

GPtrArray *store_measured_revisions(Store *store)
{
    return query_texts(store, "measured_revisions", "");
}

void store_set_build(Store *store, const char *hash, const char *recipe, bool ok)
{
    query_integer(store, "set_build", "isn", store_revision_id(store, hash), recipe, ok);
}

bool store_build_is_broken(Store *store, const char *hash, const char *recipe)
{
    return query_integer(store, "build_is_broken", "ss", hash, recipe);
}

void store_pin(Store *store, const char *name, const char *hash)
{
    query_integer(store, "pin", "si", name, store_revision_id(store, hash));
}

bool store_unpin(Store *store, const char *name)
{
    return query_integer(store, "unpin", "s", name);
}

static void pin_free(gpointer data)
{
    Pin *pin = data;
    g_free(pin->name);
    g_free(pin->hash);
    g_free(pin);
}

GPtrArray *store_pins(Store *store)
{
    GPtrArray *pins = g_ptr_array_new_with_free_func(pin_free);
    for (sqlite3_stmt *row = query_rows(store, "pins", ""); query_next(store, row);)
        g_ptr_array_add(pins,
                        g_memdup2(&(Pin){column_copy(row, 0), column_copy(row, 1)}, sizeof(Pin)));
    return pins;
}
