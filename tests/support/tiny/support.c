#include "tiny.h"

#include <stdlib.h>
#include <string.h>

unsigned long hash_name(const char *name)
{
    unsigned long hash = 5381;
    for (size_t i = 0; name[i]; i++)
        hash = hash * 33 + name[i];
    return hash;
}

unsigned long hash_node(const Node *node)
{
    unsigned long hash = mix(node->opcode, node->value);
    hash = mix(mix(hash, node->left), node->right);
    return node->opcode == LOAD ? mix(hash, hash_name(node->name)) : hash;
}

bool nodes_equal(const Node *a, const Node *b)
{
    if (a->opcode != b->opcode || a->value != b->value)
        return false;
    bool same_name = a->opcode != LOAD || strcmp(a->name, b->name) == 0;
    return same_name && a->left == b->left && a->right == b->right && a->value == b->value;
}

int table_intern(Table *table, const Graph *graph, int index)
{
    const Node *node = &graph->nodes[index];
    size_t slot = hash_node(node) % table->size;
    for (; table->slots[slot]; slot = (slot + 1) % table->size)
        if (nodes_equal(&graph->nodes[table->slots[slot] - 1], node))
            return table->slots[slot] - 1;
    table->slots[slot] = index + 1;
    return index;
}

int depth_of(const Graph *graph, int index)
{
    int depth = 0;
    for (; index >= 0 && depth < 3; depth++)
        index = graph->nodes[index].left;
    return depth;
}

void verify_node(const Graph *graph, int index)
{
    const Node *node = &graph->nodes[index];
    if (node->left >= index || node->right >= index || !hash_name(node->name))
        abort();
}
