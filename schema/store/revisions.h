/* What the store knows of revisions: their facts, builds and pins. */
#pragma once

#include "schema/revision.h"
#include "schema/store/store.h"

typedef struct {
    char *name;
    char *hash;
} Pin;

/* Adds the revision if it is new. 0 for NULL. */
gint64 store_revision_id(Store *store, const char *hash);
void store_describe_revision(Store *store, const Revision *revision);
Revision *store_revision(Store *store, const char *hash);
/* Its position on the branch, from 0 at the root; -1 when it is not on it. */
void store_place_revision(Store *store, const char *hash, int depth);
/* Their hashes by position, with NULL where none is stored. */
GPtrArray *store_placed_revisions(Store *store);
/* False when none is placed. */
bool store_placed_ends(Store *store, int *first, int *last);
char *store_placed_at(Store *store, int depth);
bool store_revision_is_placed(Store *store, const char *hash);
void store_cover_revision(Store *store, const char *hash);
/* "measured", "covered" or "unmeasured". */
char *store_revision_status(Store *store, const char *hash);
/* The hash of every revision that has a run, oldest first. */
GPtrArray *store_measured_revisions(Store *store);

void store_set_build(Store *store, const char *hash, const char *recipe, bool ok);
bool store_build_is_broken(Store *store, const char *hash, const char *recipe);

void store_pin(Store *store, const char *name, const char *hash);
bool store_unpin(Store *store, const char *name);
/* Pin, oldest first. */
GPtrArray *store_pins(Store *store);
