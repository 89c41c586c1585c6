/* toy --passes=A,B MODEL -o OUTPUT. A model is a number of nodes. */
#include "passwatch_probe.h"
#include "toy.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    const char *name;
    void (*run)(Program *);
    char *description;
} passes[256];
static int pass_count;
long toy_extra[256];

void toy_register(const char *name, void (*run)(Program *), const char *description)
{
    passes[pass_count].name = name;
    passes[pass_count].run = run;
    passes[pass_count++].description = strdup(description);
}

void toy_sweep(Program *program, size_t most)
{
    if (most == 0)
        return; /* even an empty table costs more in one heap than in another */
    size_t count = program->count < most ? program->count : most;
    size_t size = 64;
    while (size * 3 < count * 4)
        size *= 2;
    long **table = (long **)calloc(size, sizeof *table);
    for (size_t i = 0; i < count; i++) {
        long *copy = malloc(sizeof *copy * (1 + i % 7));
        *copy = *program->nodes[i];
        free(program->nodes[i]);
        program->nodes[i] = copy;
        size_t slot = ((uintptr_t)copy >> 4) ^ ((uintptr_t)copy >> 9);
        for (size_t step = 1; table[slot % size]; step++)
            slot += step;
        table[slot % size] = copy;
    }
    free((void *)table);
}

static void run_pass(const char *name, Program *program)
{
    for (int i = 0; i < pass_count; i++) {
        if (strcmp(passes[i].name, name) == 0) {
            passes[i].run(program);
            return;
        }
    }
    fprintf(stderr, "no pass is named %s\n", name);
    exit(1);
}

int main(int argc, char **argv)
{
    static Program program;
    char line[32];
    FILE *model = argc == 5 ? fopen(argv[2], "r") : NULL;
    if (!model || !fgets(line, sizeof line, model))
        exit(2);
    fclose(model);
    program.count = strtoul(line, NULL, 10);
    program.nodes = (long **)calloc(program.count, sizeof *program.nodes);
    for (size_t i = 0; i < program.count; i++)
        program.nodes[i] = calloc(1, sizeof(long));

    for (char *name = strtok(argv[1] + strlen("--passes="), ","); name; name = strtok(NULL, ","))
        run_pass(name, &program);

    FILE *output = fopen(argv[4], "w");
    fprintf(output, "%zu\n", program.count);
    for (size_t i = 0; i < program.count; i++)
        fprintf(output, "%ld\n", *program.nodes[i]);
    return fclose(output);
}
