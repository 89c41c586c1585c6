/* A model under construction, in the notation that operators.c explains. The texts are our own,
 * so a fault in one is a bug. */
#pragma once

#include "passes/models/model.h"
#include "passes/tensors/datum.h"
#include "schema/json.h"

#define FLOAT_TYPE element_type_named("FLOAT32")
#define UINT8_TYPE element_type_named("UINT8")
#define BOOL_TYPE element_type_named("BOOL")

enum {
    HIGHEST_RANK = 6
};

/* What a word such as int32[4](0..3) says. */
typedef struct {
    const ElementType *type;
    guint rank;
    gint64 shape[HIGHEST_RANK];
    bool has_range;
    double low;
    double high;
} Form;

typedef struct {
    char *name; /* "" for an operand that is left out */
    Form form;
    Datum *data; /* of a constant; else NULL */
    guint index; /* among the graph's values */
} Value;

typedef struct {
    char *name;          /* the operator's */
    GPtrArray *operands; /* Value */
    GPtrArray *results;  /* Value */
    json_t *attributes;  /* in the order written */
    GData *subgraphs;    /* attribute -> Graph */
    int version;         /* 0 when the call names none */
} Operation;

typedef struct {
    ModelFormat format;
    char *name;
    char *prefix;       /* keeps a subgraph's names apart from its parent's */
    GPtrArray *values;  /* Value */
    GPtrArray *nodes;   /* Operation, in the order of execution */
    GPtrArray *inputs;  /* Value */
    GPtrArray *outputs; /* Value */
    GHashTable *shared; /* a constant's word -> Value */
    GRand *random;
} Graph;

Form form_parse(const char *word);
guint form_count(const Form *form);

Graph *graph_new(ModelFormat format, const char *name, guint32 seed);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

Value *graph_add_input(Graph *graph, Form form);
/* The constant for an operand's word, made once however often it is asked for. */
Value *graph_shared_constant(Graph *graph, const char *word);
/* Adds a node, as yet without results. `inputs` ends with NULL. */
Operation *graph_call(Graph *graph, const char *call, Value *const *inputs);
Value *graph_add_result(Graph *graph, Operation *node, Form form);
