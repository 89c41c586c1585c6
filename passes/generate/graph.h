/* A model under construction, in the notation that operators.c explains. The texts are our own,
 * so a fault in one is a bug. */
#pragma once

#include "passes/generate/form.h"
#include "schema/base/json.h"

typedef struct {
    char *name; /* "" for an operand that is left out */
    Form form;
    Datum *data;   /* of a constant; else NULL */
    bool is_state; /* the runtime keeps it from one run to the next */
    bool is_open;  /* all its axes are declared dynamic, until a runtime has shown which are */
    guint index;   /* among the graph's values */
} Value;

typedef struct {
    char *name;          /* the operator's */
    GPtrArray *operands; /* Value */
    GPtrArray *results;  /* Value */
    json_t *attributes;  /* in the order written */
    GData *subgraphs;    /* attribute -> Graph */
    int version;         /* 0 when the call names none */
} Operation;

typedef struct Graph {
    ModelFormat format;
    char *name;
    char *prefix;       /* keeps a subgraph's names apart from its parent's */
    GPtrArray *values;  /* Value */
    GPtrArray *nodes;   /* Operation, in the order of execution */
    GPtrArray *inputs;  /* Value */
    GPtrArray *outputs; /* Value */
    GHashTable *named;  /* a listing's name or a constant's word -> Value */
    const struct Graph *outer;
    Value absent;
    GRand *random;
} Graph;

/* The size that a model declares: -1 for a dynamic axis. */
gint64 value_declared_size(const Value *value, guint axis);

Graph *graph_new(ModelFormat format, const char *name, guint32 seed);
/* A model of the format's listing. */
Graph *graph_from_listing(ModelFormat format, const char *name, guint32 seed);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

Value *graph_add_input(Graph *graph, Form form);
/* The constant for an operand's word, made once however often it is asked for. `type` is the
 * chosen one, as in form.h. */
Value *graph_shared_constant(Graph *graph, const char *word, const ElementType *type);
/* Adds a node, as yet without results. `inputs` ends with NULL. */
Operation *graph_call(Graph *graph, const char *call, Value *const *inputs,
                      const ElementType *type);
Value *graph_add_result(Graph *graph, Operation *node, Form form);
/* Seeded values for the graph's inputs. */
DataSet *graph_draw_inputs(const Graph *graph, guint32 seed);
