/* tiny MODEL OUTPUT. A model is a number of nodes. */
#include "probes/passwatch_probe.h"
#include "tiny.h"

#include <stdio.h>
#include <stdlib.h>

static Graph generate(int count)
{
    Graph graph = {calloc(count, sizeof(Node)), count};
    unsigned long dice = 1;
    for (int i = 0; i < count; i++) {
        Node *node = &graph.nodes[i];
        dice = dice * 6364136223846793005UL + 1442695040888963407UL;
        node->opcode = i < 8 ? CONSTANT : (Opcode)((dice >> 33) % 5);
        node->left = node->opcode >= ADD ? i - 1 - (int)(dice >> 40) % 8 : -1;
        node->right = is_binary(node) ? i - 1 - (int)(dice >> 50) % 8 : -1;
        node->value = node->opcode == CONSTANT ? (long)(dice >> 20) % 100 : 0;
        snprintf(node->name, sizeof node->name, "value%lu", (dice >> 25) % 400);
    }
    return graph;
}

static void run(const char *name, void (*pass)(Graph *), Graph *graph)
{
    passwatch_pass_begin(name);
    pass(graph);
    passwatch_pass_end();
}

int main(int argc, char **argv)
{
    char line[32];
    FILE *model = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!model || !fgets(line, sizeof line, model))
        exit(2);
    fclose(model);
    Graph graph = generate((int)strtol(line, NULL, 10));
    run("fold", fold, &graph);
    run("cse", cse, &graph);
    run("dce", dce, &graph);
    run("schedule", schedule, &graph);
    FILE *output = fopen(argv[2], "w");
    for (int i = 0; output && i < graph.count; i++)
        fprintf(output, "%d %d\n", graph.nodes[i].opcode, graph.nodes[i].left);
    free(graph.nodes);
    return !output || fclose(output);
}
