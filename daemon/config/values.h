/* Readers for the kinds of value that a config holds. */
#pragma once

#include "daemon/config/yaml.h"

ReadValue read_text;     /* char *, not empty */
ReadValue read_list;     /* GStrv, from a list or a single text */
ReadValue read_words;    /* GStrv, from a list or a line that is split as a shell would */
ReadValue read_flag;     /* bool */
ReadValue read_count;    /* int, 1 or more */
ReadValue read_duration; /* double, in seconds: 90, 45s, 10m, 1h30m */
ReadValue read_size;     /* double, in bytes: 500M, 2 GiB */
ReadValue read_fraction; /* double: 0.5%, or `off` for 0 */

/* A duration, as a word of the command line. */
bool duration_parse(const char *text, double *seconds, GError **error);

/* char *: one of `choices`, in any letter case. */
bool read_choice(Yaml *yaml, yaml_node_t *node, const char *const *choices, gpointer field,
                 GError **error);
