/* Doubles as decimal text that reads back exactly, mostly without printf() and strtod(). */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `digits` divided by ten to the `power`. */
typedef struct {
    guint64 digits;
    guint64 power;
} Decimal;

/* False for a value that is negative, or needs more than 15 digits or 22 places. */
bool decimal_of(double value, Decimal *decimal);
/* NAN beyond those limits. */
double decimal_value(Decimal decimal);

void decimal_append_whole(GString *out, guint64 number);
void decimal_append(GString *out, double value);
