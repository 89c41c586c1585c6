/* A module as `tvm.ir.save_json` writes it: a list of nodes that refer to each other by index.
 * Releases differ in what they call a field, so a field is asked for by all of its names. */
#include "passes/models/tvm.h"
#include "schema/base/json.h"

enum {
    MOST_RESULTS = 10000 /* tuples may share their parts, so a small file could unfold for ever */
};

static const struct {
    const char *kind;
    const char *name;
} CONSTRUCTS[] = {
    {"relay.If", "if"},
    {"relay.Match", "match"},
    {"relay.RefCreate", "ref"},
    {"relay.RefRead", "ref_read"},
    {"relay.RefWrite", "ref_write"},
    {"relay.Function", "fn"},
    {"relax.expr.If", "if"},
    {"relax.expr.DataflowBlock", "dataflow"},
    {"relax.expr.MatchCast", "match_cast"},
    {"relax.expr.Function", "function"},
    {"tir.PrimFunc", "prim_func"},
    {"tirx.PrimFunc", "prim_func"},
};

/* `keys` are joined by spaces. */
static const json_t *member(const json_t *object, const char *keys)
{
    for (gsize length; *keys; keys += length + (keys[length] == ' ')) {
        length = strcspn(keys, " ");
        const json_t *value = json_object_getn(object, keys, length);
        if (value)
            return value;
    }
    return NULL;
}

static const char *kind_of(const json_t *node)
{
    const char *kind = json_string_value(member(node, "type type_key"));
    return kind ? kind : "";
}

/* Whatever its namespace. */
static bool is_a(const json_t *node, const char *name)
{
    const char *dot = strrchr(kind_of(node), '.');
    return g_str_equal(dot ? dot + 1 : kind_of(node), name);
}

static const json_t *field(const json_t *node, const char *keys)
{
    return member(member(node, "data attrs"), keys);
}

/* Older releases write every number as text. */
static gint64 number_of(const json_t *value)
{
    if (json_is_string(value))
        return g_ascii_strtoll(json_string_value(value), NULL, 10);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static const json_t *node_at(const json_t *nodes, const json_t *index)
{
    return json_array_get(nodes, (size_t)number_of(index));
}

static const json_t *follow(const json_t *nodes, const json_t *node, const char *keys)
{
    return node_at(nodes, field(node, keys));
}

static const json_t *items(const json_t *nodes, const json_t *node, const char *keys)
{
    return json_object_get(follow(nodes, node, keys), "data");
}

static const char *text_of(const json_t *node)
{
    const char *text = json_string_value(member(node, "repr_str data"));
    return text ? text : "";
}

static const char *name_of(const json_t *nodes, const json_t *variable)
{
    const json_t *identity = follow(nodes, variable, "vid");
    return text_of(follow(nodes, identity ? identity : variable, "name name_hint"));
}

static void read_dimension(const json_t *nodes, const json_t *node, Tensor *tensor)
{
    const json_t *value = field(node, "value");
    const json_t *boxed = json_is_integer(value) ? node_at(nodes, value) : NULL;
    if (!is_a(node, "IntImm")) {
        const char *name = json_string_value(field(node, "name"));
        bool is_index = !name || g_ascii_isdigit(*name);
        tvm_add_dimension(tensor, -1, is_index ? name_of(nodes, node) : name);
    } else if (boxed && is_a(follow(nodes, node, "ty"), "PrimType")) {
        tvm_add_dimension(tensor, number_of(json_object_get(boxed, "data")), NULL);
    } else {
        tvm_add_dimension(tensor, number_of(value), NULL);
    }
}

static void read_type(const json_t *nodes, const json_t *type, Tensor *tensor)
{
    if (is_a(type, "ShapeType") || is_a(type, "ShapeStructInfo")) { /* ONNX's Shape gives one */
        tensor->type = tensor_type_named("INT64");
        tvm_start_shape(tensor);
        tvm_add_dimension(tensor, number_of(field(type, "ndim")), NULL);
    }
    if (!is_a(type, "TensorType") && !is_a(type, "TensorStructInfo"))
        return;
    const json_t *element = field(type, "dtype");
    if (json_is_integer(element))
        element = field(node_at(nodes, element), "dtype");
    tensor->type = tensor_type_named(json_string_value(element));
    const json_t *shape = follow(nodes, type, "shape");
    const json_t *sizes =
        is_a(shape, "ShapeExpr") ? items(nodes, shape, "values") : json_object_get(shape, "data");
    if (!is_a(shape, "ShapeExpr") && !is_a(shape, "Array")) {
        tvm_set_rank(tensor, number_of(field(type, "ndim")));
        return;
    }
    tvm_start_shape(tensor);
    for (size_t i = 0; i < json_array_size(sizes); i++)
        read_dimension(nodes, node_at(nodes, json_array_get(sizes, i)), tensor);
}

static void read_results(Model *model, const json_t *nodes, const json_t *type, guint depth)
{
    const json_t *parts = depth < DEEPEST_TUPLE ? items(nodes, type, "fields") : NULL;
    if (json_array_size(parts) == 0)
        read_type(nodes, type, tvm_add_output(model));
    for (size_t i = 0; i < json_array_size(parts) && model->outputs->len < MOST_RESULTS; i++)
        read_results(model, nodes, node_at(nodes, json_array_get(parts, i)), depth + 1);
}

static void read_signature(Model *model, const json_t *nodes, const json_t *function)
{
    const json_t *parameters = items(nodes, function, "params");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *variable = node_at(nodes, json_array_get(parameters, i));
        const char *keys = model->format == MODEL_RELAY ? "type_annotation" : "ty struct_info_";
        read_type(nodes, follow(nodes, variable, keys),
                  tvm_add_input(model, name_of(nodes, variable)));
    }
    const json_t *result = follow(nodes, function, "ret_ty ret_struct_info ret_type");
    if (*kind_of(result))
        read_results(model, nodes, result, 0);
}

/* A function is a construct only inside another. */
static void count_node(Model *model, const json_t *nodes, const json_t *node, bool is_global)
{
    const json_t *callee = is_a(node, "Call") ? follow(nodes, node, "op") : NULL;
    const char *name = text_of(callee);
    if (is_a(callee, "Op") && (model->format == MODEL_RELAY || g_str_has_prefix(name, "relax.")))
        tvm_add_operator(model, name);
    for (guint i = 0; i < G_N_ELEMENTS(CONSTRUCTS); i++)
        if (g_str_equal(kind_of(node), CONSTRUCTS[i].kind) &&
            !(is_global && is_a(node, "Function")))
            tvm_add_operator(model, CONSTRUCTS[i].name);
}

bool tvm_json_read(Model *model, const char *bytes, gsize size, GError **error)
{
    json_error_t problem;
    g_autofree char *text = g_strndup(bytes, size);
    json_blank_non_finite(text);
    g_autoptr(json_t) file = json_loadb(text, size, JSON_ALLOW_NUL, &problem);
    if (!file)
        return fail(error, ERROR_INPUT, "line %d is not JSON", problem.line);
    const json_t *nodes = json_object_get(file, "nodes");
    const json_t *module = node_at(nodes, member(file, "root_index root"));
    if (!is_a(module, "IRModule"))
        return fail(error, ERROR_INPUT, "its root is no module");

    g_autoptr(GHashTable) globals = g_hash_table_new(NULL, NULL);
    const json_t *pairs = items(nodes, module, "functions");
    const json_t *entry = NULL;
    for (size_t i = 0; i < json_array_size(pairs); i += 2) {
        const json_t *function = node_at(nodes, json_array_get(pairs, i + 1));
        g_hash_table_add(globals, (gpointer)function);
        if (g_str_equal(name_of(nodes, node_at(nodes, json_array_get(pairs, i))), "main"))
            entry = function;
    }
    read_signature(model, nodes, entry);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        count_node(model, nodes, node, g_hash_table_contains(globals, node));
    }
    return true;
}
