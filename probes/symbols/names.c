#include "probes/symbols/names.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdbool.h>

#define OPERATOR "operator"

static GString *without_decoration(const char *mangled)
{
    g_autofree char *plain = cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_TYPES);
    GString *name = g_string_new(plain ? plain : mangled);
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

/* Without what compilers add to a copy or a part of a function: `.cold`, `.isra.0`, `.5`. */
static char *without_suffixes(const char *symbol)
{
    static const char *const SUFFIXES[] = {".cold",       ".warm",        ".part.",   ".isra.",
                                           ".constprop.", ".llvm.",       ".__uniq.", ".lto_priv.",
                                           ".localalias", ".specialized."};
    char *whole = g_strndup(symbol, strcspn(symbol, "@"));
    for (guint i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        char *suffix = strstr(whole, SUFFIXES[i]);
        if (suffix && !g_ascii_isalpha(suffix[strlen(SUFFIXES[i])]))
            *suffix = '\0';
    }
    for (char *dot;
         (dot = strrchr(whole, '.')) && dot[1] && !dot[1 + strspn(dot + 1, G_CSET_DIGITS)];)
        *dot = '\0';
    return whole;
}

/* Rust's newer scheme has `<a::Graph>::walk::<T>`, where its older one has `a::Graph::walk`. */
static GString *as_in_rust(const char *plain)
{
    GString *name = g_string_new(plain);
    int depth = 0;
    for (const char *at = plain; *plain == '<' && *at; at++) {
        depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (depth == 1 && g_str_has_prefix(at, " as "))
            break;
        if (depth == 0) {
            g_string_erase(g_string_erase(name, at - plain, 1), 0, 1);
            break;
        }
    }
    g_string_replace(name, "::<", "<", 0);
    g_string_replace(name, "<impl ", "::<impl ", 0);
    return name;
}

/* camlMain__parse_123, and from OCaml 5.1 on camlMain.parse_123 or camlMain$parse_123. */
static GString *as_in_ocaml(const char *symbol)
{
    GString *name = g_string_new(symbol + strlen("caml"));
    g_string_replace(name, "__", ".", 0);
    g_strdelimit(name->str, "$", '.');
    const char *stamp = strrchr(name->str, '_');
    if (stamp && stamp[1] && !stamp[1 + strspn(stamp + 1, G_CSET_DIGITS)])
        g_string_truncate(name, stamp - name->str);
    return name;
}

static GString *as_in_cpp(const char *symbol)
{
    GString *name = without_decoration(symbol);
    g_string_replace(name, "non-virtual thunk to ", "", 1);
    g_string_replace(name, "virtual thunk to ", "", 1);
    drop_parameters(name);
    drop_result(name);
    return name;
}

char *name_of_function(const char *symbol)
{
    g_autofree char *whole = without_suffixes(symbol);
    g_autofree char *rust = rust_demangle(whole, DMGL_NO_OPTS);
    if (rust)
        return g_string_free(as_in_rust(rust), FALSE);
    if (g_str_has_prefix(whole, "_Z"))
        return g_string_free(as_in_cpp(whole), FALSE);
    if (g_str_has_prefix(whole, "caml") && g_ascii_isupper(whole[strlen("caml")]))
        return g_string_free(as_in_ocaml(whole), FALSE);
    g_autofree char *d = dlang_demangle(whole, DMGL_NO_OPTS);
    GString *name = g_string_new(d ? d : whole);
    if (d)
        drop_parameters(name);
    return g_string_free(name, FALSE);
}

char *name_of_class(const char *mangled)
{
    /* GCC puts a star before the name of a class that is local to its file. */
    return g_string_free(without_decoration(mangled + (*mangled == '*')), FALSE);
}
