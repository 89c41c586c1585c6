#include "reports/render/web/helpers.h"

#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/base/embedded.h"
#include "schema/revision.h"

#include <math.h>

#define MINUS "−"

static void put_foreign(Output *output, const char *text)
{
    g_autofree char *lines = text_lines(text);
    g_autofree char *escaped = g_markup_escape_text(lines, -1);
    g_string_append(output->text, escaped);
}

/* Takes text that we made of a number, which holds no markup. */
static void put_figure(Output *output, char *text)
{
    g_string_append_printf(output->text, "%s%s", *text == '-' ? MINUS : "", text + (*text == '-'));
    g_free(text);
}

void output_value(Output *output, const json_t *value)
{
    if (json_is_string(value))
        put_foreign(output, json_string_value(value));
    else if (json_is_number(value))
        g_string_append_printf(output->text, json_is_real(value) ? "%.2f" : "%.0f",
                               json_number_value(value));
}

const char *asset_text(const char *name)
{
    g_autofree char *path = g_strconcat("reports/render/web/assets/", name, NULL);
    return embedded_text(g_str_equal(name, "dygraph.min.js") ? name : path);
}

static json_t *argument(json_t *arguments, int position)
{
    void *at = json_object_iter(arguments);
    while (position-- > 0)
        at = json_object_iter_next(arguments, at);
    return json_object_iter_value(at);
}

static const char *text_at(json_t *arguments, int position)
{
    const char *text = json_string_value(argument(arguments, position));
    return text ? text : "";
}

static double number_at(json_t *arguments, int position)
{
    const json_t *value = argument(arguments, position);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* {{figure value metric}} */
static void figure(Output *output, json_t *arguments)
{
    if (isfinite(number_at(arguments, 0)))
        put_figure(output, text_figure(number_at(arguments, 0), text_at(arguments, 1)));
}

/* {{delta value metric}}: a figure with its sign. */
static void delta(Output *output, json_t *arguments)
{
    g_string_append(output->text, number_at(arguments, 0) > 0 ? "+" : "");
    figure(output, arguments);
}

/* {{percent fraction}}: a change with its sign, unless it rounds to nothing. */
static void percent(Output *output, json_t *arguments)
{
    char *text = text_change(number_at(arguments, 0));
    if (g_str_equal(text + 1, "0.00%"))
        memmove(text, text + 1, strlen(text));
    put_figure(output, text);
}

/* {{portion fraction}}: without a sign. */
static void portion(Output *output, json_t *arguments)
{
    put_figure(output, text_portion(number_at(arguments, 0)));
}

/* {{count number "case" "cases"}}; without a plural, an s is added. */
static void count(Output *output, json_t *arguments)
{
    const json_t *value = argument(arguments, 0);
    double number =
        json_is_array(value) ? (double)json_array_size(value) : json_number_value(value);
    bool is_irregular = number != 1 && *text_at(arguments, 2);
    g_string_append_printf(output->text, "%.0f %s%s", number, text_at(arguments, 1 + is_irregular),
                           number != 1 && !is_irregular ? "s" : "");
}

/* {{short revision}}: an imported revision's name stays whole. */
static void short_name(Output *output, json_t *arguments)
{
    g_autofree char *cut = words_revision(text_at(arguments, 0));
    put_foreign(output, cut);
}

/* {{operand revision}}: the same as a word of a command. */
static void operand(Output *output, json_t *arguments)
{
    g_autofree char *quoted = g_shell_quote(text_at(arguments, 0));
    if (revision_is_hash(text_at(arguments, 0)))
        short_name(output, arguments);
    else
        put_foreign(output, quoted);
}

/* {{words name}}: "broken build" for "broken_build". Only letters and digits get through. */
static void words(Output *output, json_t *arguments)
{
    for (const char *at = text_at(arguments, 0); *at; at++)
        g_string_append_c(output->text, g_ascii_isalnum(*at) ? *at : ' ');
}

/* {{date time}}, for a time in ISO 8601. */
static void date(Output *output, json_t *arguments)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text_at(arguments, 0), NULL);
    if (time)
        put_figure(output, text_time(g_date_time_to_unix(time)));
}

/* {{block text}}: several lines. */
static void block(Output *output, json_t *arguments)
{
    if (!*text_at(arguments, 0))
        return;
    g_string_append(output->text, "<pre tabindex=\"0\">");
    put_foreign(output, text_at(arguments, 0));
    g_string_append(output->text, "</pre>");
}

/* {{json value}}, for a script to read from an attribute. */
static void json(Output *output, json_t *arguments)
{
    g_autofree char *text =
        json_dumps(argument(arguments, 0), JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(8));
    put_foreign(output, text);
}

/* What is empty is left out, `at` is the fragment, and `id` ends the path. */
static char *address_of(const char *root, const char *page, json_t *query)
{
    GString *address = g_string_new(root);
    g_string_append(address, page);
    if (json_object_get(query, "id"))
        g_string_append_printf(address, "/%.0f", json_number_value(json_object_get(query, "id")));
    char separator = '?';
    const char *key;
    json_t *value;
    json_object_foreach (query, key, value) {
        g_autofree char *number = json_is_number(value) ? json_to_text(value) : NULL;
        const char *text = number ? number : json_string_value(value);
        /* A page that names no model shows their mean. */
        if (!text || !*text || *key == '"' || (g_str_equal(key, "model") && model_is_mean(text)) ||
            g_str_equal(key, "at") || g_str_equal(key, "id"))
            continue;
        g_string_append_c(address, separator);
        g_string_append_c(g_string_append_uri_escaped(address, key, NULL, FALSE), '=');
        g_string_append_uri_escaped(address, text, "/", FALSE);
        separator = '&';
    }
    if (json_get_text(query, "at"))
        g_string_append_uri_escaped(g_string_append_c(address, '#'), json_get_text(query, "at"),
                                    NULL, FALSE);
    return g_string_free(address, FALSE);
}

static void put_link(Output *output, const char *page, json_t *query)
{
    const char *root = json_get_text(output->view, "root");
    if (!root)
        return;
    g_autofree char *address = address_of(root, page, query);
    g_autofree char *attribute = g_markup_printf_escaped("href=\"%s\"", address);
    g_string_append(output->text, attribute);
}

/* <a {{link "history" pipeline model=other}}> */
static void link_to(Output *output, json_t *arguments)
{
    put_link(output, text_at(arguments, 0), arguments);
}

/* <a {{relink sort="name"}}>: this view with some arguments changed, from its first page. */
static void relink(Output *output, json_t *arguments)
{
    g_autoptr(json_t) query = json_copy(json_object_get(output->view, "query"));
    json_object_del(query, "page");
    json_object_update(query, arguments);
    put_link(output, json_get_text(output->view, "path"), query);
}

/* {{keep "q"}}: hidden fields, with which a form changes only that argument of this view. */
static void keep(Output *output, json_t *arguments)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(output->view, "query"), key, value) {
        g_autofree char *field = g_markup_printf_escaped(
            "<input type=\"hidden\" name=\"%s\" value=\"%s\">", key, json_string_value(value));
        if (!g_str_equal(key, "page") && !g_str_equal(key, text_at(arguments, 0)))
            g_string_append(output->text, field);
    }
}

/* {{asset "style.css"}}: an address that changes with the file, so that browsers may keep it. */
static void asset(Output *output, json_t *arguments)
{
    const char *name = text_at(arguments, 0);
    put_foreign(output, json_get_text(output->view, "root"));
    g_string_append_printf(output->text, "assets/%s?v=%x", name, g_str_hash(asset_text(name)));
}

/* {{inline "style.css"}}: the style sheet, with a policy that allows nothing else. */
static void inline_style(Output *output, json_t *arguments)
{
    const char *style = asset_text(text_at(arguments, 0));
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_update(checksum, (const guchar *)style, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *hash = g_base64_encode(digest, length);
    g_string_append_printf(output->text,
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                           "'none'; style-src 'sha256-%s'; img-src data:\">\n<style>%s</style>",
                           hash, style);
}

static const struct {
    const char *name;
    void (*call)(Output *output, json_t *arguments);
} HELPERS[] = {
    {"figure", figure}, {"delta", delta},      {"percent", percent}, {"portion", portion},
    {"count", count},   {"short", short_name}, {"operand", operand}, {"words", words},
    {"date", date},     {"block", block},      {"json", json},       {"link", link_to},
    {"relink", relink}, {"keep", keep},        {"asset", asset},     {"inline", inline_style},
};

void helpers_call(Output *output, const char *name, json_t *arguments)
{
    for (guint i = 0; i < G_N_ELEMENTS(HELPERS); i++) {
        if (g_str_equal(HELPERS[i].name, name)) {
            HELPERS[i].call(output, arguments);
            return;
        }
    }
    g_error("there is no template helper %s", name);
}
