/* What a word such as int32[4](0..3) says of a tensor. operators.c explains the notation. */
#pragma once

#include "passes/models/model.h"
#include "passes/tensors/datum.h"

#define FLOAT_TYPE element_type_named("FLOAT32")
#define UINT8_TYPE element_type_named("UINT8")

enum {
    HIGHEST_RANK = 6
};

typedef struct {
    const ElementType *type;
    guint rank;
    gint64 shape[HIGHEST_RANK];
    guint dynamic; /* a bit for each axis whose size the model leaves open */
    bool has_range;
    double low;
    double high;
    double scale; /* 0 unless it is quantised; the range is then of the real values */
    int zero_point;
} Form;

/* `chosen` is what the words float, int, weights and bias stand for; NULL for their own types. */
Form form_parse(const char *word, ModelFormat format, const ElementType *chosen);
/* The same for an operator's result, which is quantised to fill its range. */
Form form_parse_result(const char *word, ModelFormat format, const ElementType *chosen);
/* Whether any of the words stands for the chosen type. */
bool form_words_take_type(const char *words);
guint form_count(const Form *form);
/* With the elements of `like`: its type and quantisation. */
Form form_retyped(Form form, const Form *like);
/* Whether its values are whole numbers that stand for themselves. */
bool form_is_whole(const Form *form);

Datum *form_new_tensor(const Form *form, const char *name);
/* Quantises `value`, where the form asks for it. */
void form_set(const Form *form, Datum *tensor, gsize index, double value);
/* A tensor of seeded values in the form's range. */
Datum *form_draw(const Form *form, const char *name, GRand *random);
