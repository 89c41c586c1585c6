#include "schema/base/suggest.h"

#include <glib.h>

enum {
    LETTERS_PER_SLIP = 4,
    MOST_SLIPS = 3,
};

/* Levenshtein's distance, where a swap of neighbours is one slip. */
static gsize slips_between(const char *a, const char *b)
{
    gsize width = strlen(b) + 1;
    gsize height = strlen(a) + 1;
    g_autofree gsize *cost = g_new0(gsize, width * height);
    for (gsize i = 0; i < height; i++) {
        for (gsize j = 0; j < width; j++) {
            gsize *cell = &cost[i * width + j];
            *cell = MAX(i, j);
            if (i == 0 || j == 0)
                continue;
            gsize replaced =
                *(cell - width - 1) + (g_ascii_strncasecmp(a + i - 1, b + j - 1, 1) != 0);
            *cell = MIN(replaced, MIN(*(cell - 1), *(cell - width)) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *cell = MIN(*cell, *(cell - 2 * width - 2) + 1);
        }
    }
    return cost[width * height - 1];
}

const char *suggest_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    gsize fewest = CLAMP(strlen(word) / LETTERS_PER_SLIP, 1, MOST_SLIPS) + 1;
    for (; *candidates; candidates++) {
        if (ABS((gssize)strlen(word) - (gssize)strlen(*candidates)) > MOST_SLIPS)
            continue;
        gsize slips = slips_between(word, *candidates);
        if (slips < fewest) {
            fewest = slips;
            nearest = *candidates;
        }
    }
    return nearest;
}

char *suggest_advice(const char *word, const char *const *candidates)
{
    const char *nearest = suggest_nearest(word, candidates);
    if (nearest)
        return g_strdup_printf("did you mean %s?", nearest);
    g_autofree char *all = g_strjoinv(", ", (GStrv)candidates);
    return g_strconcat("choose from ", all, NULL);
}
