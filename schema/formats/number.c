#include "schema/formats/number.h"

#include "schema/base/decimal.h"
#include "schema/base/error.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN 0x2212
#define TYPOGRAPHIC_APOSTROPHE 0x2019

static const char *const ABSENT[] = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};

/* The length in bytes of the thousands separator at `text`, or 0. */
static gsize separator_length(const char *text, char mark)
{
    gunichar character = g_utf8_get_char(text);
    bool separates = character == (mark == '.' ? ',' : '.') || character == '\'' ||
                     character == TYPOGRAPHIC_APOSTROPHE || g_unichar_isspace(character);
    const char *next = g_utf8_next_char(text);
    return separates && g_ascii_isdigit(*next) ? next - text : 0;
}

/* Copies the digits before the decimal mark. Returns what follows them, or NULL when they are
 * grouped neither in threes nor in the Indian way, 12,34,567. */
static const char *copy_whole_part(const char *text, char mark, GString *plain)
{
    gsize digits = strspn(text, DIGITS);
    g_string_append_len(plain, text, (gssize)digits);
    bool may_group = digits >= 1 && digits <= 3 && *text != '0';
    text += digits;
    if (!may_group || !separator_length(text, mark))
        return text;
    while (separator_length(text, mark)) {
        text += separator_length(text, mark);
        digits = strspn(text, DIGITS);
        if (digits != 2 && digits != 3)
            return NULL;
        g_string_append_len(plain, text, (gssize)digits);
        text += digits;
    }
    return digits == 3 ? text : NULL;
}

static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

static double parse_plain(const char *text)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    return end == text || *end || !isfinite(value) ? NAN : value;
}

double number_parse(const char *text, char mark)
{
    if (mark == '.' && !text[strspn(text, DIGITS ".eE+-")])
        return parse_plain(text);
    text = skip_spaces(text);
    bool is_negative = *text == '-' || g_utf8_get_char(text) == MINUS_SIGN;
    if (is_negative || *text == '+')
        text = g_utf8_next_char(text);
    g_autoptr(GString) plain = g_string_new(is_negative ? "-" : "+");
    text = copy_whole_part(text, mark, plain);
    if (!text)
        return NAN;
    if (*text == mark) {
        g_string_append_c(plain, '.');
        text++;
    }
    gsize rest = strspn(text, DIGITS "eE+-");
    if (*skip_spaces(text + rest))
        return NAN;
    g_string_append_len(plain, text, (gssize)rest);
    return parse_plain(plain->str);
}

char *number_text(double value)
{
    GString *text = g_string_new(NULL);
    decimal_append(text, value);
    return g_string_free(text, FALSE);
}

static bool is_absent(const char *text)
{
    for (guint i = 0; i < G_N_ELEMENTS(ABSENT); i++)
        if (g_ascii_strcasecmp(skip_spaces(text), ABSENT[i]) == 0)
            return true;
    return false;
}

typedef struct {
    double with_point;
    double with_comma;
} Readings;

static bool is_ambiguous(const Readings *readings)
{
    return islessgreater(readings->with_point, readings->with_comma);
}

/* Spares most cells a second parse. */
static double parse_with_comma(const char *text, double with_point)
{
    const char *mark = text + strcspn(text, ".,");
    if (!*mark)
        return with_point;
    return *mark == '.' && strspn(mark + 1, DIGITS) > 3 ? NAN : number_parse(text, ',');
}

static bool read_column(const Sheet *sheet, Column column, GArray *numbers, GError **error)
{
    g_autofree Readings *readings = g_new(Readings, sheet->lines->len);
    bool has_points = false;
    bool has_commas = false;
    for (guint row = 0; row < sheet->lines->len; row++) {
        const char *text = sheet_cell(sheet, row, column);
        double with_point = number_parse(text, '.');
        double with_comma = parse_with_comma(text, with_point);
        if (isnan(with_point) && isnan(with_comma) && !is_absent(text))
            return fail(error, ERROR_INPUT,
                        "line %u: the %s \"%s\" is not a number; write one without a unit, or "
                        "leave the cell empty",
                        sheet_line(sheet, row), column_name(column), text);
        has_points |= !isnan(with_point) && isnan(with_comma);
        has_commas |= isnan(with_point) && !isnan(with_comma);
        readings[row] = (Readings){with_point, with_comma};
    }
    for (guint row = 0; row < sheet->lines->len; row++) {
        const char *text = sheet_cell(sheet, row, column);
        const Readings *both = &readings[row];
        /* Where commas separate the cells, a point is a decimal point until a cell shows else. */
        bool is_plain = sheet->separator == ',' && !has_commas && !strchr(text, ',');
        if (is_ambiguous(both) && has_points == has_commas && !is_plain)
            return fail(error, ERROR_INPUT,
                        "line %u: the %s \"%s\" has a decimal mark or a thousands separator, and "
                        "the other rows do not show which; write %.4f or %.0f",
                        sheet_line(sheet, row), column_name(column), text,
                        fmin(both->with_point, both->with_comma),
                        fmax(both->with_point, both->with_comma));
        bool takes_comma = isnan(both->with_point) || (is_ambiguous(both) && has_commas);
        double number = takes_comma ? both->with_comma : both->with_point;
        g_array_append_val(numbers, number);
    }
    return true;
}

GArray *number_column(const Sheet *sheet, Column column, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    return read_column(sheet, column, numbers, error) ? g_steal_pointer(&numbers) : NULL;
}
