/* An aligned table for the terminal. Cells are cleaned of control characters. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef enum {
    TONE_PLAIN,
    TONE_BAD,
    TONE_GOOD,
    TONE_QUIET,
    TONE_STRONG,
} Tone;

typedef struct Table Table;

/* `headings` are separated by '|'. One that starts with '>' aligns its column to the right. */
Table *table_new(const char *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Cells fill the rows from left to right. */
void table_add(Table *table, Tone tone, const char *text);
/* The same, and frees `text`. */
void table_take(Table *table, Tone tone, char *text);
void table_print(const Table *table, FILE *out, int indent);

/* Writes `text`, in colour when `out` is a terminal and NO_COLOR is not set. */
void print_in_tone(FILE *out, Tone tone, const char *text);
