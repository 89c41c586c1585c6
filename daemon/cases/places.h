/* Whose a file is that a compile read. */
#pragma once

#include "daemon/config/config.h"

typedef enum {
    OWNER_USER,      /* such as a header or weights */
    OWNER_SYSTEM,    /* installed software */
    OWNER_PASSWATCH, /* artifacts and caches, or what changes with every boot: no input */
} Owner;

typedef struct Places Places;

Places *places_new(const Config *config);
void places_free(Places *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Places, places_free)
/* `path` is absolute. */
Owner places_owner(const Places *places, const char *path);
