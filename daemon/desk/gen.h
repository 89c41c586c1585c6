/* Writes the models of `passwatch gen`. Both add paths to `written` and reasons to `left_out`, and
 * yield whether those are worth telling, which they may be beside an error. */
#pragma once

#include "daemon/desk/gen_plan.h"

bool gen_write(GenOptions *options, GStrv names, const char *config_path, GPtrArray *written,
               GPtrArray *left_out, GError **error);
/* The operators of the options' `source`. */
bool gen_cut(const GenOptions *options, GStrv names, GPtrArray *written, GPtrArray *left_out,
             GError **error);
