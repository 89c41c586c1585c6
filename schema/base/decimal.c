#include "schema/base/decimal.h"

#include <math.h>

/* A whole number of this many digits and a power of ten up to the last below are both exact in a
 * double, so one division gives the nearest double to their decimal (Clinger's fast path). */
enum {
    EXACT_DIGITS = 15,
    LARGEST_POWER = 22,
};

static const double POWERS[LARGEST_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

#define SMALLEST_WITHOUT_EXPONENT 1e-4 /* as in printf's %g */

double decimal_value(Decimal decimal)
{
    bool is_exact =
        decimal.digits < (guint64)POWERS[EXACT_DIGITS] && decimal.power <= LARGEST_POWER;
    return is_exact ? (double)decimal.digits / POWERS[decimal.power] : NAN;
}

bool decimal_of(double value, Decimal *decimal)
{
    if (!(value >= 0 && value < POWERS[EXACT_DIGITS]))
        return false;
    *decimal = (Decimal){(guint64)value, 0};
    if ((double)decimal->digits == value)
        return true;
    int power = CLAMP(EXACT_DIGITS - 1 - (int)floor(log10(value)), 0, LARGEST_POWER);
    *decimal = (Decimal){llrint(value * POWERS[power]), power};
    for (; decimal->power > 0 && decimal->digits % 10 == 0; decimal->power--)
        decimal->digits /= 10;
    return decimal_value(*decimal) == value;
}

static void append_with_point(GString *out, Decimal decimal)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    char *first = text + sizeof text;
    for (guint64 place = 0; place <= decimal.power || decimal.digits > 0; place++) {
        if (place > 0 && place == decimal.power)
            *--first = '.';
        *--first = (char)('0' + decimal.digits % 10);
        decimal.digits /= 10;
    }
    g_string_append_len(out, first, text + sizeof text - first);
}

void decimal_append_whole(GString *out, guint64 number)
{
    append_with_point(out, (Decimal){number, 0});
}

void decimal_append(GString *out, double value)
{
    Decimal decimal;
    if ((value == 0 || value >= SMALLEST_WITHOUT_EXPONENT) && decimal_of(value, &decimal)) {
        append_with_point(out, decimal);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", value);
    if (g_ascii_strtod(text, NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    g_string_append(out, text);
}
