#include "daemon/config/compilations.h"

#include "daemon/config/compile_flags.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/base/json.h"
#include "schema/formats/file.h"

enum {
    TELLING_BYTES = 1 << 16
};

void compilation_free(Compilation *compilation)
{
    g_free(compilation->file);
    g_free(compilation->folder);
    g_free(compilation->compiler);
    g_strfreev(compilation->flags);
    g_free(compilation);
}

bool compilations_are_in(const char *path)
{
    if (g_str_has_suffix(path, DATABASE_FILE))
        return true;
    g_autoptr(GBytes) bytes = g_str_has_suffix(path, ".json") ? files_map(path, NULL) : NULL;
    gsize size = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    g_autofree char *start = g_strndup(text ? text : "", MIN(size, TELLING_BYTES));
    return g_regex_match_simple("(?s)^\\W*\\[\\s*\\{(?=.*\"directory\")(?=.*\"file\")", start,
                                G_REGEX_RAW, 0);
}

static GStrv words_of(const json_t *entry, GError **error)
{
    const char *command = json_get_text(entry, "command");
    if (!command || json_object_get(entry, "arguments"))
        return json_to_words(json_object_get(entry, "arguments"));
    GStrv words = NULL;
    /* Ninja lists its phony targets too. */
    if (!command[strspn(command, " ")])
        return g_new0(char *, 1);
    g_shell_parse_argv(command, NULL, &words, error);
    return words;
}

static bool add_entry(GPtrArray *all, const json_t *entry, const char *start, GError **error)
{
    const char *directory = json_get_text(entry, "directory");
    const char *source = json_get_text(entry, "file");
    if (!directory || !source ||
        !(json_get_text(entry, "command") || json_is_array(json_object_get(entry, "arguments"))))
        return fail(error, ERROR_INPUT,
                    "expected `directory`, `file`, and `command` or `arguments`");
    g_auto(GStrv) words = words_of(entry, error);
    if (!words || !*words)
        return words;
    g_autofree char *folder = g_canonicalize_filename(directory, start);
    g_autofree char *file = g_canonicalize_filename(source, folder);
    const char *compiler;
    GStrv flags = compile_flags(words, folder, file, &compiler);
    if (!flags)
        return true;
    /* Out of a folder that is a link, `..` leads elsewhere than it seems to. */
    g_autofree char *real = g_file_test(file, G_FILE_TEST_EXISTS) ? NULL : realpath(folder, NULL);
    Compilation made = {g_canonicalize_filename(source, real ? real : folder), g_strdup(folder),
                        g_strdup(compiler), flags};
    g_ptr_array_add(all, g_memdup2(&made, sizeof made));
    return true;
}

static int by_contents(gconstpointer left, gconstpointer right)
{
    const Compilation *a = *(Compilation *const *)left;
    const Compilation *b = *(Compilation *const *)right;
    int order = strcmp(a->file, b->file);
    for (guint i = 0; order == 0 && (a->flags[i] || b->flags[i]); i++)
        order = g_strcmp0(a->flags[i], b->flags[i]);
    return order ? order : strcmp(a->folder, b->folder);
}

GPtrArray *compilations_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, error);
    if (!text)
        return NULL;
    json_error_t problem;
    g_autoptr(json_t) entries = json_loads(text, 0, &problem);
    if (!json_is_array(entries)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s:%d: %s", path,
                    entries ? 1 : problem.line,
                    entries ? "a compilation database is a list" : problem.text);
        return NULL;
    }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *start = g_path_get_dirname(absolute);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)compilation_free);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        g_autoptr(GError) fault = NULL;
        if (!add_entry(all, json_array_get(entries, i), start, &fault)) {
            g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: entry %zu: %s", path, i + 1,
                        fault->message);
            return NULL;
        }
    }
    g_ptr_array_sort(all, by_contents);
    for (guint i = all->len; i-- > 1;)
        if (by_contents(all->pdata + i - 1, all->pdata + i) == 0)
            g_ptr_array_remove_index(all, i);
    if (all->len == 0)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s has no entry that compiles a source",
                    path);
    return all->len > 0 ? g_steal_pointer(&all) : NULL;
}

bool compilation_is_at_hand(const Compilation *compilation, GError **error)
{
    bool has_file = g_file_test(compilation->file, G_FILE_TEST_IS_REGULAR);
    return (has_file && g_file_test(compilation->folder, G_FILE_TEST_IS_DIR)) ||
           fail(error, ERROR_INPUT,
                "the compilation database names %s, which does not exist; build its project, or "
                "write the database again",
                has_file ? compilation->folder : compilation->file);
}
