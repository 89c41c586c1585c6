/* A first config that works on this machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Also writes models/example.c beside it. Replaces neither. */
bool example_write(const char *path, GError **error);
