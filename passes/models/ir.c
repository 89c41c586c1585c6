/* Counts the operations in LLVM IR and MLIR text as their printers lay it out, one to a line. */
#include "passes/models/readers.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$"
#define BLANKS " \t\r"

/* How the first line that is no comment starts. */
#define LLVM_START                                                                                 \
    "^(source_filename|target (triple|datalayout)|module asm|define|declare)\\b|^[@$].* = |"       \
    "^%.* = type |^![\\w.]+ = (distinct )?!(\\{|DI)"
#define MLIR_START                                                                                 \
    "^module\\b *(@|attributes|\\{)|^[#!][\\w.]+ = |^(%.* = )?\"\\w+\\.[\\w.]+\"\\(|"              \
    "^\\w+\\.[\\w.]+ (\\w+ |\"\\w+\" )*[@{]"

/* People save whole files without the last line break too. */
#define HALF_A_LINE "^(define\\b[^{]*|declare\\b[^(]*|[^;/]*([=,] *|\\([^\")]*))$"

/* MLIR prints these without their dialect. */
static const char *const SHORTENED[] = {
    "builtin.module", "builtin.unrealized_conversion_cast",
    "func.return",    "func.call",
    "func.constant",  "func.call_indirect",
};

typedef struct {
    const char *at;
    const char *end;
    GString *line;
} Lines;

static char *next_line(Lines *lines)
{
    if (lines->at >= lines->end)
        return NULL;
    const char *stop = memchr(lines->at, '\n', (gsize)(lines->end - lines->at));
    g_string_truncate(lines->line, 0);
    g_string_append_len(lines->line, lines->at, (stop ? stop : lines->end) - lines->at);
    lines->at = stop ? stop + 1 : lines->end;
    return lines->line->str + strspn(lines->line->str, BLANKS);
}

bool ir_recognise(const char *bytes, gsize size, ModelFormat *format)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    Lines lines = {bytes, bytes + size, buffer};
    for (const char *line; (line = next_line(&lines));) {
        if (!*line || *line == ';' || g_str_has_prefix(line, "//"))
            continue;
        bool llvm = g_regex_match_simple(LLVM_START, line, G_REGEX_RAW, 0);
        *format = llvm ? MODEL_LLVM : MODEL_MLIR;
        return llvm || g_regex_match_simple(MLIR_START, line, G_REGEX_RAW, 0);
    }
    return false;
}

/* The closing quote of the string that `at` opens, or the end of the line. */
static const char *string_end(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return at;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

/* Steps over `%a, %b:2 =`. */
static const char *skip_results(const char *start)
{
    if (*start != '%')
        return start;
    const char *at = start[1] == '"' ? string_end(start + 1) : start;
    at += strcspn(at, "={");
    return *at == '=' ? skip_blanks(at + 1) : start;
}

static void count_llvm(Model *model, GHashTable *opcodes, const char *at)
{
    at = skip_results(skip_blanks(at));
    gsize length = strspn(at, NAME_CHARACTERS "-");
    if (at[length] == ':') { /* a label */
        at = skip_results(skip_blanks(at + length + 1));
        length = strspn(at, NAME_CHARACTERS);
    }
    g_autofree char *word = g_strndup(at, length);
    if (g_strv_contains((const char *[]){"tail", "musttail", "notail", NULL}, word))
        model_add_operator(model, "call", 0);
    else if (g_hash_table_contains(opcodes, word))
        model_add_operator(model, word, 0);
}

static void count_mlir(Model *model, const char *line)
{
    const char *at = skip_results(line);
    bool has_results = at != line;
    bool generic = *at == '"';
    at += generic;
    gsize length = g_ascii_isalpha(*at) ? strspn(at, NAME_CHARACTERS) : 0;
    const char *rest = skip_blanks(at + length);
    bool is_key = *rest == '=' || at[length] == ':'; /* of an attribute, or of a resource */
    if (length == 0 || is_key || (generic && !g_str_has_prefix(rest, "\"(")))
        return;
    g_autofree char *word = g_strndup(at, length);
    const char *name = word;
    for (guint i = 0; i < G_N_ELEMENTS(SHORTENED); i++)
        if (g_str_equal(strchr(SHORTENED[i], '.') + 1, word))
            name = SHORTENED[i];
    /* Any other bare word continues the line above, as `default:` and `outs(` do. */
    if (has_results || strchr(name, '.'))
        model_add_operator(model, name, 0);
}

/* A printer puts much after the code that uses it: LLVM's declarations and metadata, and MLIR's
 * locations. `names` says of each whether it is defined. Yields the name's last character. */
static const char *note_name(GHashTable *names, const char *at, int depth)
{
    gsize length = 1 + strspn(at + 1, NAME_CHARACTERS "-");
    bool is_name =
        *at == '@'   ? length > 1 && !g_str_has_prefix(at, "@llvm.")
        : *at == '!' ? g_ascii_isdigit(at[1])
                     : g_str_has_prefix(at, "#loc") && 4 + strspn(at + 4, G_CSET_DIGITS) == length;
    if (!is_name)
        return at;
    char *name = g_strndup(at, length);
    char next = *skip_blanks(at + length);
    bool defines = next == '=' || (next == '(' && depth == 0);
    g_hash_table_insert(names, name,
                        defines ? GINT_TO_POINTER(true) : g_hash_table_lookup(names, name));
    return at + length - 1;
}

/* `unended` is what follows the last line break. */
static char *find_gap(const Model *model, GHashTable *names, const char *unended)
{
    if (model->format == MODEL_MLIR && g_hash_table_size(model->operators) == 0)
        return g_strdup("it ends before its first operation");
    if (g_regex_match_simple(HALF_A_LINE, unended, G_REGEX_RAW, 0))
        return g_strdup("its last line has no end");
    const char *first = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (gpointer name, is_defined; g_hash_table_iter_next(&each, &name, &is_defined);)
        if (!is_defined && (!first || strcmp(name, first) < 0))
            first = name;
    return first ? g_strdup_printf("it uses %s, and ends before defining it", first) : NULL;
}

bool ir_read(Model *model, const char *bytes, gsize size, GError **error)
{
    bool llvm = model->format == MODEL_LLVM;
    g_autoptr(GHashTable) opcodes = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = model->builtins; llvm && *name; name++)
        g_hash_table_add(opcodes, *name);
    g_autoptr(GString) buffer = g_string_new(NULL);
    Lines lines = {bytes, bytes + size, buffer};
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int depth = 0;
    guint number = 1;
    for (const char *at; (at = next_line(&lines)); number++) {
        if (!llvm)
            count_mlir(model, at);
        else if (depth > 0)
            count_llvm(model, opcodes, at);
        for (; (at = strpbrk(at, llvm ? "{}\";@!" : "{}\"/#")); at++) {
            if (*at == ';' || (at[0] == '/' && at[1] == '/'))
                break;
            if (*at == '"')
                at = string_end(at);
            else if (strchr("@#!", *at))
                at = note_name(names, at, depth);
            if (!*at)
                return fail(error, ERROR_INPUT, "line %u: a string has no end", number);
            if (*at == '}' && --depth < 0)
                return fail(error, ERROR_INPUT, "line %u: a } closes nothing", number);
            if (*at == '{' && depth++ == 0 && llvm) /* a function on one line */
                count_llvm(model, opcodes, at + 1);
        }
    }
    model->gap = find_gap(model, names, bytes[size - 1] == '\n' ? "" : buffer->str);
    return depth == 0 || fail(error, ERROR_INPUT, "the text ends before a { is closed");
}
