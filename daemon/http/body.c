/* Reads a request's JSON in bounded memory. A tree takes 15 times the bytes of an ordinary result
 * document and 80 times those of [{},{},...]. So text is weighed before it is parsed, and a result
 * document is parsed one case at a time. */
#include "daemon/http/request.h"

#define SPACES " \t\r\n"

enum {
    LARGEST_TREE = 64 << 20, /* about 100,000 series */
};

/* What jansson allocates for the value that starts or ends with this sign. */
static const guchar TREE_BYTES[256] = {
    ['{'] = 224, ['['] = 128, [':'] = 80, [','] = 48, ['"'] = 64};

/* The sign after the one at `at`; a whole string is one sign. */
static const char *next_sign(const char *at)
{
    if (*at != '"')
        return at + 1;
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at == '"');
}

/* The comma or bracket that ends the list's item or object's member at `at`. */
static const char *end_of_item(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || !strchr(",]}", *at)); at = next_sign(at))
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    return at;
}

static json_t *parse(Request *request, const char *text, gsize length, GError **error)
{
    gsize tree_bytes = 0;
    for (const char *at = text; at < text + length; at = next_sign(at))
        tree_bytes += TREE_BYTES[(guchar)*at];
    if (tree_bytes > LARGEST_TREE)
        return request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                              "the body, or one case in it, holds too many values");
    json_error_t problem;
    g_autoptr(json_t) json = json_loadb(text, length, 0, &problem);
    if (json_is_object(json))
        return g_steal_pointer(&json);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "no JSON object: %s",
                json ? "it is a list" : problem.text);
    return NULL;
}

json_t *request_json(Request *request, GError **error)
{
    return parse(request, request->body->str, request->body->len, error);
}

/* What follows `word` and any spaces before it; NULL where something else stands. */
static const char *after(const char *at, const char *word)
{
    at = at ? at + strspn(at, SPACES) : NULL;
    return at && g_str_has_prefix(at, word) ? at + strlen(word) : NULL;
}

/* The first item of the list called `cases`; NULL if it has none. */
static const char *find_cases(const char *text)
{
    for (const char *member = after(text, "{"); member; member = after(end_of_item(member), ",")) {
        const char *first = after(after(after(member, "\"cases\""), ":"), "[");
        if (first)
            return after(first, "]") ? NULL : first;
    }
    return NULL;
}

static bool add_case(Request *request, const char *item, GPtrArray *cases, GError **error)
{
    g_autoptr(json_t) json = parse(request, item, end_of_item(item) - item, error);
    if (!json) {
        g_prefix_error(error, "cases[%u]: ", cases->len);
        return false;
    }
    g_autoptr(json_t) alone = json_pack("{s[O]}", "cases", json);
    g_autoptr(GError) problem = NULL;
    g_autoptr(ResultDocument) document = result_document_from_json(alone, &problem);
    if (!document)
        return fail(error, ERROR_INPUT, "cases[%u]%s", cases->len,
                    problem->message + strlen("cases[0]"));
    g_ptr_array_add(cases, g_ptr_array_steal_index(document->cases, 0));
    return true;
}

ResultDocument *request_document(Request *request, GError **error)
{
    const GString *body = request->body;
    const char *first = find_cases(body->str);
    const char *end = first ? first : body->str;
    for (const char *item = first; item; item = after(end, ","))
        end = end_of_item(item);
    g_autoptr(GString) frame = g_string_new_len(body->str, first ? first - body->str : 0);
    g_string_append_len(frame, end, body->str + body->len - end);
    g_autoptr(json_t) json = parse(request, frame->str, frame->len, error);
    g_autoptr(ResultDocument) document = json ? result_document_from_json(json, error) : NULL;
    for (const char *item = first; document && item; item = after(end_of_item(item), ","))
        if (!add_case(request, item, document->cases, error))
            return NULL;
    return g_steal_pointer(&document);
}
