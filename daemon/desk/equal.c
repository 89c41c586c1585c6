#include "daemon/desk/equal.h"

#include "daemon/build/toolchain.h"
#include "passes/compile/equality_settings.h"
#include "passes/tensors/stored.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#include <errno.h>
#include <unistd.h>

/* Absolute, so that an executable is not looked for on the PATH. */
static char *find_file(const char *path, GError **error)
{
    if (access(path, R_OK) != 0) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *file = stored_find_model(path, error);
    return file ? g_canonicalize_filename(file, NULL) : NULL;
}

static GStrv choose_runner(const char *asked, const char *before, const char *after, GError **error)
{
    g_auto(GStrv) words = NULL;
    const char *usual = asked ? asked : runner_for_files(before, after, error);
    if (usual && !g_shell_parse_argv(usual, NULL, &words, NULL))
        g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "--runner is empty or lacks a quote");
    return words && runner_validate((const char *const *)words, error) ? g_steal_pointer(&words)
                                                                       : NULL;
}

GPtrArray *equal_judge(OriginalOrder order, const char *other, const char *command, Runner runner,
                       GError **error)
{
    g_autofree char *before = find_file(order.model, error);
    g_autofree char *after = before ? find_file(other, error) : NULL;
    g_auto(GStrv) words = after ? choose_runner(command, before, after, error) : NULL;
    g_autofree char *scratch = words ? g_dir_make_tmp("passwatch-XXXXXX", error) : NULL;
    if (!scratch)
        return NULL;
    g_autofree char *libexec = toolchain_helper(".");
    runner.words = (const char *const *)words;
    runner.libexec = libexec;
    runner.scratch = scratch;
    order.file = before;
    order.runner = &runner;
    g_autoptr(Original) original = original_run(&order, error);
    GPtrArray *judgments = original ? equality_judge(original, after, error) : NULL;
    files_remove_tree(scratch);
    return judgments;
}
