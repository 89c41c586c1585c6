/* Lists of words with placeholders. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether any of `words`, which may be NULL, holds `text`. */
bool words_mention(GStrv words, const char *text);
/* Replaces each of `placeholders` that has a value, in one sweep, so that a path that looks like a
 * placeholder stays a path. */
char *word_substitute(const char *word, const char *const *placeholders, const char *const *values);
