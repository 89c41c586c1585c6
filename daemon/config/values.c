#include "daemon/config/values.h"

#include "schema/base/each.h"
#include "schema/base/suggest.h"

#include <math.h>

typedef struct {
    const char *spellings; /* between spaces */
    double factor;
} Suffix;

static const Suffix DURATIONS[] = {
    {"  s sec secs second seconds ", 1},
    {" ms ", 0.001},
    {" m min mins minute minutes ", 60},
    {" h hr hour hours ", 3600},
    {" d day days ", 86400},
    {NULL, 0},
};
static const Suffix SIZES[] = {
    {"  b ", 1}, {" k kb kib ", 0x1p10}, {" m mb mib ", 0x1p20}, {" g gb gib ", 0x1p30}, {NULL, 0},
};
static const Suffix PERCENTAGES[] = {{" % ", 0.01}, {NULL, 0}};

/* Larger figures would overflow the clocks and limits that they are handed to. */
#define LARGEST_QUANTITY 1e12
#define DURATION "a duration above 0, such as 45s, 10m or 1h30m"

static bool expect_text(Yaml *yaml, yaml_node_t *node, GError **error)
{
    return yaml_text(node) ||
           yaml_fail(yaml, node, error, "expected text, not %s",
                     node->type == YAML_MAPPING_NODE ? "a mapping; a {placeholder} needs quotes"
                                                     : "a list");
}

bool read_text(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!expect_text(yaml, node, error))
        return false;
    if (!*yaml_text(node))
        return yaml_fail(yaml, node, error, "the value is empty");
    g_free(*(char **)field);
    *(char **)field = g_strdup(yaml_text(node));
    return true;
}

bool read_list(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(yaml, node);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    FOR_EACH (yaml_node_t, item, items) {
        if (!expect_text(yaml, item, error))
            return false;
        g_strv_builder_add(list, yaml_text(item));
    }
    g_strfreev(*(GStrv *)field);
    *(GStrv *)field = g_strv_builder_end(list);
    return true;
}

bool read_words(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    if (!yaml_text(node))
        return read_list(yaml, node, field, error);
    g_autoptr(GError) problem = NULL;
    g_clear_pointer((GStrv *)field, g_strfreev);
    return g_shell_parse_argv(yaml_text(node), NULL, field, &problem) ||
           yaml_fail(yaml, node, error, "%s", problem->message);
}

bool read_choice(Yaml *yaml, yaml_node_t *node, const char *const *choices, gpointer field,
                 GError **error)
{
    if (!expect_text(yaml, node, error))
        return false;
    g_free(*(char **)field);
    *(char **)field = g_ascii_strdown(yaml_text(node), -1);
    if (g_strv_contains(choices, *(char **)field))
        return true;
    g_autofree char *advice = suggest_advice(yaml_text(node), choices);
    return yaml_fail(yaml, node, error, "unknown value \"%s\"; %s", yaml_text(node), advice);
}

bool read_flag(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    static const char *const FLAGS[] = {"true", "false", "yes", "no", "on", "off", NULL};
    g_autofree char *word = NULL;
    if (!read_choice(yaml, node, FLAGS, (gpointer)&word, error))
        return false;
    *(bool *)field = g_strv_contains((const char *[]){"true", "yes", "on", NULL}, word);
    return true;
}

bool read_count(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    gint64 count = 0;
    if (!yaml_text(node) ||
        !g_ascii_string_to_signed(yaml_text(node), 10, 1, G_MAXINT, &count, NULL))
        return yaml_fail(yaml, node, error, "expected a whole number of 1 or more");
    *(int *)field = (int)count;
    return true;
}

/* The sum of numbers with suffixes, or NAN. */
static double parse_quantity(const char *text, const Suffix *suffixes)
{
    double sum = 0;
    for (char *rest = (char *)text; *rest; rest += strspn(rest, " ")) {
        if (!g_ascii_isdigit(*rest) && !(*rest == '.' && g_ascii_isdigit(rest[1])))
            return NAN;
        double number = g_ascii_strtod(rest, &rest);
        rest += strspn(rest, " ");
        int length = (int)strcspn(rest, " 0123456789");
        g_autofree char *spelling = g_strdup_printf(" %.*s ", length, rest);
        const Suffix *suffix = suffixes;
        while (suffix->spellings && !strcasestr(suffix->spellings, spelling))
            suffix++;
        if (!suffix->spellings || (length == 0 && (*rest || sum > 0)))
            return NAN;
        sum += number * suffix->factor;
        rest += length;
    }
    return sum;
}

static bool read_quantity(Yaml *yaml, yaml_node_t *node, const Suffix *suffixes,
                          const char *example, double *value, GError **error)
{
    *value = yaml_text(node) ? parse_quantity(yaml_text(node), suffixes) : NAN;
    return (*value > 0 && *value <= LARGEST_QUANTITY) ||
           yaml_fail(yaml, node, error, "expected %s", example);
}

bool read_duration(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_quantity(yaml, node, DURATIONS, DURATION, field, error);
}

bool duration_parse(const char *text, double *seconds, GError **error)
{
    *seconds = parse_quantity(text, DURATIONS);
    return (*seconds > 0 && *seconds <= LARGEST_QUANTITY) ||
           fail(error, ERROR_INPUT, "\"%s\" is not " DURATION, text);
}

bool read_size(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return read_quantity(yaml, node, SIZES, "a size above 0, such as 500M or 2G", field, error);
}

bool read_fraction(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    *(double *)field = 0;
    return (yaml_text(node) && g_ascii_strcasecmp(yaml_text(node), "off") == 0) ||
           read_quantity(yaml, node, PERCENTAGES, "a percentage such as 0.5%, or off", field,
                         error);
}
