/* What a rule compares. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    VALUE_NUMBER,
    VALUE_TYPE,
    VALUE_SHAPE,
} ValueKind;

typedef struct {
    char *text; /* types and shapes have one spelling each, and compare by this */
    double number;
} Value;

Value value_of_number(double number);
/* Of gint64 dimensions. */
Value value_of_shape(const GArray *shape);
/* Reads a value as people type it. */
bool value_parse(const char *text, ValueKind kind, Value *value, GError **error);

/* `; did you mean "X"?` for the candidate nearest to `word`, or an empty string. */
char *value_hint(const char *word, const char *const *candidates);
