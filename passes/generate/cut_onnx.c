/* A piece's messages point into those of the whole model. */
#include "passes/generate/cutting.h"
#include "passes/generate/writers.h"
#include "passes/models/readers.h"
#include "passes/tensors/onnx_data.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

enum {
    /* Before it, weights also had to be listed as inputs. */
    OLDEST_IR_VERSION = 4
};

typedef struct {
    Cutting *cutting;
    Onnx__ModelProto *proto;
    Arena *arena;
    GHashTable *weights;     /* name -> Onnx__TensorProto */
    GHashTable *activations; /* name -> Datum, or NULL before a run */
    GHashTable *declared;    /* name -> Onnx__ValueInfoProto */
} Whole;

static const char *external(const Onnx__TensorProto *tensor, const char *key)
{
    for (gsize i = 0; i < tensor->n_external_data; i++)
        if (g_strcmp0(tensor->external_data[i]->key, key) == 0 && tensor->external_data[i]->value)
            return tensor->external_data[i]->value;
    return "";
}

/* A copy that holds its values, wherever the model keeps them. */
static Onnx__TensorProto *load(const Whole *whole, const Onnx__TensorProto *tensor, GError **error)
{
    Onnx__TensorProto *copy = arena_allocate(whole->arena, 1, sizeof *copy);
    *copy = *tensor;
    const char *location = external(tensor, "location");
    if (!*location)
        return copy;
    g_autofree char *around = g_path_get_dirname(whole->cutting->file);
    g_autofree char *path = g_build_filename(around, location, NULL);
    bool is_inside = !g_regex_match_simple("(^|/)\\.\\.(/|$)", location, G_REGEX_RAW, 0) ||
                     fail(error, ERROR_INPUT, "%s lies outside the model's folder", path);
    g_autoptr(GBytes) file = is_inside ? files_read(path, error) : NULL;
    if (!file)
        return NULL;
    gsize size = g_bytes_get_size(file);
    guint64 offset = g_ascii_strtoull(external(tensor, "offset"), NULL, 10);
    guint64 length = g_ascii_strtoull(external(tensor, "length"), NULL, 10);
    if (offset > size || length > size - offset) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s is cut short", path);
        return NULL;
    }
    length = length ? length : size - offset;
    copy->raw_data = (ProtobufCBinaryData){length, arena_allocate(whole->arena, length + 1, 1)};
    memcpy(copy->raw_data.data, (const char *)g_bytes_get_data(file, NULL) + offset, length);
    copy->has_raw_data = true;
    copy->has_data_location = false;
    copy->n_external_data = 0;
    return copy;
}

/* A Constant node's tensor is a weight like any other. */
static const Onnx__TensorProto *constant_of(const Onnx__NodeProto *node)
{
    bool is_constant = g_str_equal(node->op_type, "Constant") && node->n_output == 1;
    return is_constant && node->n_attribute == 1 ? node->attribute[0]->t : NULL;
}

static bool add_weight(Whole *whole, const Onnx__TensorProto *tensor, char *name, GError **error)
{
    Onnx__TensorProto *loaded = load(whole, tensor, error);
    if (loaded) {
        loaded->name = name ? name : "";
        g_hash_table_insert(whole->weights, loaded->name, loaded);
    }
    return loaded;
}

static bool find_weights(Whole *whole, GError **error)
{
    const Onnx__GraphProto *graph = whole->proto->graph;
    bool ok = true;
    for (gsize i = 0; ok && i < graph->n_initializer; i++)
        ok = add_weight(whole, graph->initializer[i], graph->initializer[i]->name, error);
    for (gsize i = 0; ok && i < graph->n_node; i++)
        if (constant_of(graph->node[i]))
            ok = add_weight(whole, constant_of(graph->node[i]), graph->node[i]->output[0], error);
    return ok;
}

static GBytes *with_graph(const Whole *whole, Onnx__GraphProto *graph)
{
    Onnx__ModelProto model = *whole->proto;
    model.graph = graph;
    model.ir_version = MAX(model.ir_version, OLDEST_IR_VERSION);
    model.n_training_info = model.n_metadata_props = 0;
    return protobuf_pack(&model.base);
}

static DataSet *run_exposed(const Whole *whole, GError **error)
{
    Onnx__GraphProto graph = *whole->proto->graph;
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    for (gsize i = 0; i < graph.n_node; i++) {
        Onnx__NodeProto *node = graph.node[i];
        if (constant_of(node))
            continue;
        g_ptr_array_add(nodes, node);
        for (gsize o = 0; o < node->n_output; o++) {
            Onnx__ValueInfoProto *output =
                arena_new_message(whole->arena, &onnx__value_info_proto__descriptor);
            output->name = node->output[o];
            if (*output->name)
                g_ptr_array_add(outputs, output);
        }
    }
    guint weight_count = 0;
    g_autofree char **names =
        (char **)g_hash_table_get_keys_as_array(whole->weights, &weight_count);
    graph.initializer =
        (Onnx__TensorProto **)arena_allocate(whole->arena, weight_count, sizeof(void *));
    for (graph.n_initializer = 0; graph.n_initializer < weight_count; graph.n_initializer++)
        graph.initializer[graph.n_initializer] =
            g_hash_table_lookup(whole->weights, names[graph.n_initializer]);
    graph.node = (Onnx__NodeProto **)nodes->pdata;
    graph.n_node = nodes->len;
    graph.output = (Onnx__ValueInfoProto **)outputs->pdata;
    graph.n_output = outputs->len;
    g_autoptr(GBytes) exposed = with_graph(whole, &graph);
    DataSet *run = cutting_run(whole->cutting, exposed, outputs->len, error);
    if (!run)
        return NULL;
    for (guint i = 0; i < outputs->len; i++)
        datum_rename(run->outputs->pdata[i], graph.output[i]->name);
    FOR_EACH (Datum, input, run->inputs)
        g_hash_table_replace(whole->activations, input->name, input);
    FOR_EACH (Datum, output, run->outputs)
        g_hash_table_replace(whole->activations, output->name, output);
    return run;
}

static void add_operand(const Whole *whole, char *name, GPtrArray *names)
{
    bool is_outer = name && (g_hash_table_contains(whole->weights, name) ||
                             g_hash_table_contains(whole->activations, name));
    if (is_outer && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, name);
}

/* With what its subgraphs read of the main graph. */
static void find_operands(const Whole *whole, const Onnx__NodeProto *node, GPtrArray *names)
{
    for (gsize i = 0; i < node->n_input; i++)
        add_operand(whole, node->input[i], names);
    for (gsize i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *graph = node->attribute[i]->g;
        for (gsize n = 0; graph && n < graph->n_node; n++)
            find_operands(whole, graph->node[n], names);
        for (gsize o = 0; graph && o < graph->n_output; o++)
            add_operand(whole, graph->output[o]->name, names);
    }
}

static void key_add_message(GChecksum *key, const ProtobufCMessage *message)
{
    g_autoptr(GBytes) bytes = protobuf_pack(message);
    g_checksum_update(key, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

static void key_add_weight(GChecksum *key, const Onnx__TensorProto *weight)
{
    Onnx__TensorProto form = ONNX__TENSOR_PROTO__INIT;
    gsize count = 1;
    for (gsize i = 0; i < weight->n_dims; i++)
        count *= (gsize)weight->dims[i];
    if (key_takes_values(onnx_type_name(weight->data_type), count))
        form = *weight;
    form.name = NULL;
    form.has_data_type = true;
    form.data_type = weight->data_type;
    form.n_dims = weight->n_dims;
    form.dims = weight->dims;
    key_add_message(key, &form.base);
}

static Onnx__ValueInfoProto **describe_all(Arena *arena, const GPtrArray *data, size_t *count)
{
    Onnx__ValueInfoProto **list =
        (Onnx__ValueInfoProto **)arena_allocate(arena, data->len, sizeof(void *));
    FOR_EACH (const Datum, datum, data) {
        list[(*count)++] = onnx_describe(arena, datum->name, datum->type,
                                         (const gint64 *)datum->shape->data, datum->shape->len);
    }
    return list;
}

static bool are_tensors(const GPtrArray *data)
{
    FOR_EACH (const Datum, datum, data)
        if (!datum->type)
            return false;
    return true;
}

static bool cut_node(const Whole *whole, Onnx__NodeProto *node, GError **error)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    g_autoptr(DataSet) set = cutting_new_set();
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    find_operands(whole, node, operands);
    FOR_EACH (const char, name, operands) {
        Onnx__TensorProto *weight = g_hash_table_lookup(whole->weights, name);
        Datum *activation = g_hash_table_lookup(whole->activations, name);
        if (weight) {
            g_ptr_array_add(weights, weight);
            key_add_weight(key, weight);
        } else {
            g_ptr_array_add(set->inputs, activation);
            key_add_activation(key, activation);
        }
    }
    for (gsize i = 0; i < node->n_output; i++)
        if (*node->output[i]) {
            Datum *result = g_hash_table_lookup(whole->activations, node->output[i]);
            g_ptr_array_add(set->outputs, result);
            key_add_activation(key, result);
        }
    for (gsize i = 0; i < node->n_attribute; i++)
        key_add_message(key, &node->attribute[i]->base);

    if (!are_tensors(set->inputs) || !are_tensors(set->outputs))
        cutting_leave_out(whole->cutting, node->op_type, "it takes or gives what is no tensor");
    else if (set->inputs->len == 0)
        cutting_leave_out(whole->cutting, node->op_type, "it takes only constants");
    else if (cutting_is_new(whole->cutting, node->op_type, key)) {
        Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
        graph.name = node->op_type;
        graph.n_node = 1;
        graph.node = &node;
        graph.n_initializer = weights->len;
        graph.initializer = (Onnx__TensorProto **)weights->pdata;
        graph.input = describe_all(whole->arena, set->inputs, &graph.n_input);
        graph.output = describe_all(whole->arena, set->outputs, &graph.n_output);
        g_autoptr(GBytes) piece = with_graph(whole, &graph);
        return cutting_write(whole->cutting, node->op_type, piece, set, error);
    }
    return true;
}

static bool cut_nodes(Whole *whole, GError **error)
{
    g_autoptr(DataSet) run = run_exposed(whole, error);
    if (!run)
        return false;
    const Onnx__GraphProto *graph = whole->proto->graph;
    for (gsize i = 0; i < graph->n_node; i++)
        if (!constant_of(graph->node[i]) &&
            cutting_wants(whole->cutting, graph->node[i]->op_type) &&
            !cut_node(whole, graph->node[i], error))
            return false;
    return true;
}

/* Adds the value to the graph's inputs or outputs, if its type is known. */
static bool add_end(const Whole *whole, Arena *arena, char *name, GPtrArray *ends)
{
    Onnx__ValueInfoProto *end = g_hash_table_lookup(whole->declared, name);
    const Datum *datum = g_hash_table_lookup(whole->activations, name);
    if (!end && datum && datum->type)
        end = onnx_describe(arena, name, datum->type, (const gint64 *)datum->shape->data,
                            datum->shape->len);
    if (end)
        g_ptr_array_add(ends, end);
    return end;
}

/* Goes backwards, so that a node's users are known before it. */
static GBytes *write_chosen(const Parts *parts, const bool *chosen)
{
    const Whole *whole = parts->whole;
    const Onnx__GraphProto *all = whole->proto->graph;
    g_autoptr(GPtrArray) arena = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GPtrArray) inner = g_ptr_array_new();
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    g_autoptr(GPtrArray) weights = g_ptr_array_new();
    for (gsize i = all->n_node; i-- > 0;) {
        Onnx__NodeProto *node = all->node[i];
        if (constant_of(node)
                ? !g_ptr_array_find_with_equal_func(needed, node->output[0], g_str_equal, NULL)
                : !chosen[i])
            continue;
        for (gsize o = 0; o < node->n_output; o++) {
            guint at;
            bool is_used =
                g_ptr_array_find_with_equal_func(needed, node->output[o], g_str_equal, &at);
            if (is_used)
                g_ptr_array_remove_index(needed, at);
            if (!is_used || g_hash_table_contains(whole->declared, node->output[o]))
                add_end(whole, arena, node->output[o], is_used ? inner : outputs);
        }
        find_operands(whole, node, needed);
        g_ptr_array_insert(nodes, 0, node);
    }
    FOR_EACH (char, name, needed) {
        if (g_hash_table_contains(whole->weights, name))
            g_ptr_array_add(weights, g_hash_table_lookup(whole->weights, name));
        else if (!add_end(whole, arena, name, inputs))
            return NULL;
    }
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = all->name;
    graph.node = (Onnx__NodeProto **)nodes->pdata;
    graph.n_node = nodes->len;
    graph.initializer = (Onnx__TensorProto **)weights->pdata;
    graph.n_initializer = weights->len;
    graph.input = (Onnx__ValueInfoProto **)inputs->pdata;
    graph.n_input = inputs->len;
    graph.value_info = (Onnx__ValueInfoProto **)inner->pdata;
    graph.n_value_info = inner->len;
    graph.output = (Onnx__ValueInfoProto **)outputs->pdata;
    graph.n_output = outputs->len;
    return outputs->len ? with_graph(whole, &graph) : NULL;
}

static void declare(const Whole *whole, Onnx__ValueInfoProto **values, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (!values[i]->name || !values[i]->type)
            continue;
        g_hash_table_insert(whole->declared, values[i]->name, values[i]);
        g_hash_table_insert(whole->activations, values[i]->name, NULL);
    }
}

static bool offer_parts(const Whole *whole, GError **error)
{
    const Onnx__GraphProto *graph = whole->proto->graph;
    declare(whole, graph->input, graph->n_input);
    declare(whole, graph->value_info, graph->n_value_info);
    declare(whole, graph->output, graph->n_output);
    bool is_all_declared = true;
    for (gsize i = 0; i < graph->n_node; i++)
        for (gsize o = 0; !constant_of(graph->node[i]) && o < graph->node[i]->n_output; o++)
            if (*graph->node[i]->output[o] &&
                g_hash_table_insert(whole->activations, graph->node[i]->output[o], NULL))
                is_all_declared = false;
    g_autoptr(DataSet) run = is_all_declared ? NULL : run_exposed(whole, error);
    whole->cutting->use(&(Parts){graph->n_node, write_chosen, whole, NULL}, whole->cutting->data);
    return is_all_declared || run;
}

bool cut_onnx(Cutting *cutting, GError **error)
{
    ProtobufCMessage *message =
        protobuf_unpack(&onnx__model_proto__descriptor, g_bytes_get_data(cutting->bytes, NULL),
                        g_bytes_get_size(cutting->bytes), error);
    g_autoptr(GPtrArray) arena = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) weights = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) activations = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    Whole whole = {cutting, (Onnx__ModelProto *)message, arena, weights, activations, declared};
    bool ok = message && find_weights(&whole, error) &&
              (cutting->use ? offer_parts(&whole, error) : cut_nodes(&whole, error));
    protobuf_c_message_free_unpacked(message, NULL);
    return ok;
}
