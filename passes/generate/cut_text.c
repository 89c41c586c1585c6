/* Knows no language, only brackets and names. A wrong guess makes a model that the compiler
 * refuses, and no more. */
#include "passes/generate/parts.h"
#include "schema/base/each.h"

#include <string.h>

typedef struct {
    const char *start;
    const char *end;
    bool is_fixed;    /* it lies around the parts, or is for the preprocessor */
    bool is_block;    /* it ends with its braces, as a function does */
    GPtrArray *names; /* all that it mentions */
    GPtrArray *heads; /* those that stand before an opening parenthesis, outside its brackets */
} Passage;

typedef struct {
    const TextCut *cut;
    GStringChunk *names;
    GArray *passages;
    GHashTable *introductions; /* name -> Passage */
} Outline;

static void passage_clear(gpointer data)
{
    g_ptr_array_unref(((Passage *)data)->names);
    g_ptr_array_unref(((Passage *)data)->heads);
}

static bool is_of_name(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '%' || letter == '$';
}

/* The end of the comment or the quotation that starts here, or `at`. */
static const char *skip_prose(const char *at, bool is_c)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    const char *closing = is_c && at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (closing)
        return closing + 2;
    if (*at != '"' && !(is_c && *at == '\''))
        return at;
    const char *end = at + 1;
    while (*end && *end != '\n' && *end != *at)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : at;
}

static const char *read_name(const Outline *outline, const Passage *passage, const char *at,
                             bool is_outermost)
{
    const char *end = at;
    while (is_of_name(*end))
        end++;
    g_autofree char *copy = g_strndup(at, end - at);
    char *name = g_string_chunk_insert_const(outline->names, copy);
    if (!g_ascii_isdigit(*name))
        g_ptr_array_add(passage->names, name);
    if (is_outermost && end[strspn(end, " ")] == '(' && !g_str_has_prefix(name, "__attr"))
        g_ptr_array_add(passage->heads, name);
    return end;
}

static Passage read_passage(const Outline *outline, const char *start, int *depth)
{
    const TextCut *cut = outline->cut;
    Passage passage = {start, .is_fixed = *depth < cut->depth, .names = g_ptr_array_new(),
                       .heads = g_ptr_array_new()};
    bool is_directive = cut->is_c && start[strspn(start, " \t")] == '#';
    char last = ';';
    const char *at = start;
    while (*at) {
        const char *next = skip_prose(at, cut->is_c);
        if (next > at) {
            at = next;
        } else if (is_of_name(*at)) {
            last = *at;
            at = read_name(outline, &passage, at, *depth == cut->depth);
        } else {
            char letter = *at++;
            bool may_end = is_directive ? last != '\\' : !cut->is_c || strchr(";{}", last);
            if (letter == '\n' && may_end && *depth <= cut->depth)
                break;
            if (!is_directive)
                *depth = MAX(*depth + !!strchr("({[", letter) - !!strchr(")}]", letter), 0);
            if (!g_ascii_isspace(letter))
                last = letter;
        }
    }
    passage.end = at;
    passage.is_fixed |= is_directive || *depth < cut->depth;
    passage.is_block = last == '}';
    return passage;
}

static void keep(const Outline *outline, Passage *first, GHashTable *kept)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (g_ptr_array_add(waiting, first); waiting->len > 0;) {
        Passage *passage = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (passage && g_hash_table_add(kept, passage))
            FOR_EACH (const char, name, passage->names)
                g_ptr_array_add(waiting, g_hash_table_lookup(outline->introductions, name));
    }
}

static GBytes *write_chosen(const Parts *parts, const bool *chosen)
{
    const Outline *outline = parts->whole;
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    FOR_EACH_VALUE (Passage, passage, outline->passages)
        if (passage->is_fixed || *chosen++)
            keep(outline, passage, kept);
    GString *text = g_string_new(NULL);
    FOR_EACH_VALUE (Passage, passage, outline->passages)
        if (g_hash_table_contains(kept, passage))
            g_string_append_len(text, passage->start, passage->end - passage->start);
    return g_string_free_to_bytes(text);
}

void cut_text_apart(const TextCut *cut, UseParts *use, gpointer data)
{
    g_autofree char *text =
        g_strndup(g_bytes_get_data(cut->text, NULL), g_bytes_get_size(cut->text));
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autoptr(GArray) passages = g_array_new(FALSE, FALSE, sizeof(Passage));
    g_autoptr(GHashTable) introductions = g_hash_table_new(NULL, NULL);
    g_array_set_clear_func(passages, passage_clear);
    Outline outline = {cut, names, passages, introductions};
    int depth = 0;
    for (const char *at = text; at && *at;) {
        Passage passage = read_passage(&outline, at, &depth);
        g_array_append_val(passages, passage);
        at = passage.end;
    }

    g_autofree bool *suspects = g_new0(bool, passages->len);
    const char *unit = cut->unit ? g_string_chunk_insert_const(names, cut->unit) : NULL;
    Parts parts = {.write = write_chosen, .whole = &outline};
    FOR_EACH_VALUE (Passage, passage, passages) {
        FOR_EACH (char, name, passage->is_block ? passage->heads : passage->names)
            if (!g_hash_table_contains(introductions, name))
                g_hash_table_insert(introductions, name, passage);
        if (!passage->is_fixed && g_ptr_array_find(passage->heads, unit, NULL)) {
            suspects[parts.count] = true;
            parts.suspects = suspects;
        }
        parts.count += !passage->is_fixed;
    }
    use(&parts, data);
}
