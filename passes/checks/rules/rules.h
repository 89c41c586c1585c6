/* Rule files in the format of Samsung ONE's dredd. They are parsed, and never run by a shell. */
#pragma once

#include "schema/result.h"

typedef struct Rules Rules;

/* An error is ERROR_INPUT, and names the file, the line and the cause. */
Rules *rules_read(const char *path, GError **error);
/* The same for UTF-8 text. */
Rules *rules_parse(const char *text, GError **error);
void rules_free(Rules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rules, rules_free)

/* Adds a check for each rule, with #2, #3, ... after a name that is taken. One that cannot be
 * evaluated fails, and its message says why. Messages leave out `model_path`, which may be a
 * scratch file. `input` is the model that it was compiled from, or NULL. */
void rules_check(const Rules *rules, const char *model_path, const char *input, CaseResult *result);
