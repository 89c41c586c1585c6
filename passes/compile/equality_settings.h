/* A pipeline's keys for the equality test. They are no part of a case's definition. */
#pragma once

#include "passes/tensors/compare.h"
#include "schema/base/json.h"

typedef enum {
    EQUALITY_ON,
    EQUALITY_OFF,
    EQUALITY_REQUIRED, /* a model that cannot be checked fails */
} EqualityMode;

typedef struct {
    EqualityMode mode;
    GStrv runner; /* NULL or empty: there is none */
    char *runner_tool;
    GStrv dimensions; /* NAME=SIZE */
    Tolerance tolerance;
} EqualitySettings;

#define EQUALITY_DEFAULTS ((EqualitySettings){.tolerance = {BY_TYPE, BY_TYPE}})

void equality_settings_clear(EqualitySettings *settings);
bool equality_is_on(const EqualitySettings *settings);
/* Whether the text is NAME=SIZE. */
bool dimension_is_valid(const char *text);
json_t *equality_settings_to_json(const EqualitySettings *settings);
EqualitySettings equality_settings_from_json(const json_t *json);
