#include "daemon/cases/expectations.h"

#include "daemon/build/toolchain.h"
#include "passes/checks/refusal.h"
#include "passes/checks/rules/rules.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

char *expectations_find(const char *pipeline, const char *path, const char *file,
                        const char *suffix)
{
    g_autofree char *stem = g_strndup(file, strlen(file) - strlen(files_extension(file)));
    const char *stems[] = {stem, g_str_equal(path, file) ? stem : path};
    for (guint i = 0; i < 2 * G_N_ELEMENTS(stems); i++) {
        g_autofree char *candidate = i < G_N_ELEMENTS(stems)
                                         ? g_strjoin(".", stems[i], pipeline, suffix, NULL)
                                         : g_strjoin(".", stems[i % 2], suffix, NULL);
        if (g_file_test(candidate, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

static void add_fact(Case *item, const char *fact)
{
    g_autofree char *facts = g_strjoin("\n", item->toolchain, fact, NULL);
    g_free(item->toolchain);
    item->toolchain = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
}

static bool add_file(Case *item, const char *path, GError **error)
{
    g_autofree char *digest = files_digest(path, error);
    if (digest)
        add_fact(item, digest);
    return digest;
}

/* A model that cannot be read is left to the compiler, and a type that we lack to the check. */
static bool validate_stored(const char *path, const char *file, GError **error)
{
    g_autoptr(Model) model = model_read(file, NULL);
    g_autofree char *libexec = toolchain_helper(".");
    g_autoptr(GError) problem = NULL;
    g_autoptr(GPtrArray) sets G_GNUC_UNUSED =
        model ? stored_read(libexec, path, model, &problem) : NULL;
    if (!error_is(problem, ERROR_INPUT))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool add_equality(Case *item, const char *path, const char *file, GError **error)
{
    const EqualitySettings *settings = &item->config->pipeline.equality;
    if (!equality_is_on(settings) && !words_mention(item->config->pipeline.run, BY_RUNNER))
        return true;
    g_autoptr(json_t) json = equality_settings_to_json(settings);
    g_autofree char *text = json_to_text(json);
    add_fact(item, text);
    g_autoptr(GPtrArray) folders = stored_find_data(path);
    FOR_EACH (const char, folder, folders)
        if (!add_file(item, folder, error))
            return false;
    return folders->len == 0 || validate_stored(path, file, error);
}

bool expectations_add(Case *item, const char *path, const char *file, GError **error)
{
    item->refusal = expectations_find(item->pipeline, path, file, "error");
    if (item->refusal) {
        g_auto(GStrv) lines = refusal_read(item->refusal, error);
        return lines && add_file(item, item->refusal, error);
    }
    item->rules = expectations_find(item->pipeline, path, file, "rule");
    g_autoptr(Rules) rules = item->rules ? rules_read(item->rules, error) : NULL;
    return (!item->rules || (rules && add_file(item, item->rules, error))) &&
           add_equality(item, path, file, error);
}
