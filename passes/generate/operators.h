/* The operators that models can be generated for. operators.c explains a row. */
#pragma once

#include "passes/models/model.h"

typedef struct {
    const char *inputs;
    const char *results;
    const char *onnx;   /* NULL when ONNX lacks the operator */
    const char *circle; /* likewise */
    bool stacks; /* fed its own result, reshaped, again and again, it stays finite and varied */
} Recipe;

/* Ended by one without inputs. */
extern const Recipe RECIPES[];

/* How the format calls the operator, with constants and attributes; NULL when it lacks it. */
const char *recipe_call(const Recipe *recipe, ModelFormat format);
/* The first word of that, to be freed. */
char *recipe_name(const Recipe *recipe, ModelFormat format);
/* Whether two names are one, whatever the letter case and the underscores. */
bool recipe_names_match(const char *one, const char *other);
/* By its name in any format, whatever the letter case and the underscores. */
const Recipe *recipe_find(const char *name, ModelFormat format, GError **error);
