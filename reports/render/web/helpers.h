/* What templates write values with: escaping, figures and links. */
#pragma once

#include "reports/render/web/template.h"

typedef struct {
    GString *text;
    /* Links start at its "root", and there are none without one. "path" and "query" are the
     * address of the view itself. */
    json_t *view;
} Output;

/* A string as foreign text, a number as it is, and anything else as nothing. */
void output_value(Output *output, const json_t *value);
void helpers_call(Output *output, const char *name, json_t *arguments);

/* A style sheet, script or image by its file's name; NULL when there is none. */
const char *asset_text(const char *name);
