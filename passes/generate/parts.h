/* A model as a row of parts, any choice of which makes a smaller model. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Parts Parts;

struct Parts {
    guint count;
    /* The chosen parts with what they need; NULL when that is no model. */
    GBytes *(*write)(const Parts *parts, const bool *chosen);
    const void *whole;
    const bool *suspects; /* the choice to try first, or NULL */
};

/* The parts last only for the call. */
typedef void UseParts(const Parts *parts, gpointer data);

typedef struct {
    GBytes *text;
    int depth;        /* in brackets: 0 for what stands at the top of the file */
    bool is_c;        /* a part may go on over the end of a line */
    const char *unit; /* the function whose parts are the suspects, or NULL */
} TextCut;

/* The parts are lines and whole blocks. Each needs the parts that introduce the names in it. */
void cut_text_apart(const TextCut *cut, UseParts *use, gpointer data);
