/* Circle and TFLite. The model was verified when it was read. */
#include "passes/generate/cutting.h"
#include "passes/generate/flatbuilder.h"
#include "passes/models/circle_schema.h"
#include "passes/models/flatbuffer.h"
#include "passes/models/readers.h"
#include "schema/base/each.h"

/* Options are copied as bytes, but for the vector that these hold as their first field. */
static const gint64 HOLD_A_VECTOR[] = {RESHAPE_OPTIONS, SQUEEZE_OPTIONS, BUCKETIZE_OPTIONS};
/* These refer to subgraphs or to resources, or have options that cannot be copied so. */
static const char *const ENTANGLED[] = {
    "IF",        "WHILE",      "CALL",          "CALL_ONCE",       "RUN_MODEL", "CONCAT_EMBEDDINGS",
    "HASHTABLE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE", NULL};

typedef struct {
    Cutting *cutting;
    FlatTable root;
    FlatTable graph;
    FlatVector tensors;
    FlatVector operators;
    Datum **activations; /* by tensor; NULL for the others */
} Whole;

/* Operators, and the tensors that they touch. */
typedef struct {
    const FlatTable *operators;
    guint count;
    GArray *tensors; /* gint32: their indexes in the whole model, in the piece's order */
    GArray *inputs;  /* gint32: indexes in the piece */
    GArray *outputs;
} Piece;

static const guint OPERAND_LISTS[] = {OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_INTERMEDIATES};

static const guint8 *elements_of(FlatVector vector)
{
    return vector.buffer->bytes + vector.at;
}

static FlatVector weights_of(const Whole *whole, FlatTable tensor)
{
    FlatTable buffer = flat_table_at(flat_vector(whole->root, ROOT_BUFFERS, 4),
                                     flat_integer(tensor, TENSOR_BUFFER, 4));
    gint64 offset = flat_integer(buffer, BUFFER_OFFSET, 8);
    if (offset > 1)
        return (FlatVector){buffer.buffer, (gsize)offset,
                            (guint)flat_integer(buffer, BUFFER_SIZE, 8)};
    return flat_vector(buffer, BUFFER_DATA, 1);
}

/* The same file, whose main graph points to a longer list of outputs at its end. */
static GBytes *expose(const Whole *whole, const GArray *results)
{
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, whole->root.buffer->bytes, (guint)whole->root.buffer->size);
    slot_put_vector((Slot){bytes, (guint)flat_position(whole->graph, GRAPH_OUTPUTS)}, results->data,
                    results->len, sizeof(gint32));
    return g_byte_array_free_to_bytes(bytes);
}

static DataSet *run_exposed(const Whole *whole, GError **error)
{
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (guint i = 0; flat_within(whole->operators, i); i++) {
        FlatVector list = flat_vector(flat_table_at(whole->operators, i), OPERATOR_OUTPUTS, 4);
        for (guint o = 0; flat_within(list, o); o++) {
            gint32 index = flat_int32_at(list, o);
            const Tensor *tensor = index >= 0 ? whole->cutting->model->tensors->pdata[index] : NULL;
            if (tensor && element_type_named(tensor->type))
                g_array_append_val(results, index);
        }
    }
    g_autoptr(GBytes) exposed = expose(whole, results);
    DataSet *run = cutting_run(whole->cutting, exposed, results->len, error);
    FlatVector inputs = flat_vector(whole->graph, GRAPH_INPUTS, 4);
    for (guint i = 0; run && i < run->inputs->len + results->len; i++) {
        bool is_input = i < run->inputs->len;
        guint at = is_input ? i : i - run->inputs->len;
        gint32 index = is_input ? flat_int32_at(inputs, at) : g_array_index(results, gint32, at);
        if (index < 0)
            continue;
        whole->activations[index] = (is_input ? run->inputs : run->outputs)->pdata[at];
        datum_rename(whole->activations[index],
                     ((Tensor *)whole->cutting->model->tensors->pdata[index])->name);
    }
    return run;
}

static void copy_integer(Slot to, FlatTable from, guint field, guint width)
{
    if (flat_has(from, field))
        slot_put_integer(slot_field(to, field), (gint32)flat_integer(from, field, width));
}

static void copy_vector(Slot to, FlatTable from, guint field, guint width)
{
    FlatVector vector = flat_vector(from, field, width);
    if (flat_has(from, field))
        slot_put_vector(slot_field(to, field), elements_of(vector), vector.length, width);
}

static void copy_tensor(Slot slot, FlatTable from, const Datum *activation, guint buffer)
{
    Slot tensor = slot_put_table(slot, TENSOR_VARIABLE + 1);
    if (activation) {
        Slot shape = slot_put_slots(slot_field(tensor, TENSOR_SHAPE), activation->shape->len);
        for (guint i = 0; i < activation->shape->len; i++)
            slot_put_integer(slot_element(shape, i),
                             (gint32)g_array_index(activation->shape, gint64, i));
    } else {
        copy_vector(tensor, from, TENSOR_SHAPE, 4);
    }
    copy_integer(tensor, from, TENSOR_TYPE, 1);
    copy_integer(tensor, from, TENSOR_VARIABLE, 1);
    slot_put_integer(slot_field(tensor, TENSOR_BUFFER), (gint32)buffer);
    slot_put_string(slot_field(tensor, TENSOR_NAME), flat_string(from, TENSOR_NAME));
    FlatTable steps = flat_table(from, TENSOR_QUANTIZATION);
    Slot table = slot_put_table(slot_field(tensor, TENSOR_QUANTIZATION), QUANTIZATION_AXIS + 1);
    for (guint field = QUANTIZATION_MIN; field <= QUANTIZATION_ZERO_POINT; field++)
        copy_vector(table, steps, field, field == QUANTIZATION_ZERO_POINT ? 8 : 4);
    copy_integer(table, steps, QUANTIZATION_AXIS, 4);
}

static void copy_options(Slot slot, FlatTable operator_table)
{
    FlatTable options = flat_table(operator_table, OPERATOR_OPTIONS);
    Slot copy = slot_put_copy(slot, options);
    for (guint i = 0; i < G_N_ELEMENTS(HOLD_A_VECTOR); i++) {
        if (HOLD_A_VECTOR[i] != flat_integer(operator_table, OPERATOR_OPTIONS_TYPE, 1) ||
            !flat_has(options, 0) ||
            !flat_require(options.buffer,
                          flat_position(options, 0) + 4 <= options.at + options.size,
                          "a field lies outside its table"))
            continue;
        FlatVector vector = flat_vector(options, 0, 4);
        Slot field = {copy.bytes, copy.at + (guint)(flat_position(options, 0) - options.at)};
        slot_put_vector(field, elements_of(vector), vector.length, 4);
    }
}

/* The tensor's index in the piece, which it joins if need be. */
static gint32 place(const Piece *piece, gint32 index)
{
    for (guint i = 0; i < piece->tensors->len; i++)
        if (g_array_index(piece->tensors, gint32, i) == index)
            return (gint32)i;
    if (index >= 0)
        g_array_append_val(piece->tensors, index);
    return index >= 0 ? (gint32)piece->tensors->len - 1 : -1;
}

static void copy_operator(Slot slot, const Piece *piece, guint index)
{
    FlatTable original = piece->operators[index];
    Slot table = slot_put_table(slot, OPERATOR_INTERMEDIATES + 1);
    slot_put_integer(slot_field(table, OPERATOR_CODE), (gint32)index);
    for (guint i = 0; i < G_N_ELEMENTS(OPERAND_LISTS); i++) {
        FlatVector from = flat_vector(original, OPERAND_LISTS[i], 4);
        Slot list = slot_put_slots(slot_field(table, OPERAND_LISTS[i]), from.length);
        for (guint o = 0; o < from.length; o++)
            slot_put_integer(slot_element(list, o), place(piece, flat_int32_at(from, o)));
    }
    copy_vector(table, original, OPERATOR_CUSTOM_OPTIONS, 1);
    copy_integer(table, original, OPERATOR_OPTIONS_TYPE, 1);
    if (flat_has(original, OPERATOR_OPTIONS))
        copy_options(slot_field(table, OPERATOR_OPTIONS), original);
}

static void copy_code(Slot slot, FlatTable from)
{
    Slot code = slot_put_table(slot, CODE_LONG + 1);
    copy_integer(code, from, CODE_SHORT, 1);
    copy_integer(code, from, CODE_VERSION, 4);
    copy_integer(code, from, CODE_LONG, 4);
    if (flat_has(from, CODE_CUSTOM_NAME))
        slot_put_string(slot_field(code, CODE_CUSTOM_NAME), flat_string(from, CODE_CUSTOM_NAME));
}

static GBytes *write_piece(const Whole *whole, const Piece *piece)
{
    GByteArray *bytes = g_byte_array_new();
    const char *identifier = (const char *)whole->root.buffer->bytes + 4;
    Slot root = slot_put_table(slot_root(bytes, identifier), ROOT_BUFFERS + 1);
    copy_integer(root, whole->root, ROOT_VERSION, 4);
    Slot codes = slot_put_slots(slot_field(root, ROOT_CODES), piece->count);
    for (guint i = 0; i < piece->count; i++)
        copy_code(slot_element(codes, i),
                  flat_table_at(flat_vector(whole->root, ROOT_CODES, 4),
                                flat_integer(piece->operators[i], OPERATOR_CODE, 4)));
    Slot graph = slot_put_table(slot_element(slot_put_slots(slot_field(root, ROOT_GRAPHS), 1), 0),
                                GRAPH_OPERATORS + 1);
    slot_put_vector(slot_field(graph, GRAPH_INPUTS), piece->inputs->data, piece->inputs->len, 4);
    slot_put_vector(slot_field(graph, GRAPH_OUTPUTS), piece->outputs->data, piece->outputs->len, 4);
    Slot operators = slot_put_slots(slot_field(graph, GRAPH_OPERATORS), piece->count);
    for (guint i = 0; i < piece->count; i++)
        copy_operator(slot_element(operators, i), piece, i);
    Slot tensors = slot_put_slots(slot_field(graph, GRAPH_TENSORS), piece->tensors->len);
    Slot buffers = slot_put_slots(slot_field(root, ROOT_BUFFERS), 1 + piece->tensors->len);
    slot_put_table(slot_element(buffers, 0), 0);
    for (guint i = 0; i < piece->tensors->len; i++) {
        gint32 index = g_array_index(piece->tensors, gint32, i);
        FlatTable tensor = flat_table_at(whole->tensors, index);
        FlatVector weights = weights_of(whole, tensor);
        copy_tensor(slot_element(tensors, i), tensor, whole->activations[index], 1 + i);
        Slot buffer = slot_put_table(slot_element(buffers, 1 + i), BUFFER_DATA + 1);
        if (weights.length > 0)
            slot_put_vector(slot_field(buffer, BUFFER_DATA), elements_of(weights), weights.length,
                            1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

static void key_add_weights(GChecksum *key, const Tensor *tensor, FlatVector weights)
{
    g_autofree char *shape = shape_text((const gint64 *)tensor->shape->data, tensor->shape->len);
    g_autofree char *form = g_strconcat("constant ", shape, tensor->type, NULL);
    g_checksum_update(key, (const guchar *)form, -1);
    if (!tensor->quantized && key_takes_values(tensor->type, weights.length / sizeof(gint32)))
        g_checksum_update(key, elements_of(weights), weights.length);
}

/* Fills the piece, its data and its key. Yields why it cannot stand alone, or NULL. */
static const char *gather(const Whole *whole, const Piece *piece, DataSet *set, GChecksum *key)
{
    for (guint i = 0; i < G_N_ELEMENTS(OPERAND_LISTS); i++) {
        guint field = OPERAND_LISTS[i];
        FlatVector list = flat_vector(*piece->operators, field, 4);
        for (guint o = 0; flat_within(list, o); o++) {
            gint32 index = flat_int32_at(list, o);
            guint known = piece->tensors->len;
            gint32 own = place(piece, index);
            if (piece->tensors->len == known)
                continue;
            FlatTable table = flat_table_at(whole->tensors, index);
            const Tensor *tensor = whole->cutting->model->tensors->pdata[index];
            Datum *activation = whole->activations[index];
            if (flat_has(table, TENSOR_SPARSITY))
                return "its weights are sparse";
            if (activation) {
                g_array_append_val(field == OPERATOR_INPUTS ? piece->inputs : piece->outputs, own);
                g_ptr_array_add(field == OPERATOR_INPUTS ? set->inputs : set->outputs, activation);
                key_add_activation(key, activation);
            } else if (tensor->constant) {
                key_add_weights(key, tensor, weights_of(whole, table));
            } else if (field != OPERATOR_INTERMEDIATES &&
                       !flat_integer(table, TENSOR_VARIABLE, 1)) {
                return "it takes or gives a type that cannot be stored";
            }
        }
    }
    return set->inputs->len ? NULL : "it takes only constants";
}

static void key_add_options(GChecksum *key, FlatTable table)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Slot root = slot_put_table(slot_root(bytes, "KEY0"), OPERATOR_CUSTOM_OPTIONS + 1);
    copy_vector(root, table, OPERATOR_CUSTOM_OPTIONS, 1);
    if (flat_has(table, OPERATOR_OPTIONS))
        copy_options(slot_field(root, OPERATOR_OPTIONS), table);
    g_checksum_update(key, bytes->data, bytes->len);
}

static bool is_entangled(FlatTable table, const char *name)
{
    return g_strv_contains(ENTANGLED, name) || flat_has(table, OPERATOR_OPTIONS_2);
}

static bool cut_operator(const Whole *whole, FlatTable table, const char *name, GError **error)
{
    g_autoptr(GArray) tensors = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(DataSet) set = cutting_new_set();
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    Piece piece = {&table, 1, tensors, inputs, outputs};
    const char *obstacle = is_entangled(table, name) ? "it needs other parts of the model"
                                                     : gather(whole, &piece, set, key);
    if (obstacle) {
        cutting_leave_out(whole->cutting, name, obstacle);
        return true;
    }
    key_add_options(key, table);
    if (!cutting_is_new(whole->cutting, name, key))
        return true;
    g_autoptr(GBytes) bytes = write_piece(whole, &piece);
    const char *fault = whole->root.buffer->fault;
    return (!fault || fail(error, ERROR_INPUT, "%s: %s", whole->cutting->file, fault)) &&
           cutting_write(whole->cutting, name, bytes, set, error);
}

/* What an operator takes and none made is an input. What it makes and none takes is an output. */
static bool connect_operator(const Whole *whole, const Piece *piece, FlatTable table)
{
    for (guint i = 0; i < G_N_ELEMENTS(OPERAND_LISTS); i++) {
        FlatVector list = flat_vector(table, OPERAND_LISTS[i], 4);
        for (guint o = 0; flat_within(list, o); o++) {
            gint32 index = flat_int32_at(list, o);
            guint known = piece->tensors->len;
            gint32 own = place(piece, index);
            for (guint at = piece->outputs->len; at-- > 0;)
                if (g_array_index(piece->outputs, gint32, at) == own)
                    g_array_remove_index(piece->outputs, at);
            if (piece->tensors->len == known)
                continue;
            FlatTable tensor = flat_table_at(whole->tensors, index);
            if (flat_has(tensor, TENSOR_SPARSITY))
                return false;
            if (OPERAND_LISTS[i] == OPERATOR_OUTPUTS)
                g_array_append_val(piece->outputs, own);
            else if (OPERAND_LISTS[i] == OPERATOR_INPUTS && weights_of(whole, tensor).length == 0 &&
                     !flat_integer(tensor, TENSOR_VARIABLE, 1))
                g_array_append_val(piece->inputs, own);
        }
    }
    return true;
}

static GBytes *write_chosen(const Parts *parts, const bool *chosen)
{
    const Whole *whole = parts->whole;
    g_autofree FlatTable *operators = g_new(FlatTable, parts->count);
    g_autoptr(GArray) tensors = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(gint32));
    g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(gint32));
    Piece piece = {operators, 0, tensors, inputs, outputs};
    for (guint i = 0; i < parts->count; i++) {
        whole->root.buffer->visited = 0;
        FlatTable table = flat_table_at(whole->operators, i);
        const Node *node = whole->cutting->model->nodes->pdata[i];
        if (!chosen[i])
            continue;
        if (is_entangled(table, node->applies->name) || !connect_operator(whole, &piece, table))
            return NULL;
        operators[piece.count++] = table;
    }
    return piece.count ? write_piece(whole, &piece) : NULL;
}

bool cut_circle(Cutting *cutting, GError **error)
{
    FlatBuffer buffer = {.bytes = g_bytes_get_data(cutting->bytes, NULL),
                         .size = g_bytes_get_size(cutting->bytes)};
    FlatTable root = flat_root(&buffer);
    FlatTable graph = flat_table_at(flat_vector(root, ROOT_GRAPHS, 4), 0);
    if (buffer.size > G_MAXINT32 || !flat_has(graph, GRAPH_OUTPUTS))
        return fail(error, ERROR_INPUT, "%s has no outputs, or is larger than the limit of 2 GiB",
                    cutting->file);
    g_autofree Datum **activations = g_new0(Datum *, cutting->model->tensors->len);
    Whole whole = {cutting,
                   root,
                   graph,
                   flat_vector(graph, GRAPH_TENSORS, 4),
                   flat_vector(graph, GRAPH_OPERATORS, 4),
                   activations};
    if (cutting->use) {
        cutting->use(&(Parts){whole.operators.length, write_chosen, &whole, NULL}, cutting->data);
        return true;
    }
    g_autoptr(DataSet) run = run_exposed(&whole, error);
    for (guint i = 0; run && i < whole.operators.length; i++) {
        /* The reader's limit on visits is for one walk, and each piece is one. */
        buffer.visited = 0;
        const char *name = ((Node *)cutting->model->nodes->pdata[i])->applies->name;
        if (cutting_wants(cutting, name) &&
            !cut_operator(&whole, flat_table_at(whole.operators, i), name, error))
            return false;
    }
    return run;
}
