/* Counts the instructions in LLVM bitcode, so that no llvm-dis of the right release is needed.
 *
 * `add` and `fadd` share a code, and only their operand's type tells them apart. Operands are
 * numbered backwards from the next value. So we follow the type of every value, but only as far as
 * it says whether there is a value, and whether it holds floats. */
#include "passes/models/bitstream.h"
#include "passes/models/readers.h"

// clang-format off
enum { MAGIC_SIZE = 4, WRAPPER_SIZE = 20, WRAPPER_OFFSET = 8, RELATIVE_VERSION = 2 };
enum { MODULE_BLOCK = 8, CONSTANTS_BLOCK = 11, FUNCTION_BLOCK = 12, TYPES_BLOCK = 17 };
enum { VERSION = 1, GLOBAL = 7, FUNCTION = 8, ALIAS = 14, INDIRECT_FUNCTION = 18 };
enum { FUNCTION_TYPE_AT = 3, FUNCTION_IS_DECLARED_AT = 5 };
enum { TYPE_COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, HALF = 10, ARRAY = 11, VECTOR = 12, FP80 = 13,
       FP128 = 14, DOUBLE_PAIR = 15, STRUCT_NAME = 19, BFLOAT = 23 };
enum { SET_TYPE = 1 };
enum { BINARY = 2, CAST = 3, INVOKE = 13, PHI = 16, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26,
       COMPARE = 28, CALL = 34, ATOMIC_LOAD = 41, LANDING_PAD = 47, CALL_BRANCH = 57, ATOMIC_RMW = 59,
       LAST_DEBUG_RECORD = 66 };
enum { FIRST_INTEGER_PREDICATE = 32, CALL_HAS_FLAGS = 1 << 17 };
// clang-format on

/* In place of a type's number. */
#define NO_FLOAT G_MAXUINT64
#define NO_VALUE (G_MAXUINT64 - 1)
#define AS_OPERAND (G_MAXUINT64 - 2)

/* Those that need no look at their record. A vector and its element count as one type. */
static const struct {
    const char *name;
    guint64 result;
} PLAIN[LAST_DEBUG_RECORD + 1] = {
    [6] = {"extractelement", AS_OPERAND},
    [7] = {"insertelement", AS_OPERAND},
    [8] = {"shufflevector", AS_OPERAND},
    [10] = {"ret", NO_VALUE},
    [11] = {"br", NO_VALUE},
    [12] = {"switch", NO_VALUE},
    [15] = {"unreachable", NO_VALUE},
    [19] = {"alloca", NO_FLOAT},
    [27] = {"insertvalue", AS_OPERAND},
    [29] = {"select", AS_OPERAND},
    [31] = {"indirectbr", NO_VALUE},
    [36] = {"fence", NO_VALUE},
    [38] = {"atomicrmw", NO_FLOAT},
    [39] = {"resume", NO_VALUE},
    [43] = {"getelementptr", NO_FLOAT},
    [44] = {"store", NO_VALUE},
    [45] = {"store", NO_VALUE},
    [46] = {"cmpxchg", NO_FLOAT},
    [48] = {"cleanupret", NO_VALUE},
    [49] = {"catchret", NO_VALUE},
    [50] = {"catchpad", NO_FLOAT},
    [51] = {"cleanuppad", NO_FLOAT},
    [52] = {"catchswitch", NO_FLOAT},
    [56] = {"fneg", AS_OPERAND},
    [58] = {"freeze", AS_OPERAND},
};
static const char *const ON_INTEGERS[] = {"add", "sub",  "mul",  "udiv", "sdiv", "urem", "srem",
                                          "shl", "lshr", "ashr", "and",  "or",   "xor"};
static const char *const ON_FLOATS[] = {"fadd", "fsub", "fmul", NULL, "fdiv", NULL, "frem"};
static const char *const CASTS[] = {"trunc",    "zext",    "sext",          "fptoui",   "fptosi",
                                    "uitofp",   "sitofp",  "fptrunc",       "fpext",    "ptrtoint",
                                    "inttoptr", "bitcast", "addrspacecast", "ptrtoaddr"};

typedef struct {
    Model *model;
    Bitstream stream;
    GPtrArray *types; /* their records */
    GArray *values;   /* guint64: their types */
    GArray *bodies;   /* guint64: the type of each function that is defined, in order */
    guint next_body;
    guint cursor; /* in the current record */
} Reader;

static guint64 field(const GArray *record, guint64 index)
{
    return record && index < record->len ? g_array_index(record, guint64, index) : NO_FLOAT;
}

static guint64 take(Reader *reader)
{
    return field(reader->stream.record, reader->cursor++);
}

static const GArray *type_at(const Reader *reader, guint64 type)
{
    return type < reader->types->len ? reader->types->pdata[type] : NULL;
}

/* An aggregate's members, and a function's result and parameters, follow a count or a flag. */
static guint64 part_of(const Reader *reader, guint64 type, guint64 index)
{
    const GArray *record = type_at(reader, type);
    bool is_uniform = field(record, 0) == ARRAY || field(record, 0) == VECTOR;
    return field(record, 2 + (is_uniform ? 0 : index));
}

static bool holds_floats(const Reader *reader, guint64 type)
{
    guint64 code = field(type_at(reader, type), 0);
    if (code == VECTOR)
        code = field(type_at(reader, part_of(reader, type, 0)), 0);
    return code == FLOAT || code == DOUBLE || code == HALF || code == BFLOAT ||
           (code >= FP80 && code <= DOUBLE_PAIR);
}

/* An operand that is not yet defined is followed by its type. */
static guint64 take_operand(Reader *reader)
{
    guint32 value = reader->values->len - (guint32)take(reader);
    return value < reader->values->len ? field(reader->values, value) : take(reader);
}

static guint64 count(Reader *reader, const char *name, guint64 result)
{
    if (bitstream_require(&reader->stream, name, "an instruction is unknown"))
        model_add_operator(reader->model, name, 0);
    return result;
}

#define NAME_AT(names, index) ((index) < G_N_ELEMENTS(names) ? (names)[index] : NULL)

/* The function's type comes after `skipped` more fields. */
static guint64 count_call(Reader *reader, const char *name, guint64 skipped)
{
    guint64 result = part_of(reader, field(reader->stream.record, reader->cursor + skipped), 0);
    return count(reader, name, field(type_at(reader, result), 0) == VOID ? NO_VALUE : result);
}

static guint64 count_with_operand(Reader *reader, guint64 code)
{
    guint64 type = take_operand(reader);
    const GArray *record = reader->stream.record;
    guint64 second = field(record, reader->cursor + 1);
    switch (code) {
    case BINARY:
        return count(reader,
                     holds_floats(reader, type) ? NAME_AT(ON_FLOATS, second)
                                                : NAME_AT(ON_INTEGERS, second),
                     type);
    case CAST:
        return count(reader, NAME_AT(CASTS, second), take(reader));
    case COMPARE:
        return count(reader, second < FIRST_INTEGER_PREDICATE ? "fcmp" : "icmp", NO_FLOAT);
    case EXTRACT_VALUE:
        while (reader->cursor < record->len)
            type = part_of(reader, type, take(reader));
        return count(reader, "extractvalue", type);
    case ATOMIC_RMW:
        return count(reader, "atomicrmw", take_operand(reader));
    default:
        return count(reader, "load", take(reader));
    }
}

/* Yields the type of the value that the record defines. */
static guint64 count_instruction(Reader *reader, guint64 code)
{
    const GArray *record = reader->stream.record;
    switch (code) {
    case BINARY:
    case CAST:
    case COMPARE:
    case EXTRACT_VALUE:
    case ATOMIC_RMW:
    case LOAD:
    case ATOMIC_LOAD:
        return count_with_operand(reader, code);
    case PHI:
        return count(reader, "phi", take(reader));
    case LANDING_PAD:
        return count(reader, "landingpad", take(reader));
    case VA_ARG:
        return count(reader, "va_arg", field(record, 3));
    case CALL:
        return count_call(reader, "call", field(record, 2) & CALL_HAS_FLAGS ? 3 : 2);
    case INVOKE:
        return count_call(reader, "invoke", 4);
    case CALL_BRANCH:
        return count_call(reader, "callbr", 4 + field(record, 4));
    default:
        if (code > LAST_DEBUG_RECORD)
            return count(reader, NULL, NO_VALUE);
        if (!PLAIN[code].name)
            return NO_VALUE;
        return count(reader, PLAIN[code].name,
                     PLAIN[code].result == AS_OPERAND ? take_operand(reader) : PLAIN[code].result);
    }
}

static void add_value(const Reader *reader, guint64 type)
{
    if (type != NO_VALUE)
        g_array_append_val(reader->values, type);
}

static void read_global(Reader *reader, guint64 code)
{
    const GArray *record = reader->stream.record;
    if (code == VERSION)
        bitstream_require(&reader->stream, take(reader) == RELATIVE_VERSION,
                          "it is older than LLVM 5, or newer than passwatch");
    if (code == GLOBAL || code == FUNCTION || code == ALIAS || code == INDIRECT_FUNCTION)
        add_value(reader, NO_FLOAT);
    guint64 type = field(record, FUNCTION_TYPE_AT);
    if (code == FUNCTION && !field(record, FUNCTION_IS_DECLARED_AT))
        g_array_append_val(reader->bodies, type);
}

static void add_parameters(Reader *reader)
{
    const GArray *type = type_at(reader, field(reader->bodies, reader->next_body++));
    bitstream_require(&reader->stream, type, "a body belongs to no function");
    for (guint i = 3; type && i < type->len; i++)
        add_value(reader, field(type, i));
}

static bool is_read_within(guint64 inner, guint64 outer)
{
    if (outer == MODULE_BLOCK)
        return inner == TYPES_BLOCK || inner == CONSTANTS_BLOCK || inner == FUNCTION_BLOCK;
    return outer == FUNCTION_BLOCK && inner == CONSTANTS_BLOCK;
}

static void read_block(Reader *reader, Block *block)
{
    guint outer_values = reader->values->len;
    guint64 constant_type = NO_FLOAT;
    if (block->kind == FUNCTION_BLOCK)
        add_parameters(reader);
    g_auto(Block) inner = {0};
    for (Entry entry; (entry = bitstream_next(&reader->stream, block, &inner));) {
        reader->cursor = 0;
        guint64 code = take(reader);
        if (entry == ENTRY_BLOCK && is_read_within(inner.kind, block->kind))
            read_block(reader, &inner);
        else if (entry == ENTRY_BLOCK)
            bitstream_skip(&reader->stream, &inner);
        else if (block->kind == MODULE_BLOCK)
            read_global(reader, code);
        else if (block->kind == FUNCTION_BLOCK)
            add_value(reader, count_instruction(reader, code));
        else if (block->kind == CONSTANTS_BLOCK && code == SET_TYPE)
            constant_type = take(reader);
        else if (block->kind == CONSTANTS_BLOCK)
            add_value(reader, constant_type);
        else if (code != TYPE_COUNT && code != STRUCT_NAME)
            g_ptr_array_add(reader->types, g_array_copy(reader->stream.record));
    }
    if (block->kind == FUNCTION_BLOCK)
        g_array_set_size(reader->values, outer_values);
}

/* Apple's targets put a header in front. */
static void unwrap(const char **bytes, gsize *size)
{
    guint32 place[2];
    if (**bytes == 'B' || *size < WRAPPER_SIZE)
        return;
    memcpy(place, *bytes + WRAPPER_OFFSET, sizeof place);
    if (place[0] <= *size && place[1] <= *size - place[0] && place[1] >= MAGIC_SIZE) {
        *bytes += place[0];
        *size = place[1];
    }
}

bool bitcode_read(Model *model, const char *bytes, gsize size, GError **error)
{
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autoptr(GArray) bodies = g_array_new(FALSE, FALSE, sizeof(guint64));
    Reader reader = {.model = model, .types = types, .values = values, .bodies = bodies};
    unwrap(&bytes, &size);
    g_auto(Block) file = bitstream_open(&reader.stream, bytes + MAGIC_SIZE, size - MAGIC_SIZE);
    g_auto(Block) inner = {0};
    guint modules = 0;
    while (bitstream_next(&reader.stream, &file, &inner) == ENTRY_BLOCK) {
        if (inner.kind != MODULE_BLOCK) {
            bitstream_skip(&reader.stream, &inner);
            continue;
        }
        read_block(&reader, &inner);
        modules++;
        /* A file for ThinLTO may hold another, with numbers of its own. */
        g_ptr_array_set_size(types, 0);
        g_array_set_size(values, 0);
    }
    bitstream_require(&reader.stream, modules > 0, "it holds no module");
    bitstream_close(&reader.stream);
    return !reader.stream.fault || fail(error, ERROR_INPUT, "%s", reader.stream.fault);
}
