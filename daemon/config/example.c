#include "daemon/config/example.h"

#include "schema/base/embedded.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#define EXAMPLE_MODEL                                                                              \
    "int dot(const int *a, const int *b, int count)\n{\n    int sum = 0;\n"                        \
    "    for (int i = 0; i < count; i++)\n        sum += a[i] * b[i];\n    return sum;\n}\n"

enum {
    NEWEST_LLVM = 30,
    OLDEST_LLVM = 14,
};

/* The newest clang that has the headers for the probe plugin, or else the system's compiler. */
static char *describe_compiler(void)
{
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        g_autofree char *name = g_strdup_printf("clang-%d", version);
        g_autofree char *path = g_find_program_in_path(name);
        g_autofree char *real = path ? realpath(path, NULL) : NULL;
        g_autofree char *header =
            real ? g_canonicalize_filename("../../include/llvm/Passes/PassBuilder.h", real) : NULL;
        if (header && g_file_test(header, G_FILE_TEST_EXISTS))
            return g_strdup_printf(
                "    compiler: llvm               # a preset, which gives a row for each pass\n"
                "    tool: %s\n    args: [-O2]",
                name);
    }
    return g_strdup("    command: [cc, -O2, -c, \"{model}\", -o, \"{output}\"]\n"
                    "    attribution: none            # the total alone");
}

bool example_write(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INPUT, "%s exists, and was left as it is", path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *models = g_build_filename(folder, "models", NULL);
    g_autofree char *model = g_build_filename(models, "example.c", NULL);
    g_autofree char *compiler = describe_compiler();
    g_autoptr(GString) text = g_string_new(embedded_text("daemon/config/example.yaml"));
    g_string_replace(text, "@COMPILER@", compiler, 1);
    return files_make_folder(models, error) &&
           (g_file_test(model, G_FILE_TEST_EXISTS) ||
            g_file_set_contents(model, EXAMPLE_MODEL, -1, error)) &&
           g_file_set_contents(path, text->str, -1, error);
}
