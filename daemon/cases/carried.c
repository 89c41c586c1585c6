#include "daemon/cases/carried.h"

#include "daemon/cases/places.h"
#include "probes/process/process.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/input.h"

#define COPY "files"

/* Without a sandbox, a compiler may have read a secret. */
static bool is_hidden(const Config *config, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    for (char **hidden = config->build.sandbox.hidden; hidden && *hidden; hidden++)
        if (files_within(path, *hidden) || (real && files_within(real, *hidden)))
            return true;
    return false;
}

static GPtrArray *find_paths(const Config *config, GHashTable *inputs)
{
    g_autoptr(Places) places = places_new(config);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    gpointer name;
    gpointer state;
    for (g_hash_table_iter_init(&each, inputs); g_hash_table_iter_next(&each, &name, &state);) {
        g_autofree char *path = g_canonicalize_filename(name, config->directory);
        bool was_read = !g_str_equal(state, INPUT_ABSENT) && !g_str_equal(state, INPUT_PRESENT);
        if (was_read && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            places_owner(places, path) == OWNER_USER && !is_hidden(config, path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return paths;
}

/* With a slash. */
static char *way_up(const char *folder, const char *top)
{
    g_autofree char *route = files_route(folder, top, top);
    return g_strconcat(route, "/", NULL);
}

static bool is_response_file(const Pipeline *pipeline, const char *directory, const char *path)
{
    for (GStrv *words = (GStrv[]){pipeline->command, pipeline->args, NULL}; *words; words++)
        for (char **word = *words; *word; word++) {
            g_autofree char *named =
                **word == '@' ? g_canonicalize_filename(*word + 1, directory) : NULL;
            if (g_strcmp0(named, path) == 0)
                return true;
        }
    return false;
}

static bool redirect_file(const Carried *carried, const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    if (!g_file_get_contents(path, &bytes, NULL, error))
        return false;
    g_autoptr(GString) text = g_string_new(bytes);
    carried_redirect(carried, text);
    return g_file_set_contents(path, text->str, -1, error);
}

bool carried_copy(Carried *carried, const Config *config, const char *folder_of_compiler,
                  GHashTable *inputs, const Pipeline *pipeline, const char *model,
                  const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = find_paths(config, inputs);
    if (paths->len == 0)
        return true;
    g_ptr_array_add(paths, g_canonicalize_filename(model, config->directory));
    g_autofree char *root = g_strdup(folder_of_compiler);
    FOR_EACH (const char, path, paths)
        files_widen(root, path);
    carried->root = g_strconcat(root, "/", NULL);
    carried->to_root = way_up(folder_of_compiler, root);
    carried->directory = g_build_filename(COPY, files_within(folder_of_compiler, root), "/", NULL);
    g_autofree char *directory = g_build_filename(folder, carried->directory, NULL);
    carried->back = way_up(directory, folder);
    const char *whole = paths->pdata[paths->len - 1];
    carried->model =
        files_route(folder_of_compiler,
                    files_within(whole, folder_of_compiler) ? folder_of_compiler : root, whole);

    g_autofree char *copy = g_build_filename(folder, COPY, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (const char, path, paths) {
        g_autofree char *quoted = g_shell_quote(files_within(path, root));
        g_string_append_printf(names, "%s\n", quoted);
    }
    const char *argv[] = {"xargs", "cp", "-L", "--parents", "--force", "-t", copy, "--", NULL};
    Process copying = {.argv = argv, .directory = carried->root, .input = names->str};
    g_autofree char *output =
        files_make_folder(directory, error) ? process_output(&copying, error) : NULL;
    FOR_EACH (const char, path, paths) {
        g_autofree char *there = g_build_filename(copy, files_within(path, root), NULL);
        if (!output || (is_response_file(pipeline, folder_of_compiler, path) &&
                        !redirect_file(carried, there, error)))
            return false;
    }
    return true;
}

void carried_redirect(const Carried *carried, GString *text)
{
    /* Under the root folder itself, a path may as well be the system's. */
    if (carried->root && carried->root[1])
        g_string_replace(text, carried->root, carried->to_root, 0);
}

void carried_clear(Carried *carried)
{
    g_free(carried->directory);
    g_free(carried->back);
    g_free(carried->model);
    g_free(carried->root);
    g_free(carried->to_root);
}
