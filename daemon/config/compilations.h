/* A compilation database: the compile_commands.json that CMake, Meson, Ninja and Bear write. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DATABASE_FILE "compile_commands.json"

/* One entry. Paths are absolute. */
typedef struct {
    char *file;
    char *folder; /* in which the compiler runs */
    char *compiler;
    GStrv flags; /* see compile_flags() */
} Compilation;

void compilation_free(Compilation *compilation);

/* By its name, or for another .json file by how it starts. */
bool compilations_are_in(const char *path);
/* Those that compile a source, each once, in an order that does not depend on the database's. */
GPtrArray *compilations_read(const char *path, GError **error);
/* Fails with advice if its source or its folder is missing. */
bool compilation_is_at_hand(const Compilation *compilation, GError **error);
