#include "daemon/config/neighbours.h"

#include "schema/base/each.h"
#include "schema/base/files.h"

/* A note is named after its config. Each line is a path, or a variable after this sign. */
#define NOTES_FOLDER STATE_FOLDER "/hidden"
#define VARIABLE "$"

/* Relative where it can be, since the config's folder may move. */
static void append_path(GString *note, const Config *config, const char *path, const char *end)
{
    const char *inside = files_within(path, config->directory);
    g_string_append_printf(note, "%s%s%s\n", inside ? "./" : "", inside ? inside : path, end);
}

void neighbours_tell(const Config *config)
{
    g_autofree char *name = g_path_get_basename(config->path);
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "./%s\n", name);
    for (const char *const *end = (const char *[]){"", "-wal", "-shm", NULL}; *end; end++)
        append_path(note, config, config->store, *end);
    FOR_EACH (const char, file, config->vault.files)
        append_path(note, config, file, "");
    FOR_EACH (const char, variable, config->vault.variables)
        g_string_append_printf(note, VARIABLE "%s\n", variable);
    g_autofree char *folder = g_build_filename(config->directory, NOTES_FOLDER, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *old = NULL;
    g_file_get_contents(path, &old, NULL, NULL);
    /* Someone who may only read the store leaves no note. */
    if (g_strcmp0(old, note->str) != 0 && files_make_folder(folder, NULL))
        g_file_set_contents(path, note->str, -1, NULL);
}

static void add_variable(Vault *vault, const char *name)
{
    g_autofree char *value = g_strdup(g_getenv(name));
    g_ptr_array_add(vault->others, g_strdup(name));
    vault_add(vault, value ? g_strstrip(value) : NULL);
}

void neighbours_hide(Config *config, GStrvBuilder *hidden)
{
    g_autofree char *own = g_path_get_basename(config->path);
    g_autofree char *folder = g_build_filename(config->directory, NOTES_FOLDER, NULL);
    g_autoptr(GDir) notes = g_dir_open(folder, 0, NULL);
    for (const char *name; notes && (name = g_dir_read_name(notes));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *note = NULL;
        if (g_str_equal(name, own) || !g_file_get_contents(path, &note, NULL, NULL))
            continue;
        g_auto(GStrv) lines = g_strsplit(g_strchomp(note), "\n", -1);
        for (char **line = lines; *line; line++) {
            g_autofree char *file = g_canonicalize_filename(*line, config->directory);
            if (g_str_has_prefix(*line, VARIABLE))
                add_variable(&config->vault, *line + strlen(VARIABLE));
            else if (!g_file_test(file, G_FILE_TEST_IS_DIR))
                g_strv_builder_add(hidden, file);
        }
    }
}
