#include "passes/compile/mlir.h"

#include <glib.h>
#include <stdbool.h>

#define OPTION "pass-pipeline="
#define MODULE "builtin.module("

/* Up to the next comma outside brackets and quotes. */
static gsize length_of_item(const char *text)
{
    int depth = 0;
    bool is_quoted = false;
    const char *at = text;
    for (; *at && (*at != ',' || depth > 0 || is_quoted); at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted)
            depth += !!strchr("({[", *at) - !!strchr(")}]", *at);
    }
    return at - text;
}

/* A module within the module would match nothing, and its passes would be skipped in silence. */
static void add_item(GString *pipeline, const char *item)
{
    gsize name = strcspn(item, "=({");
    if (g_str_has_prefix(item, MODULE) && g_str_has_suffix(item, ")"))
        g_string_append_len(pipeline, item + strlen(MODULE),
                            (gssize)(strlen(item) - strlen(MODULE ")")));
    else if (item[name] == '=')
        g_string_append_printf(pipeline, "%.*s{%s}", (int)name, item, item + name + 1);
    else
        g_string_append(pipeline, item);
}

char *mlir_pipeline(const char *passes)
{
    GString *pipeline = g_string_new(MODULE);
    for (const char *at = passes; *at;) {
        g_autofree char *item = g_strndup(at, length_of_item(at));
        bool is_only = at == passes && !at[strlen(item)];
        at += strlen(item);
        g_strstrip(item);
        const char *text = item + strspn(item, "-");
        bool is_whole = g_str_has_prefix(text, OPTION);
        if (is_whole && is_only) {
            g_string_assign(pipeline, text + strlen(OPTION));
            return g_string_free(pipeline, FALSE);
        }
        add_item(pipeline, is_whole ? text + strlen(OPTION) : text);
        if (*at)
            g_string_append_c(pipeline, *at++);
    }
    return g_string_free(g_string_append_c(pipeline, ')'), FALSE);
}
