/* Models that each show one construct of a format's language. */
#pragma once

#include "passes/models/model.h"

GStrv constructs_names(ModelFormat format);
/* A Relax or Relay construct's source. NULL for other formats, whose constructs are listed graphs.
 */
const char *constructs_text(ModelFormat format, const char *name);
