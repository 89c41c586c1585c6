/* The corpus: models that are named once, for every pipeline that takes their format. */
#include "daemon/config/sections.h"
#include "daemon/config/values.h"
#include "schema/base/each.h"
#include "schema/base/suggest.h"

#define DOWNLOADS STATE_FOLDER "/models/"

static bool read_address_entry(Yaml *yaml, yaml_node_t *node, CorpusEntry *entry, GError **error)
{
    static const Key KEYS[] = {{"url", read_address, offsetof(CorpusEntry, url)},
                               {"sha256", read_text, offsetof(CorpusEntry, sha256)},
                               {"name", read_text, offsetof(CorpusEntry, pattern)},
                               {0}};
    if (!yaml_read_keys(yaml, node, KEYS, entry, error))
        return false;
    if (!secret_is_configured(&entry->url) || !entry->sha256 ||
        !g_regex_match_simple("^[[:xdigit:]]{64}$", entry->sha256, 0, 0))
        return yaml_fail(yaml, node, error, "expected a `url`, and its `sha256` of 64 hex digits");
    /* An address from a secret must not show in the model's name. */
    const char *written = yaml_text(yaml_member(yaml, node, "url"));
    g_autofree char *path = NULL;
    if (written)
        g_uri_split(written, G_URI_FLAGS_NONE, NULL, NULL, NULL, NULL, &path, NULL, NULL, NULL);
    g_autofree char *name = entry->pattern ? entry->pattern : g_path_get_basename(path ? path : "");
    entry->pattern = g_strconcat(DOWNLOADS, name, NULL);
    if (!g_regex_match_simple("^[^/.][^/]*\\.[^/]+$", name, 0, 0))
        return yaml_fail(yaml, node, error, "expected a `name` with an extension, as in bert.onnx");
    FOR_EACH (const CorpusEntry, other, ((Config *)yaml->context)->corpus)
        if (other->sha256 && g_str_equal(other->pattern, entry->pattern) &&
            g_ascii_strcasecmp(other->sha256, entry->sha256) != 0)
            return yaml_fail(yaml, node, error, "two models are named %s; give one a `name`", name);
    return true;
}

static bool read_entry(Yaml *yaml, yaml_node_t *node, gpointer set, GError **error)
{
    CorpusEntry *entry = g_new(CorpusEntry, 1);
    *entry = (CorpusEntry){.set = g_strdup(set), .place = yaml_place(yaml, node)};
    g_ptr_array_add(((Config *)yaml->context)->corpus, entry);
    if (node->type == YAML_MAPPING_NODE)
        return read_address_entry(yaml, node, entry, error);
    return read_text(yaml, node, (gpointer)&entry->pattern, error) &&
           (!strstr(entry->pattern, "://") ||
            yaml_fail(yaml, node, error, "an address needs a checksum: {url: ..., sha256: ...}"));
}

static bool read_set(Yaml *yaml, yaml_node_t *key, yaml_node_t *value, gpointer data G_GNUC_UNUSED,
                     GError **error)
{
    return yaml_read_items(yaml, value, read_entry, (gpointer)yaml_text(key), error);
}

bool read_corpus(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    return node->type == YAML_MAPPING_NODE && !yaml_member(yaml, node, "url")
               ? yaml_read_entries(yaml, node, read_set, field, error)
               : yaml_read_items(yaml, node, read_entry, "all", error);
}

bool read_set_names(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new();
    FOR_EACH (const CorpusEntry, entry, ((Config *)yaml->context)->corpus)
        if (!g_ptr_array_find_with_equal_func(sets, entry->set, g_str_equal, NULL))
            g_ptr_array_add(sets, entry->set);
    if (sets->len == 0)
        return yaml_fail(yaml, node, error, "there is no `corpus` at the top of the file");
    g_ptr_array_add(sets, NULL);
    if (!read_list(yaml, node, field, error))
        return false;
    for (char **name = *(GStrv *)field; *name; name++) {
        if (g_strv_contains((const char *const *)sets->pdata, *name))
            continue;
        g_autofree char *advice = suggest_advice(*name, (const char *const *)sets->pdata);
        return yaml_fail(yaml, node, error, "the corpus has no set \"%s\"; %s", *name, advice);
    }
    return true;
}

void corpus_entry_free(gpointer data)
{
    CorpusEntry *entry = data;
    g_free(entry->set);
    g_free(entry->pattern);
    secret_clear(&entry->url);
    g_free(entry->sha256);
    g_free(entry->place);
    g_free(entry);
}
