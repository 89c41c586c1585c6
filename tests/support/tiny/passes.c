#include "tiny.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long evaluate(Opcode opcode, long left, long right)
{
    return (opcode == ADD ? left + right : left * right) % 1009;
}

static bool try_fold(Graph *graph, Node *node)
{
    if (!is_binary(node))
        return false;
    const Node *left = &graph->nodes[node->left];
    const Node *right = &graph->nodes[node->right];
    if (left->opcode != CONSTANT || right->opcode != CONSTANT)
        return false;
    node->value = evaluate(node->opcode, left->value, right->value);
    node->opcode = CONSTANT;
    node->left = node->right = -1;
    return true;
}

void fold(Graph *graph)
{
    for (int i = 0; i < graph->count; i++) {
        try_fold(graph, &graph->nodes[i]);
        verify_node(graph, i);
    }
}

static void forward(Node *node, const int *leaders)
{
    node->left = node->left < 0 ? -1 : leaders[node->left];
    node->right = node->right < 0 ? -1 : leaders[node->right];
}

void cse(Graph *graph)
{
    Table table = {calloc(4 * (size_t)graph->count, sizeof(int)), 4 * (size_t)graph->count};
    int *leaders = calloc(graph->count, sizeof *leaders);
    for (int i = 0; i < graph->count; i++) {
        forward(&graph->nodes[i], leaders);
        leaders[i] = graph->nodes[i].opcode == STORE ? i : table_intern(&table, graph, i);
        verify_node(graph, i);
    }
    free(leaders);
    free(table.slots);
}

static bool is_used(const Graph *graph, int index)
{
    bool found = false;
    for (int user = index + 1; user < graph->count && user <= index + 24; user++) {
        const Node *node = &graph->nodes[user];
        found |= !node->is_dead && (node->left == index || node->right == index);
        if (found)
            break;
    }
    return found;
}

void dce(Graph *graph)
{
    for (int i = graph->count - 1; i >= 0; i--) {
        Node *node = &graph->nodes[i];
        node->is_dead = node->opcode != STORE && !is_used(graph, i);
        node->value += depth_of(graph, i) == 0;
    }
}
