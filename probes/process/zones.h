/* A sandbox's paths as one list, in which the innermost that holds a file decides. */
#pragma once

#include "probes/process/sandbox.h"

/* Of two for one path, the later wins. */
typedef enum {
    ZONE_HIDDEN,
    ZONE_READABLE,
    ZONE_WRITABLE,
} ZoneKind;

typedef struct {
    char *path; /* real */
    ZoneKind kind;
} Zone;

/* Zones, outer before inner, of the paths that exist. `own` is writable too. */
GArray *zones_new(const Sandbox *sandbox, const char *const *own);
void zones_add(GArray *zones, const char *const *paths, ZoneKind kind);
/* The one that decides on the real `path`; or NULL. */
const Zone *zones_find(const GArray *zones, const char *path);
