#include "passes/generate/graph.h"

#include "passes/generate/listing.h"
#include "schema/base/each.h"

gint64 value_declared_size(const Value *value, guint axis)
{
    return value->is_open || value->form.dynamic >> axis & 1 ? -1 : value->form.shape[axis];
}

static void value_free(gpointer data)
{
    Value *value = data;
    g_free(value->name);
    g_clear_pointer(&value->data, datum_free);
    g_free(value);
}

static void node_free(gpointer data)
{
    Operation *node = data;
    g_free(node->name);
    g_ptr_array_unref(node->operands);
    g_ptr_array_unref(node->results);
    json_decref(node->attributes);
    g_datalist_clear(&node->subgraphs);
    g_free(node);
}

Graph *graph_new(ModelFormat format, const char *name, guint32 seed)
{
    Graph graph = {.format = format,
                   .name = g_strdup(name),
                   .prefix = g_strdup(""),
                   .values = g_ptr_array_new_with_free_func(value_free),
                   .nodes = g_ptr_array_new_with_free_func(node_free),
                   .inputs = g_ptr_array_new(),
                   .outputs = g_ptr_array_new(),
                   .named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .absent = {.name = ""},
                   .random = g_rand_new_with_seed(seed)};
    return g_memdup2(&graph, sizeof graph);
}

void graph_free(Graph *graph)
{
    g_free(graph->name);
    g_free(graph->prefix);
    g_ptr_array_unref(graph->values);
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->inputs);
    g_ptr_array_unref(graph->outputs);
    g_hash_table_unref(graph->named);
    g_rand_free(graph->random);
    g_free(graph);
}

static Value *add_value(Graph *graph, const char *stem, Form form)
{
    guint index = graph->values->len;
    Value *value = g_new(Value, 1);
    *value = (Value){.name = g_strdup_printf("%s%s_%u", graph->prefix, stem, index),
                     .form = form,
                     .index = index};
    g_ptr_array_add(graph->values, value);
    return value;
}

Value *graph_add_input(Graph *graph, Form form)
{
    Value *input = add_value(graph, "input", form);
    g_ptr_array_add(graph->inputs, input);
    return input;
}

Value *graph_add_result(Graph *graph, Operation *node, Form form)
{
    Value *result = add_value(graph, node->name, form);
    g_ptr_array_add(node->results, result);
    return result;
}

DataSet *graph_draw_inputs(const Graph *graph, guint32 seed)
{
    /* Apart from the weights' numbers, which start from the bare seed. */
    g_autoptr(GRand) random = g_rand_new_with_seed_array(&seed, 1);
    g_autoptr(GPtrArray) inputs = data_new();
    FOR_EACH (const Value, input, graph->inputs)
        g_ptr_array_add(inputs, form_draw(&input->form, input->name, random));
    return data_set_new("seeded values", inputs);
}

static bool is_literal(const char *word)
{
    return !g_ascii_isalpha(*word) || strchr(word, ':') ||
           g_strv_contains((const char *[]){"true", "false", NULL}, word);
}

static Value *add_seeded(Graph *graph, const char *word, const ElementType *type)
{
    bool is_state = g_str_has_prefix(word, "state");
    Value *value =
        add_value(graph, is_state ? "state" : "weights", form_parse(word, graph->format, type));
    value->is_state = is_state;
    value->data = is_state ? NULL : form_draw(&value->form, value->name, graph->random);
    return value;
}

static void append_literal(Value *constant, gsize *count, const json_t *literal)
{
    for (size_t i = 0; i < json_array_size(literal); i++)
        append_literal(constant, count, json_array_get(literal, i));
    if (!json_is_array(literal))
        form_set(&constant->form, constant->data, (*count)++,
                 json_is_true(literal) ? 1 : json_number_value(literal));
}

static Value *add_literal(Graph *graph, const char *word, const ElementType *type)
{
    const char *colon = strchr(word, ':');
    g_autoptr(json_t) literal = json_loads(colon ? colon + 1 : word, JSON_DECODE_ANY, NULL);
    g_assert(literal);
    Form form = {0};
    const json_t *first = literal;
    for (; json_is_array(first); first = json_array_get(first, 0))
        form.shape[form.rank++] = (gint64)json_array_size(first);
    g_autofree char *named = colon ? g_strndup(word, (gsize)(colon - word)) : NULL;
    const char *index = graph->format == MODEL_ONNX ? "int64" : "int32";
    const char *implied = json_is_boolean(first) ? "bool" : json_is_real(first) ? "float" : index;
    Form elements = form_parse(named ? named : implied, graph->format, type);
    Value *constant = add_value(graph, "constant", form_retyped(form, &elements));
    constant->data = form_new_tensor(&constant->form, constant->name);
    append_literal(constant, &(gsize){0}, literal);
    return constant;
}

Value *graph_shared_constant(Graph *graph, const char *word, const ElementType *type)
{
    g_autofree char *key = g_strconcat(word, " ", type ? type->name : "", NULL);
    Value *constant = g_hash_table_lookup(graph->named, key);
    if (!constant) {
        constant = (is_literal(word) ? add_literal : add_seeded)(graph, word, type);
        g_hash_table_insert(graph->named, g_steal_pointer(&key), constant);
    }
    return constant;
}

static Value *find_named(const Graph *graph, const char *name)
{
    Value *value = g_hash_table_lookup(graph->named, name);
    return value || !graph->outer ? value : find_named(graph->outer, name);
}

static Value *operand_of(Graph *graph, const char *word, Value *const *inputs,
                         const ElementType *type)
{
    if (*word == '$')
        return inputs[g_ascii_digit_value(word[1]) - 1];
    if (g_str_equal(word, "null"))
        return &graph->absent;
    Value *named = find_named(graph, word);
    if (named)
        return named;
    return (is_literal(word) ? graph_shared_constant : add_seeded)(graph, word, type);
}

/* Words such as x:float[4] become the results of `node`, or without one the graph's inputs. */
static void declare(Graph *graph, Operation *node, char **words, const ElementType *type)
{
    for (; *words; words++) {
        const char *colon = strchr(*words, ':');
        Form form = form_parse(colon ? colon + 1 : "float", graph->format, type);
        g_hash_table_insert(graph->named, g_strndup(*words, strcspn(*words, ":")),
                            node ? graph_add_result(graph, node, form)
                                 : graph_add_input(graph, form));
    }
}

static Operation *add_node(Graph *graph, const char *call, Value *const *inputs, bool are_implied,
                           const ElementType *type);

/* `inputs` are those of the table's call that the graph belongs to. */
static Graph *follow_listing(Graph *graph, Value *const *inputs, const ElementType *type)
{
    g_auto(GStrv) lines = listing_lines(graph->format, graph->name);
    g_auto(GStrv) head = g_strsplit(lines[0], " ", 0);
    declare(graph, NULL, head + 2, type);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) sides = g_strsplit(*line, " = ", 2);
        g_auto(GStrv) words = g_strsplit(sides[0], " ", 0);
        if (sides[1])
            declare(graph, add_node(graph, sides[1], inputs, false, type), words, type);
        for (char **word = words + 1; !sides[1] && *word; word++)
            g_ptr_array_add(graph->outputs, operand_of(graph, *word, inputs, type));
    }
    return graph;
}

Graph *graph_from_listing(ModelFormat format, const char *name, guint32 seed)
{
    return follow_listing(graph_new(format, name, seed), (Value *[]){NULL}, NULL);
}

static Graph *new_subgraph(Graph *outer, const char *key, const char *name)
{
    Graph *graph = graph_new(outer->format, name, g_rand_int(outer->random));
    g_free(graph->prefix);
    graph->prefix = g_strdup_printf("%s%s_%u/", outer->prefix, key, outer->nodes->len);
    graph->outer = outer;
    return graph;
}

static Operation *add_node(Graph *graph, const char *call, Value *const *inputs, bool are_implied,
                           const ElementType *type)
{
    g_auto(GStrv) words = g_strsplit(call, " ", 0);
    Operation *node = g_new(Operation, 1);
    *node = (Operation){.name = g_strdup(words[0]),
                        .operands = g_ptr_array_new(),
                        .results = g_ptr_array_new(),
                        .attributes = json_object()};
    for (guint i = 0; are_implied && inputs[i]; i++)
        g_ptr_array_add(node->operands, inputs[i]);
    for (char **word = words + 1; *word; word++) {
        g_auto(GStrv) pair = g_strsplit(*word, "=", 2);
        if (!pair[1]) {
            g_ptr_array_add(node->operands, operand_of(graph, *word, inputs, type));
        } else if (g_str_equal(pair[0], "version")) {
            node->version = (int)g_ascii_strtoll(pair[1], NULL, 10);
        } else {
            json_t *value = json_loads(pair[1], JSON_DECODE_ANY, NULL);
            json_object_set_new(node->attributes, pair[0], value ? value : json_string(pair[1]));
        }
        if (pair[1] && *pair[1] == '{') {
            g_autofree char *name = g_strndup(pair[1] + 1, strlen(pair[1]) - 2);
            Graph *subgraph = follow_listing(new_subgraph(graph, pair[0], name), inputs, type);
            g_datalist_set_data_full(&node->subgraphs, pair[0], subgraph,
                                     (GDestroyNotify)graph_free);
        }
    }
    g_ptr_array_add(graph->nodes, node);
    return node;
}

Operation *graph_call(Graph *graph, const char *call, Value *const *inputs, const ElementType *type)
{
    return add_node(graph, call, inputs, !strchr(call, '$'), type);
}
