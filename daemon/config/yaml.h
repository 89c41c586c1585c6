/* Reads YAML into structs by tables of keys. Every error names the file, line and column. */
#pragma once

#include "schema/base/error.h"

#include <yaml.h>

typedef struct {
    const char *path;
    yaml_document_t document;
    gpointer context; /* for the readers of a table */
} Yaml;

/* Stores the node's value in `field`, in place of what it held. */
typedef bool ReadValue(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error);

/* A table of keys ends with a NULL name. A NULL reader allows a key that is read elsewhere. */
typedef struct {
    const char *name;
    ReadValue *read;
    size_t offset;
} Key;

bool yaml_open(Yaml *yaml, const char *path, const char *text, GError **error);
void yaml_close(Yaml *yaml);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Yaml, yaml_close)

/* "FILE:LINE:COLUMN", to be freed. */
char *yaml_place(const Yaml *yaml, const yaml_node_t *node);
G_GNUC_PRINTF(4, 5)
bool yaml_fail(const Yaml *yaml, const yaml_node_t *node, GError **error, const char *format, ...);

/* The text of a scalar; NULL for anything else. */
const char *yaml_text(const yaml_node_t *node);
/* The value of a mapping's key, or NULL. */
yaml_node_t *yaml_member(Yaml *yaml, const yaml_node_t *mapping, const char *key);
/* The same, but the mapping itself when the key is absent: a place for an error. */
yaml_node_t *yaml_near(Yaml *yaml, yaml_node_t *mapping, const char *key);
/* The nodes of a list, without its empty rows. Any other node is a list of one. */
GPtrArray *yaml_items(Yaml *yaml, yaml_node_t *node);

bool yaml_read_keys(Yaml *yaml, yaml_node_t *node, const Key *keys, gpointer target,
                    GError **error);
bool yaml_read_items(Yaml *yaml, yaml_node_t *node, ReadValue *read, gpointer target,
                     GError **error);
/* For a mapping whose keys the user chooses. */
typedef bool ReadEntry(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer target,
                       GError **error);
bool yaml_read_entries(Yaml *yaml, yaml_node_t *node, ReadEntry *read, gpointer target,
                       GError **error);
