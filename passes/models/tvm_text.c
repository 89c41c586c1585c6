/* Relax as TVMScript, and Relay in its text format. Calls are counted as TVM prints them, so
 * `a + b` is not. */
#include "passes/models/tvm.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."
#define BLANKS " \t\r\n"
#define OPENERS "([{"
#define CLOSERS ")]}"

/* What TVMScript writes like a call of an operator, though it is none. */
static const char *const NO_OPERATORS[] = {"call_packed", "const",  "dtype",      "emit",
                                           "func_attr",   "output", "prim_value", "shape",
                                           "str",         "tuple",  NULL};

static const char *after(const char *at, const char *mark)
{
    const char *found = strstr(at, mark);
    return found ? found + strlen(mark) : NULL;
}

static const char *after_string(const char *at)
{
    if (g_str_has_prefix(at, "\"\"\""))
        return after(at + 3, "\"\"\"");
    char quote = *at++;
    for (; *at && *at != quote; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at + 1 : NULL;
}

/* Copies the code without comments and weights. A string stays, bare, only if it is one name. */
static bool clean(const char *at, bool is_relay, GString *code, GError **error)
{
    int depth = 0;
    gsize weights = G_MAXSIZE;
    while (at && *at) {
        weights = g_str_has_prefix(at, "#[metadata]") ? code->len : weights;
        if (*at == '#' || (is_relay && g_str_has_prefix(at, "//"))) {
            at += strcspn(at, "\n");
        } else if (is_relay && g_str_has_prefix(at, "/*")) {
            at = after(at + 2, "*/");
        } else if (*at == '"' || *at == '\'') {
            const char *name = at + 1;
            gsize length = strspn(name, NAME_CHARACTERS);
            at = after_string(at);
            g_string_append_len(code, at == name + length + 1 ? name : "?",
                                at == name + length + 1 ? (gssize)length : 1);
        } else {
            depth += !!strchr(OPENERS, *at) - !!strchr(CLOSERS, *at);
            if (depth < 0)
                return fail(error, ERROR_INPUT, "a %c closes nothing", *at);
            g_string_append_c(code, *at++);
        }
    }
    g_string_truncate(code, weights);
    return (at && depth == 0) ||
           fail(error, ERROR_INPUT, "the text ends inside brackets, a string or a comment");
}

/* The first of `stops` outside any brackets, or the bracket that closes those around `at`. */
static const char *find_outside(const char *at, const char *stops)
{
    for (int depth = 0; *at; at++) {
        if (depth == 0 && (strchr(stops, *at) || strchr(CLOSERS, *at)))
            break;
        depth += !!strchr(OPENERS, *at) - !!strchr(CLOSERS, *at);
    }
    return at;
}

/* What lies between the commas in the first brackets of `text`. */
static GStrv split_brackets(const char *text)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    for (const char *at = strpbrk(text, OPENERS); at && *at && !strchr(CLOSERS, *at);) {
        const char *start = at + 1;
        at = find_outside(start, ",");
        g_autofree char *part = g_strstrip(g_strndup(start, (gsize)(at - start)));
        if (*part)
            g_strv_builder_add(parts, part);
    }
    return g_strv_builder_end(parts);
}

static void read_shape(const char *text, Tensor *tensor)
{
    g_auto(GStrv) sizes = split_brackets(text);
    tvm_start_shape(tensor);
    for (char **size = sizes; *size; size++) {
        const char *digits = g_str_has_prefix(*size, "T.int64(") ? after(*size, "(") : *size;
        bool is_fixed = g_ascii_isdigit(*digits) && !strpbrk(digits, " *+");
        bool is_name = !is_fixed && strspn(*size, NAME_CHARACTERS) == strlen(*size);
        tvm_add_dimension(tensor, is_fixed ? g_ascii_strtoll(digits, NULL, 10) : -1,
                          is_name ? *size : NULL);
    }
}

/* R.Tensor((n, 4), dtype=float32), Tensor[(?, 4), float32], or a scalar's float32. */
static void read_type(const char *text, Tensor *tensor)
{
    tensor->type = tensor_type_named(text);
    if (tensor->type)
        tvm_start_shape(tensor);
    if (!g_str_has_prefix(text, "R.Tensor") && !g_str_has_prefix(text, "Tensor"))
        return;
    g_auto(GStrv) arguments = split_brackets(text);
    for (char **argument = arguments; *argument; argument++) {
        const char *value = strchr(*argument, '=') ? after(*argument, "=") : *argument;
        value += strspn(value, BLANKS);
        if (*value && strchr(OPENERS, *value))
            read_shape(value, tensor);
        else if (g_str_has_prefix(*argument, "ndim") && !tensor->shape)
            tvm_set_rank(tensor, g_ascii_strtoll(value, NULL, 10));
        else if (!tensor->type)
            tensor->type = tensor_type_named(value);
    }
}

static void read_results(Model *model, const char *type, guint depth)
{
    bool is_tuple = depth < DEEPEST_TUPLE && (*type == '(' || g_str_has_prefix(type, "R.Tuple"));
    g_auto(GStrv) parts = split_brackets(is_tuple ? type : "");
    if (!*parts)
        read_type(type, tvm_add_output(model));
    for (char **part = parts; *part; part++)
        read_results(model, *part, depth + 1);
}

/* `at` is the bracket that opens the parameters. */
static void read_signature(Model *model, const char *at)
{
    g_auto(GStrv) parameters = split_brackets(at);
    for (char **each = parameters; *each; each++) {
        char *colon = (char *)find_outside(*each, ":");
        if (model->format == MODEL_RELAY && **each != '%') /* an attribute of the function */
            continue;
        char *start = *each + (**each == '%');
        g_autofree char *name = g_strndup(start, strcspn(start, BLANKS ":{"));
        read_type(*colon ? g_strstrip(colon + 1) : "", tvm_add_input(model, name));
    }
    at = find_outside(at + 1, "");
    at += *at ? 1 + strspn(at + 1, BLANKS) : 0;
    if (!g_str_has_prefix(at, "->"))
        return;
    at += strlen("->");
    g_autofree char *type = g_strndup(at, (gsize)(find_outside(at, ":{") - at));
    read_results(model, g_strstrip(type), 0);
}

static bool is_word(const char *at, gsize length, const char *word)
{
    return strlen(word) == length && strncmp(at, word, length) == 0;
}

static bool is_call(const char *name, gsize length)
{
    return g_ascii_islower(*name) && name[length + strspn(name + length, BLANKS)] == '(';
}

/* Types are stepped over, since they too hold `fn (` and `ref(`. */
static void count_relay(Model *model, const char *at)
{
    for (gsize length; *at; at += length) {
        length = 1 + (strchr(NAME_CHARACTERS "%@", *at) ? strspn(at + 1, NAME_CHARACTERS) : 0);
        if (*at == ':' || g_str_has_prefix(at, "->")) {
            length = (gsize)(find_outside(at + 1, ",;={") - at);
        } else if (is_word(at, length, "type")) {
            const char *body = find_outside(at, "{");
            length = (gsize)(find_outside(body + !!*body, "") - at);
        } else if (is_word(at, length, "match") || is_word(at, length, "fn") ||
                   is_call(at, length)) {
            g_autofree char *name = g_strndup(at, length);
            tvm_add_operator(model, name);
        }
    }
}

static void count_relax_line(Model *model, const char *line)
{
    if (g_str_has_prefix(line, "if ") || g_str_has_prefix(line, "elif "))
        tvm_add_operator(model, "if");
    for (const char *at = line; (at = after(at, "R."));) {
        gsize length = strspn(at, NAME_CHARACTERS);
        bool starts_word = at == line + 2 || !strchr(NAME_CHARACTERS "@", at[-3]);
        g_autofree char *name = g_strndup(at, length);
        if (!starts_word || !is_call(at, length) || g_strv_contains(NO_OPERATORS, name))
            continue;
        g_autofree char *full = g_strconcat("relax.", name, NULL);
        bool is_construct = g_str_equal(name, "dataflow") || g_str_equal(name, "match_cast");
        tvm_add_operator(model, is_construct ? name : full);
    }
}

static void count_relax(Model *model, const char *code)
{
    g_auto(GStrv) lines = g_strsplit(code, "\n", 0);
    gsize global_indent = G_MAXSIZE;
    bool is_in_relax = false;
    int unreturned = 0;
    for (char **each = lines; *each; each++) {
        gsize indent = strspn(*each, BLANKS);
        const char *line = *each + indent;
        if (g_str_has_prefix(line, "@R.function") || g_str_has_prefix(line, "@T.prim_func")) {
            is_in_relax = line[1] == 'R';
            global_indent = MIN(global_indent, indent);
            if (!is_in_relax || indent > global_indent)
                tvm_add_operator(model, is_in_relax ? "function" : "prim_func");
            unreturned += is_in_relax;
        } else if (is_in_relax) {
            count_relax_line(model, line);
        }
        unreturned -= unreturned > 0 && strstr(line, "return");
    }
    if (unreturned > 0)
        model->gap = g_strdup("it ends before a Relax function returns");
}

/* Relay's text may be a lone expression, and a Relax module may hold loops alone. */
static bool lacks_body(char *code, bool is_relay)
{
    const char *head = g_strrstr(code, "def @");
    if (!is_relay)
        return g_str_has_suffix(g_strchomp(code), ":");
    return head ? !strchr(head, '{') : !*g_strchomp(code);
}

bool tvm_text_read(Model *model, const char *bytes, gsize size, GError **error)
{
    bool is_relay = model->format == MODEL_RELAY;
    g_autofree char *text = g_strndup(bytes, size);
    g_autoptr(GString) code = g_string_new(NULL);
    if (!clean(text, is_relay, code, error))
        return false;
    const char *parameters = after(code->str, is_relay ? "def @main(" : "def main(");
    if (parameters)
        read_signature(model, parameters - 1);
    (is_relay ? count_relay : count_relax)(model, code->str);
    if (!model->gap && lacks_body(code->str, is_relay))
        model->gap = g_strdup("it ends before a body");
    return true;
}
