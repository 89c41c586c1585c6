#include "schema/store/inputs.h"

#include "schema/input.h"
#include "schema/store/query.h"

/* Pruning reads every list, so it waits until a month of them is due. */
enum {
    KEPT_DAYS = 90,
    DUE_DAYS = 120,
};

static gint64 input_id(Store *store, const char *path, const char *state)
{
    gint64 id = query_integer(store, "find_input", "ss", path, state);
    return id ? id : query_integer(store, "add_input", "ss", path, state);
}

gint64 store_input_list(Store *store, GHashTable *inputs)
{
    if (!inputs)
        return 0;
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(inputs), (GCompareFunc)strcmp);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *path = paths; path; path = path->next) {
        g_string_append_c(g_string_append(text, path->data), '\0');
        g_string_append_c(g_string_append(text, g_hash_table_lookup(inputs, path->data)), '\0');
    }
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text->str, text->len);
    gint64 list = query_integer(store, "find_input_list", "s", digest);
    if (list)
        return list;
    g_string_assign(text, "[");
    for (const GList *path = paths; path; path = path->next)
        g_string_append_printf(
            text, "%s%" G_GINT64_FORMAT, path->prev ? "," : "",
            input_id(store, path->data, g_hash_table_lookup(inputs, path->data)));
    return query_integer(store, "add_input_list", "ss", digest, g_string_append_c(text, ']')->str);
}

GHashTable *store_inputs(Store *store, gint64 list)
{
    GHashTable *inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (sqlite3_stmt *row = query_rows(store, "inputs_of_list", "i", list);
         query_next(store, row);)
        g_hash_table_insert(inputs, column_copy(row, 0), column_copy(row, 1));
    return inputs;
}

GArray *store_input_ids(Store *store, gint64 list)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autofree char *text = query_text(store, "input_ids", "i", list);
    gint64 id;
    for (char *rest = text; rest && *rest && (id = g_ascii_strtoll(rest + 1, &rest, 10));)
        g_array_append_val(ids, id);
    return ids;
}

bool store_input(Store *store, gint64 id, char **path, char **state)
{
    bool is_known = false;
    for (sqlite3_stmt *row = query_rows(store, "input", "i", id); query_next(store, row);) {
        *path = column_copy(row, 0);
        *state = column_copy(row, 1);
        is_known = true;
    }
    return is_known;
}

bool store_input_lists_clash(Store *store, gint64 one, gint64 other)
{
    if (one == other || !one || !other)
        return false;
    if (!query_integer(store, "has_input_list", "i", one) ||
        !query_integer(store, "has_input_list", "i", other))
        return true;
    g_autoptr(GHashTable) first = store_inputs(store, one);
    bool clashes = false;
    for (sqlite3_stmt *row = query_rows(store, "inputs_of_list", "i", other);
         query_next(store, row);) {
        const char *state = g_hash_table_lookup(first, column_text(row, 0));
        clashes |= state && input_states_clash(state, column_text(row, 1));
    }
    return clashes;
}

void store_prune_inputs(Store *store)
{
    if (!query_integer(store, "has_input_list_older_than", "n", DUE_DAYS))
        return;
    query_integer(store, "prune_input_lists", "n", KEPT_DAYS);
    query_integer(store, "renew_input_lists", "n", KEPT_DAYS);
    query_integer(store, "prune_inputs", "");
}
