#include "reports/render/web/template.h"

#include "reports/render/web/helpers.h"
#include "schema/base/embedded.h"

#include <stdbool.h>

/* A tag, with the text before it. The last one of a template has no words. */
typedef struct {
    const char *text;
    gssize length;
    GStrv words;
    guint end; /* of a block or an else: the position of its else or its closing tag */
} Tag;

typedef struct Scope {
    json_t *value;
    const struct Scope *outer;
} Scope;

typedef struct {
    Output output;
    GHashTable *templates; /* name -> GArray of Tag */
} Rendering;

static void tag_clear(gpointer tag)
{
    g_strfreev(((Tag *)tag)->words);
}

/* Splits at spaces outside quotes, and keeps the quotes. */
static GStrv split_words(const char *start, const char *end)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    while ((start += strspn(start, " \n")) < end) {
        const char *at = start;
        for (bool is_quoted = false; at < end && (is_quoted || !g_ascii_isspace(*at)); at++)
            is_quoted ^= *at == '"';
        g_autofree char *word = g_strndup(start, at - start);
        g_strv_builder_add(words, word);
        start = at;
    }
    return g_strv_builder_end(words);
}

static bool ends_block(const char *word)
{
    return *word == '/' || g_str_equal(word, "else");
}

static bool starts_block(const char *word)
{
    return *word == '#' || g_str_equal(word, "else");
}

static GArray *parse(const char *source)
{
    GArray *tags = g_array_new(FALSE, FALSE, sizeof(Tag));
    g_array_set_clear_func(tags, tag_clear);
    GQueue open = G_QUEUE_INIT;
    const char *text = source;
    for (const char *start; (start = strstr(text, "{{"));) {
        const char *end = strstr(start, "}}");
        g_assert_nonnull(end);
        Tag tag = {text, start - text, split_words(start + 2, end), 0};
        const char *word = tag.words[0];
        if (ends_block(word))
            g_array_index(tags, Tag, GPOINTER_TO_UINT(g_queue_pop_tail(&open))).end = tags->len;
        if (starts_block(word))
            g_queue_push_tail(&open, GUINT_TO_POINTER(tags->len));
        g_array_append_val(tags, tag);
        /* A line that only steers leaves no empty line behind. */
        bool steers = starts_block(word) || ends_block(word) || *word == '>';
        text = end + 2 + (steers && (start == source || start[-1] == '\n') && end[2] == '\n');
    }
    g_assert_true(g_queue_is_empty(&open));
    return g_array_append_vals(tags, &(Tag){.text = text, .length = (gssize)strlen(text)}, 1);
}

/* Borrowed; NULL when absent. */
static json_t *look_up(const Scope *scope, const char *path)
{
    if (g_str_equal(path, "."))
        return scope->value;
    size_t length = strcspn(path, ".");
    json_t *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = json_object_getn(scope->value, path, length);
    while (path[length]) {
        path += length + 1;
        length = strcspn(path, ".");
        value = json_object_getn(value, path, length);
    }
    return value;
}

static json_t *evaluate(const Scope *scope, const char *word)
{
    if (*word == '"')
        return json_stringn(word + 1, strlen(word) - 2);
    json_t *value = look_up(scope, word);
    return value ? json_incref(value) : json_null();
}

/* An object in the order of the words. One without `key=` is its own key. */
static json_t *arguments_of(const Scope *scope, char *const *words)
{
    json_t *arguments = json_object();
    for (; *words; words++) {
        size_t length = **words == '"' ? strlen(*words) : strcspn(*words, "=");
        const char *value = (*words)[length] ? *words + length + 1 : *words;
        json_object_setn_new(arguments, *words, length, evaluate(scope, value));
    }
    return arguments;
}

static bool is_set(const json_t *value)
{
    return json_is_true(value) || json_is_object(value) || json_array_size(value) > 0 ||
           json_string_length(value) > 0 || json_number_value(value) != 0;
}

static bool holds(const Scope *scope, char *const *words)
{
    g_autoptr(json_t) value = evaluate(scope, words[0]);
    bool is_equal = false;
    for (char *const *word = words + 1; *word; word++) {
        g_autoptr(json_t) other = evaluate(scope, *word);
        is_equal |= json_equal(value, other);
    }
    return words[1] ? is_equal : is_set(value);
}

static void render_file(Rendering *rendering, const char *name, const Scope *scope);
static void render_from(Rendering *rendering, const Tag *tags, guint at, const Scope *scope);

/* Yields the position of the block's closing tag. */
static guint render_block(Rendering *rendering, const Tag *tags, guint at, const Scope *scope)
{
    char *const *words = tags[at].words;
    json_t *value = look_up(scope, words[1]);
    bool is_taken = holds(scope, words + 1) != g_str_equal(words[0], "#unless");
    if (is_taken && g_str_equal(words[0], "#each")) {
        for (size_t i = 0; i < json_array_size(value); i++)
            render_from(rendering, tags, at + 1, &(Scope){json_array_get(value, i), scope});
    } else if (is_taken) {
        render_from(rendering, tags, at + 1,
                    g_str_equal(words[0], "#with") ? &(Scope){value, scope} : scope);
    }
    guint end = tags[at].end;
    if (*tags[end].words[0] == '/')
        return end;
    if (!is_taken)
        render_from(rendering, tags, end + 1, scope);
    return tags[end].end;
}

/* Up to the end of the block or the template. */
static void render_from(Rendering *rendering, const Tag *tags, guint at, const Scope *scope)
{
    for (;; at++) {
        char *const *words = tags[at].words;
        g_string_append_len(rendering->output.text, tags[at].text, tags[at].length);
        if (!words || ends_block(words[0]))
            return;
        if (*words[0] == '#') {
            at = render_block(rendering, tags, at, scope);
        } else if (*words[0] == '>') {
            g_autoptr(json_t) arguments = arguments_of(scope, words + 2);
            render_file(rendering, words[1], &(Scope){arguments, scope});
        } else if (words[1]) {
            g_autoptr(json_t) arguments = arguments_of(scope, words + 1);
            helpers_call(&rendering->output, words[0], arguments);
        } else {
            output_value(&rendering->output, look_up(scope, words[0]));
        }
    }
}

static void render_file(Rendering *rendering, const char *name, const Scope *scope)
{
    GArray *tags = g_hash_table_lookup(rendering->templates, name);
    if (!tags) {
        g_autofree char *path = g_strconcat("reports/render/web/templates/", name, ".html", NULL);
        const char *source = embedded_text(path);
        if (!source)
            g_error("there is no template %s", path);
        tags = parse(source);
        g_hash_table_insert(rendering->templates, g_strdup(name), tags);
    }
    render_from(rendering, &g_array_index(tags, Tag, 0), 0, scope);
}

char *template_render(const char *name, json_t *view)
{
    g_autoptr(GHashTable) templates =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    Rendering rendering = {{g_string_new(NULL), view}, templates};
    render_file(&rendering, name, &(Scope){view, NULL});
    return g_string_free(rendering.output.text, FALSE);
}
