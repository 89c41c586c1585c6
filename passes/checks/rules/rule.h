/* A parsed rule, and the functions that it may call. */
#pragma once

#include "passes/checks/rules/value.h"
#include "passes/models/model.h"

/* The file under check. */
typedef struct {
    const char *bytes;
    gsize size;
    const char *input; /* the path of what the compiler made it from, or NULL */
    Model *model;      /* read for the first function that needs it */
    GError *problem;   /* why it could not be read */
} Subject;

typedef struct Term Term;

typedef struct {
    const char *name;
    enum {
        TAKES_NOTHING,
        TAKES_NAME,
        TAKES_PATTERN
    } takes;
    enum {
        NEEDS_BYTES,
        NEEDS_OPERATORS,
        NEEDS_TENSORS,
        NEEDS_GRAPH
    } needs;
    ValueKind kind;
    bool (*evaluate)(const Subject *subject, const Term *call, Value *value, GError **error);
} Function;

/* Ends with a row that has no name. */
extern const Function RULE_FUNCTIONS[];

/* One side of a rule: a call, or a value written out. */
struct Term {
    const Function *function;
    char *word;      /* the argument, or the value as written */
    GRegex *pattern; /* the argument of a function that takes a pattern */
    Value value;
};

typedef struct {
    const char *symbol;
    bool if_less, if_equal, if_greater;
} Comparison;

typedef struct {
    char *name;
    Term left;
    const Comparison *comparison;
    Term right;
    ValueKind kind;
} Rule;

struct Rules {
    GPtrArray *list; /* Rule */
};
