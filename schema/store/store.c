#include "schema/store/query.h"

#include "schema/base/embedded.h"
#include "schema/base/error.h"

#include <math.h>

#define NAME_MARK "-- name: "

enum {
    BUSY_MILLISECONDS = 60000,
    WAL_RETRIES = 500,
};

struct Store {
    sqlite3 *database;
    char *path;
    GHashTable *statements;
    GError *error;
};

static bool succeeded(Store *store, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (!store->error)
        g_set_error(&store->error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "%s: %s", store->path,
                    sqlite3_errmsg(store->database));
    return false;
}

static void run_script(Store *store, const char *sql)
{
    if (!store->error)
        succeeded(store, sqlite3_exec(store->database, sql, NULL, NULL, NULL));
}

static const char *find_statement(const char *name)
{
    g_autofree char *mark = g_strconcat(NAME_MARK, name, "\n", NULL);
    for (const EmbeddedFile *file = EMBEDDED_FILES; file->path; file++) {
        const char *found = strstr(file->text, mark);
        if (found)
            return found;
    }
    g_error("no SQL statement is named %s", name);
}

static void bind_bytes(sqlite3_stmt *statement, int index, GBytes *bytes)
{
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    sqlite3_bind_blob64(statement, index, data ? data : "", size, SQLITE_TRANSIENT);
}

static sqlite3_stmt *bind_statement(Store *store, const char *name, const char *types,
                                    va_list values)
{
    if (store->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, name);
    if (!statement) {
        if (!succeeded(store, sqlite3_prepare_v3(store->database, find_statement(name), -1,
                                                 SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
            return NULL;
        g_hash_table_insert(store->statements, (gpointer)name, statement);
    }
    g_assert_cmpint(sqlite3_bind_parameter_count(statement), ==, strlen(types));
    for (int i = 1; types[i - 1]; i++) {
        char type = types[i - 1];
        if (type == 's')
            sqlite3_bind_text(statement, i, va_arg(values, const char *), -1, SQLITE_TRANSIENT);
        else if (type == 'i')
            sqlite3_bind_int64(statement, i, va_arg(values, gint64));
        else if (type == 'b')
            bind_bytes(statement, i, va_arg(values, GBytes *));
        else if (type == 'n')
            sqlite3_bind_int(statement, i, va_arg(values, int));
        else
            sqlite3_bind_double(statement, i, va_arg(values, double));
    }
    return statement;
}

/* Declares `rows`, bound to the calling function's variable arguments. */
#define BIND_ROWS(rows)                                                                            \
    va_list values;                                                                                \
    va_start(values, types);                                                                       \
    sqlite3_stmt *const rows = bind_statement(store, name, types, values);                         \
    va_end(values)

sqlite3_stmt *query_rows(Store *store, const char *name, const char *types, ...)
{
    BIND_ROWS(rows);
    return rows;
}

bool query_next(Store *store, sqlite3_stmt *rows)
{
    int code = rows && !store->error ? sqlite3_step(rows) : SQLITE_DONE;
    if (code == SQLITE_ROW)
        return true;
    succeeded(store, code);
    sqlite3_reset(rows);
    return false;
}

gint64 query_integer(Store *store, const char *name, const char *types, ...)
{
    BIND_ROWS(rows);
    gint64 value = 0;
    while (query_next(store, rows))
        value = sqlite3_column_int64(rows, 0);
    return value;
}

char *query_text(Store *store, const char *name, const char *types, ...)
{
    BIND_ROWS(rows);
    char *value = NULL;
    while (query_next(store, rows)) {
        g_free(value);
        value = column_copy(rows, 0);
    }
    return value;
}

GPtrArray *query_texts(Store *store, const char *name, const char *types, ...)
{
    BIND_ROWS(rows);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    while (query_next(store, rows))
        g_ptr_array_add(texts, column_copy(rows, 0));
    return texts;
}

sqlite3 *query_database(Store *store)
{
    return store->database;
}

const char *column_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

char *column_copy(sqlite3_stmt *row, int column)
{
    return g_strdup(column_text(row, column));
}

double column_real(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
                                                           : sqlite3_column_double(row, column);
}

bool store_is_in_transaction(const Store *store)
{
    return !sqlite3_get_autocommit(store->database);
}

void store_roll_back(Store *store)
{
    if (store_is_in_transaction(store))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
}

void store_reset(Store *store)
{
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(store->database, each));) {
        sqlite3_reset(each);
        sqlite3_clear_bindings(each);
    }
    store_roll_back(store);
    g_clear_error(&store->error);
    sqlite3_db_release_memory(store->database);
}

bool store_check(Store *store, GError **error)
{
    if (!store->error)
        return true;
    store_roll_back(store);
    g_propagate_error(error, g_steal_pointer(&store->error));
    return false;
}

void store_begin(Store *store)
{
    query_integer(store, "begin", "");
}

void store_end(Store *store)
{
    query_integer(store, "commit", "");
}

bool store_has_failed(const Store *store)
{
    return store->error;
}

bool store_commit(Store *store, GError **error)
{
    store_end(store);
    return store_check(store, error);
}

static const char *migration(gint64 version)
{
    g_autofree char *path = g_strdup_printf("schema/migrations/%03d.sql", (int)version);
    return embedded_text(path);
}

/* SQLite does not wait for a rival while it switches the journal of a new database. */
static void use_write_ahead_log(Store *store)
{
    const char *pragma = "PRAGMA journal_mode = WAL";
    for (int i = 0; i < WAL_RETRIES; i++) {
        if (sqlite3_exec(store->database, pragma, NULL, NULL, NULL) != SQLITE_BUSY)
            break;
        sqlite3_sleep(10);
    }
    run_script(store, pragma);
}

static bool migrate(Store *store, GError **error)
{
    store_begin(store);
    /* Asked again under the lock: another process may have migrated meanwhile. */
    for (gint64 next = query_integer(store, "version", "") + 1; migration(next); next++) {
        g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", (int)next);
        run_script(store, migration(next));
        run_script(store, stamp);
    }
    return store_commit(store, error);
}

static bool prepare_schema(Store *store, GError **error)
{
    bool has_tables = query_integer(store, "count_tables", "") > 0;
    gint64 version = query_integer(store, "version", "");
    if (!store_check(store, error))
        return false;
    if (version != 0 && !migration(version))
        return fail(error, ERROR_INPUT,
                    "%s was written by a newer passwatch (format %d) and was left untouched; "
                    "upgrade passwatch",
                    store->path, (int)version);
    if (version == 0 && has_tables)
        return fail(error, ERROR_INPUT, "%s is not a passwatch database", store->path);
    run_script(store, embedded_text("schema/store/connection.sql"));
    use_write_ahead_log(store);
    return migration(version + 1) ? migrate(store, error) : store_check(store, error);
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

/* SQLite's count of its memory takes one lock for all threads, and nothing here reads it. */
__attribute__((constructor)) static void configure_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

Store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    succeeded(store, sqlite3_open_v2(path, &store->database, flags, NULL));
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    return prepare_schema(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store)
{
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    g_clear_error(&store->error);
    g_free(store->path);
    g_free(store);
}

char *store_setting(Store *store, const char *name)
{
    return query_text(store, "setting", "s", name);
}

void store_set_setting(Store *store, const char *name, const char *value)
{
    if (value)
        query_integer(store, "set_setting", "ss", name, value);
    else
        query_integer(store, "clear_setting", "s", name);
}

gint64 store_moment(Store *store, const char *topic, const char *name)
{
    g_autofree char *key = g_strjoin(" ", topic, name, NULL);
    return query_integer(store, "setting", "s", key);
}

void store_set_moment(Store *store, const char *topic, const char *name, gint64 moment)
{
    g_autofree char *key = g_strjoin(" ", topic, name, NULL);
    query_integer(store, "set_setting", "si", key, moment);
}
