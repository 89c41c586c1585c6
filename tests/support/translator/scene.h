/* A test program is a table of scenes, of which its first argument names one. A scene prints what
 * it sees, and has to print the same under the translator as natively. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define SCENE(name) {#name, name}

typedef struct {
    const char *name;
    void (*play)(void);
} Scene;

static char **words;

static inline int play(char **argv, const Scene *scenes)
{
    words = argv;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (; scenes->name; scenes++)
        if (strcmp(scenes->name, argv[1]) == 0) {
            scenes->play();
            return 0;
        }
    return 99;
}

/* Runs two instructions for each round. */
static inline void spin(long rounds)
{
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
}
