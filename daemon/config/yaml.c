#include "daemon/config/yaml.h"

#include "schema/base/each.h"
#include "schema/base/suggest.h"

#define MERGE_KEY "<<"

enum {
    DEEPEST_NESTING = 32,
    MOST_ALIASES = 1000,
};

static bool report_syntax(const char *path, const char *text, const yaml_parser_t *parser,
                          GError **error)
{
    if (parser->error == YAML_READER_ERROR)
        return fail(error, ERROR_INPUT, "%s: byte %zu: %s", path, parser->problem_offset,
                    parser->problem);
    yaml_mark_t mark = parser->problem_mark;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *line = mark.line < g_strv_length(lines) ? lines[mark.line] : "";
    /* A key's colon without its space is noticed only on the next line. */
    const char *previous = mark.line > 0 && *line ? lines[mark.line - 1] : "";
    const char *hint = "";
    if (strstr(line, "\u00A0"))
        hint = "; the line holds a no-break space";
    else if (strstr(previous, ":\u00A0"))
        hint = "; the line before holds a no-break space";
    else if (g_str_has_prefix(line, "```"))
        hint = "; remove the lines of ``` around it";
    else if (strchr(line, '\t'))
        hint = "; indent with spaces, not tabs";
    else if (g_regex_match_simple("\\{[a-z]+\\}|[ \\[]\\*", line, G_REGEX_RAW, 0))
        hint = "; text that holds a {placeholder} or starts with * needs quotes";
    return fail(error, ERROR_INPUT, "%s:%zu:%zu: %s%s%s%s", path, mark.line + 1, mark.column + 1,
                parser->problem, parser->context ? " " : "", parser->context ? parser->context : "",
                hint);
}

/* Walks the events first, since loading takes any depth and ignores a second document. */
static bool check_shape(yaml_parser_t *parser, const char *path, const char *text, GError **error)
{
    int depth = 0;
    int documents = 0;
    int aliases = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return report_syntax(path, text, parser, error);
        size_t line = event.start_mark.line + 1;
        type = event.type;
        yaml_event_delete(&event);
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        documents += type == YAML_MAPPING_START_EVENT && depth == 1;
        aliases += type == YAML_ALIAS_EVENT;
        if (depth > DEEPEST_NESTING || aliases > MOST_ALIASES)
            return fail(error, ERROR_INPUT, "%s:%zu: more than %d levels or %d aliases", path, line,
                        DEEPEST_NESTING, MOST_ALIASES);
        if (documents > 1)
            return fail(error, ERROR_INPUT, "%s:%zu: a second document; remove the ---", path,
                        line);
    }
    return true;
}

static void start_parser(yaml_parser_t *parser, const char *text)
{
    yaml_parser_initialize(parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

bool yaml_open(Yaml *yaml, const char *path, const char *text, GError **error)
{
    yaml->path = path;
    yaml_parser_t parser;
    start_parser(&parser, text);
    bool is_read = check_shape(&parser, path, text, error);
    yaml_parser_delete(&parser);
    start_parser(&parser, text);
    is_read = is_read && (yaml_parser_load(&parser, &yaml->document) ||
                          report_syntax(path, text, &parser, error));
    yaml_parser_delete(&parser);
    return is_read && (yaml_document_get_root_node(&yaml->document) ||
                       fail(error, ERROR_INPUT, "%s is empty", path));
}

void yaml_close(Yaml *yaml)
{
    yaml_document_delete(&yaml->document);
}

char *yaml_place(const Yaml *yaml, const yaml_node_t *node)
{
    return g_strdup_printf("%s:%zu:%zu", yaml->path, node->start_mark.line + 1,
                           node->start_mark.column + 1);
}

bool yaml_fail(const Yaml *yaml, const yaml_node_t *node, GError **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *place = yaml_place(yaml, node);
    return fail(error, ERROR_INPUT, "%s: %s", place, cause);
}

const char *yaml_text(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
    return yaml_text(node) && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           g_strv_contains((const char *[]){"", "~", "null", NULL}, yaml_text(node));
}

static yaml_node_t *node_at(Yaml *yaml, int index)
{
    return yaml_document_get_node(&yaml->document, index);
}

static yaml_node_t *own_member(Yaml *yaml, const yaml_node_t *mapping, const char *key)
{
    if (mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++)
        if (g_strcmp0(yaml_text(node_at(yaml, pair->key)), key) == 0)
            return node_at(yaml, pair->value);
    return NULL;
}

/* What `<<` merges in. It has ended before the mapping starts, which rules out a cycle. */
static yaml_node_t *merged_into(Yaml *yaml, const yaml_node_t *mapping)
{
    yaml_node_t *merged = own_member(yaml, mapping, MERGE_KEY);
    return merged && merged->end_mark.index <= mapping->start_mark.index ? merged : NULL;
}

yaml_node_t *yaml_member(Yaml *yaml, const yaml_node_t *mapping, const char *key)
{
    yaml_node_t *value = NULL;
    for (; mapping && !value; mapping = merged_into(yaml, mapping))
        value = own_member(yaml, mapping, key);
    return value && !is_null(value) ? value : NULL;
}

yaml_node_t *yaml_near(Yaml *yaml, yaml_node_t *mapping, const char *key)
{
    yaml_node_t *value = yaml_member(yaml, mapping, key);
    return value ? value : mapping;
}

/* Such as a dash whose text was commented out. */
static bool is_empty_row(const yaml_node_t *node)
{
    return is_null(node) && !*yaml_text(node);
}

GPtrArray *yaml_items(Yaml *yaml, yaml_node_t *node)
{
    GPtrArray *items = g_ptr_array_new();
    if (node->type != YAML_SEQUENCE_NODE) {
        g_ptr_array_add(items, node);
        return items;
    }
    for (yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (!is_empty_row(node_at(yaml, *item)))
            g_ptr_array_add(items, node_at(yaml, *item));
    return items;
}

bool yaml_read_items(Yaml *yaml, yaml_node_t *node, ReadValue *read, gpointer target,
                     GError **error)
{
    g_autoptr(GPtrArray) items = yaml_items(yaml, node);
    FOR_EACH (yaml_node_t, item, items)
        if (!is_null(item) && !read(yaml, item, target, error))
            return false;
    return true;
}

bool yaml_read_entries(Yaml *yaml, yaml_node_t *node, ReadEntry *read, gpointer target,
                       GError **error)
{
    if (node->type != YAML_MAPPING_NODE)
        return yaml_fail(yaml, node, error, "expected keys with values, as in `key: value`");
    yaml_node_t *merged = merged_into(yaml, node);
    if (merged && !yaml_read_entries(yaml, merged, read, target, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        yaml_node_t *key = node_at(yaml, pair->key);
        yaml_node_t *value = node_at(yaml, pair->value);
        if (!yaml_text(key))
            return yaml_fail(yaml, key, error, "a key has to be a word");
        if (!g_hash_table_add(seen, (gpointer)yaml_text(key)))
            return yaml_fail(yaml, key, error, "the key \"%s\" is given twice", yaml_text(key));
        if (value != merged && !read(yaml, key, value, target, error))
            return false;
    }
    return true;
}

typedef struct {
    const Key *keys;
    char *target;
} KeyedTarget;

static bool read_key(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer data,
                     GError **error)
{
    const KeyedTarget *keyed = data;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Key *known = keyed->keys; known->name; known++) {
        if (g_str_equal(known->name, yaml_text(key)))
            return !known->read || is_null(value) ||
                   known->read(yaml, value, keyed->target + known->offset, error);
        g_ptr_array_add(names, (gpointer)known->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *advice = suggest_advice(yaml_text(key), (const char *const *)names->pdata);
    return yaml_fail(yaml, key, error, "unknown key \"%s\"; %s", yaml_text(key), advice);
}

bool yaml_read_keys(Yaml *yaml, yaml_node_t *node, const Key *keys, gpointer target, GError **error)
{
    return yaml_read_entries(yaml, node, read_key, &(KeyedTarget){keys, target}, error);
}
