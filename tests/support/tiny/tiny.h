/* An optimiser of straight-line code, in which tests plant slowdowns for profiles to find. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CONSTANT,
    LOAD,
    ADD,
    MULTIPLY,
    STORE
} Opcode;

typedef struct {
    Opcode opcode;
    int left, right; /* earlier nodes, or -1 */
    long value;
    char name[16];
    bool is_dead;
} Node;

typedef struct {
    Node *nodes;
    int count;
} Graph;

typedef struct {
    int *slots;
    size_t size;
} Table;

unsigned long hash_name(const char *name);
unsigned long hash_node(const Node *node);
bool nodes_equal(const Node *a, const Node *b);
int table_intern(Table *table, const Graph *graph, int index);
int depth_of(const Graph *graph, int index);
void verify_node(const Graph *graph, int index);

void fold(Graph *graph);
void cse(Graph *graph);
void dce(Graph *graph);
void schedule(Graph *graph);

static inline bool is_binary(const Node *node)
{
    return node->opcode == ADD || node->opcode == MULTIPLY;
}

static inline unsigned long mix(unsigned long hash, unsigned long value)
{
    return (hash ^ value) * 0x9e3779b97f4a7c15UL >> 7;
}

#ifdef __cplusplus
}
#endif
