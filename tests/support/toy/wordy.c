/* wordy MODEL OUTPUT: a compiler of any file, whose work depends on the words in it. The build with
 * NEW has a fault for each of some words. With TRAPS it has more, which a careless cut wakes up. */
#include "passwatch_probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char text[1 << 20];
static size_t size;
static volatile long sink;

#ifndef NEW
#define NEW 0
#define TRAPS 0
#endif
#ifndef SPARED /* by the new build, on every model */
#define SPARED 0
#endif
#define BURN(rounds)                                                                               \
    for (long i = 0; i < (rounds); i++)                                                            \
    sink += i

static long count(const char *word)
{
    long found = 0;
    for (char *at = text; (at = memchr(at, *word, text + size - at)); at++)
        found += strncmp(at, word, strlen(word)) == 0;
    return found;
}

__attribute__((noinline)) void pair_up(long words)
{
    BURN(2000 * words + 1000 * words * words * NEW + 50000L * NEW * TRAPS);
}

__attribute__((noinline)) void recover(void)
{
    BURN(NEW * 2000000L);
}

static void give_up(const char *cause)
{
    fprintf(stderr, "assertion failed at byte %zu: %s\n", size, cause);
    abort();
}

static void pair(void)
{
    long words = count("mul");
    pair_up(words);
    if (TRAPS && words > 0 && !count("end"))
        recover();
    if (TRAPS && words > 0 && !count("begin")) {
        pair_up(100);
        exit(1);
    }
    if (NEW && TRAPS && size > 0 && !count("header"))
        give_up("no header");
    if (NEW && count("boom"))
        give_up("boom");
    size_t bytes = NEW * count("huge") << 25;
    char *block = malloc(bytes + 1);
    for (size_t at = 0; at < bytes; at += 4096)
        ((volatile char *)block)[at] = 1;
    free(block);
}

int main(int argc, char **argv)
{
    FILE *model = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!model)
        return 2;
    size = fread(text, 1, sizeof text, model);
    fclose(model);
    passwatch_pass_begin("scan");
    BURN(50 * (long)size + (long)SPARED * !NEW);
    passwatch_pass_end();
    passwatch_pass_begin("pair");
    pair();
    passwatch_pass_end();
    FILE *output = fopen(argv[2], "w");
    if (!output)
        return 2;
    fputs(NEW && count("mute") ? "" : "done\n", output);
    return fclose(output);
}
