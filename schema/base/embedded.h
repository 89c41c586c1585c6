/* SQL, presets and templates, which the build puts into the program. */
#pragma once

typedef struct {
    const char *path; /* from the top of the source tree */
    const char *text;
} EmbeddedFile;

/* Sorted by path, and ended by an entry whose path is NULL. */
extern const EmbeddedFile EMBEDDED_FILES[];

/* NULL when there is no such file. */
const char *embedded_text(const char *path);
