/* The SQLite store. One connection belongs to one thread.
 *
 * Errors are sticky: after the first, reads give nothing and writes do nothing, and store_check()
 * or store_commit() reports it. So check before you trust an answer or call something stored. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Store Store;

/* Creates or migrates the database. One from a newer version is refused untouched. */
Store *store_open(const char *path, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Reports the first error since the last check, rolls back, and makes the store usable again. */
bool store_check(Store *store, GError **error);
bool store_has_failed(const Store *store);
bool store_is_in_transaction(const Store *store);
void store_begin(Store *store);
bool store_commit(Store *store, GError **error);
/* Commits, and leaves any error for a later check. */
void store_end(Store *store);
void store_roll_back(Store *store);
/* Leaves the connection as a new one is, for its next user, who may be another thread. */
void store_reset(Store *store);

/* Small facts by name. NULL means absent, both ways. */
char *store_setting(Store *store, const char *name);
void store_set_setting(Store *store, const char *name, const char *value);
/* The same for a time, kept under a topic and a name. 0 means absent. */
gint64 store_moment(Store *store, const char *topic, const char *name);
void store_set_moment(Store *store, const char *topic, const char *name, gint64 moment);
