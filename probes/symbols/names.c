#include "probes/symbols/names.h"

#include <glib.h>
#include <stdbool.h>

#define OPERATOR "operator"
#define RUST_HASH "::h0123456789abcdef"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ runtime's, which has no header for C
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

char *name_demangle(const char *mangled)
{
    int status;
    char *plain = __cxa_demangle(mangled, NULL, NULL, &status);
    return plain ? plain : g_strdup(mangled);
}

static GString *without_decoration(const char *mangled)
{
    g_autofree char *plain = name_demangle(mangled);
    GString *name = g_string_new(plain);
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    for (const char *tag; (tag = strstr(name->str, "[abi:")) && strchr(tag, ']');)
        g_string_erase(name, tag - name->str, strchr(tag, ']') + 1 - tag);
    return name;
}

/* The parameters are the last pair of parentheses; only qualifiers follow them. */
static void drop_parameters(GString *name)
{
    const char *end = strrchr(name->str, ')');
    int depth = 0;
    for (gssize i = end ? end - name->str : -1; i >= 0; i--) {
        depth += (name->str[i] == ')') - (name->str[i] == '(');
        if (depth == 0) {
            g_string_truncate(name, i);
            return;
        }
    }
}

/* Only a template's name has its result: all up to the last space outside any brackets. */
static void drop_result(GString *name)
{
    const char *start = name->str;
    int depth = 0;
    for (const char *at = start; *at && g_str_has_suffix(name->str, ">"); at++) {
        bool starts_word = at == name->str || at[-1] == ':' || at[-1] == ' ';
        if (depth == 0 && starts_word && g_str_has_prefix(at, OPERATOR) &&
            !g_ascii_isalnum(at[strlen(OPERATOR)]) && at[strlen(OPERATOR)] != '_')
            break;
        depth += !!strchr("<({", *at) - !!strchr(">)}", *at);
        if (depth == 0 && *at == ' ' && !g_str_has_prefix(at, " const::"))
            start = at + 1;
    }
    g_string_erase(name, 0, start - name->str);
}

static void drop_rust_hash(GString *name)
{
    if (name->len <= strlen(RUST_HASH))
        return;
    const char *hash = name->str + name->len - strlen(RUST_HASH);
    if (g_str_has_prefix(hash, "::h") && !hash[3 + strspn(hash + 3, "0123456789abcdef")])
        g_string_truncate(name, hash - name->str);
}

char *name_of_function(const char *symbol)
{
    g_autofree char *whole = g_strndup(symbol, strcspn(symbol, "@"));
    static const char *const SUFFIXES[] = {".cold",  ".part.",     ".isra.",      ".constprop.",
                                           ".llvm.", ".lto_priv.", ".localalias", ".specialized."};
    for (guint i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        char *suffix = strstr(whole, SUFFIXES[i]);
        if (suffix)
            *suffix = '\0';
    }
    if (!g_str_has_prefix(whole, "_Z"))
        return g_steal_pointer(&whole);
    GString *name = without_decoration(whole);
    g_string_replace(name, "non-virtual thunk to ", "", 1);
    g_string_replace(name, "virtual thunk to ", "", 1);
    drop_parameters(name);
    drop_result(name);
    drop_rust_hash(name);
    return g_string_free(name, FALSE);
}

char *name_of_class(const char *mangled)
{
    /* GCC puts a star before the name of a class that is local to its file. */
    return g_string_free(without_decoration(mangled + (*mangled == '*')), FALSE);
}
