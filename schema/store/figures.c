#include "schema/store/figures.h"

#include "schema/base/decimal.h"
#include "schema/result.h"

#include <math.h>

enum {
    MOST_DIGITS = 19 /* that cannot overflow 64 bits */
};

static void write_value(GString *out, double value)
{
    Decimal decimal;
    if (!isfinite(value)) {
        g_string_append(out, "null");
    } else if (!decimal_of(value, &decimal)) {
        decimal_append(out, value);
    } else {
        decimal_append_whole(out, decimal.digits);
        if (decimal.power > 0)
            decimal_append_whole(g_string_append(out, "e-"), decimal.power);
    }
}

static void write_series(GString *out, const Series *series)
{
    const GArray *values = series->values;
    if (values->len > 1)
        g_string_append_c(out, '[');
    for (guint i = 0; i < values->len; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        write_value(out, g_array_index(values, double, i));
    }
    if (values->len > 1)
        g_string_append_c(out, ']');
}

char *figures_write(const GPtrArray *slots)
{
    guint count = slots->len;
    while (count > 0 && !slots->pdata[count - 1])
        count--;
    GString *out = g_string_new("[");
    for (guint i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(out, ',');
        if (slots->pdata[i])
            write_series(out, slots->pdata[i]);
        else
            g_string_append(out, "null");
    }
    return g_string_free(g_string_append_c(out, ']'), FALSE);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static guint64 read_digits(const char **at)
{
    guint64 number = 0;
    for (; is_digit(**at); ++*at)
        number = number * 10 + (**at - '0');
    return number;
}

static double read_number(const char **at)
{
    const char *start = *at;
    Decimal decimal = {.digits = read_digits(at)};
    bool is_short = *at > start && *at - start <= MOST_DIGITS;
    if ((*at)[0] == 'e' && (*at)[1] == '-') {
        *at += 2;
        decimal.power = read_digits(at);
    }
    double value = is_short && (**at == ',' || **at == ']') ? decimal_value(decimal) : NAN;
    if (!isnan(value))
        return value;
    *at = start + strcspn(start, ",]");
    return g_ascii_strtod(start, NULL);
}

void figures_read(Figures *figures, const char *text, guint slots)
{
    gsize most = strlen(text) + 1;
    if (most > figures->room) {
        figures->room = most;
        figures->values = g_renew(double, figures->values, most);
        figures->ends = g_renew(guint, figures->ends, most);
    }
    guint count = 0;
    int depth = 0;
    figures->slots = 0;
    for (const char *at = text; *at && figures->slots < slots; at++) {
        if (is_digit(*at) || *at == '-')
            figures->values[count++] = read_number(&at);
        if (!*at)
            break;
        if (depth == 1 && (*at == ',' || *at == ']'))
            figures->ends[figures->slots++] = count;
        depth += (*at == '[') - (*at == ']');
    }
}

void figures_clear(Figures *figures)
{
    g_free(figures->values);
    g_free(figures->ends);
}

Samples figures_at(const Figures *figures, guint slot)
{
    if (slot >= figures->slots)
        return (Samples){0};
    guint start = slot > 0 ? figures->ends[slot - 1] : 0;
    return (Samples){figures->values + start, figures->ends[slot] - start};
}

double samples_mean(Samples samples)
{
    double sum = 0;
    for (guint i = 0; i < samples.count; i++)
        sum += samples.values[i];
    return sum / samples.count;
}
