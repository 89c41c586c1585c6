#include "daemon/explain/outputs.h"

#include "daemon/git/repository.h"
#include "probes/process/process.h"
#include "reports/render/text.h"
#include "schema/base/files.h"

#include <unistd.h>

enum {
    DIFF_SECONDS = 30
};

char *outputs_diff(const Config *config, const char *before, const char *after)
{
    g_autofree char *name = g_strdup_printf("outputs of %d", getpid());
    g_autofree char *folder = g_str_equal(before, after) ? NULL : files_new_scratch(name, NULL);
    if (!folder)
        return NULL;
    g_autofree char *old = g_build_filename(folder, "before", NULL);
    g_autofree char *new = g_build_filename(folder, "after", NULL);
    g_auto(GStrv) environment = repository_outside_environment(config);
    Process git = {.argv = (const char *[]){"git", "diff", "--no-index", "--no-color",
                                            "--no-ext-diff", old, new, NULL},
                   .environment = (const char *const *)environment,
                   .directory = folder,
                   .timeout = DIFF_SECONDS,
                   .keeps_output = true};
    g_auto(Outcome) outcome = {0};
    bool ran = files_write(old, before, strlen(before), NULL) &&
               files_write(new, after, strlen(after), NULL) && process_run(&git, &outcome, NULL);
    files_remove_tree(folder);
    const char *hunks = ran ? strstr(outcome.output->str, "\n@@ ") : NULL;
    g_autofree char *masked = hunks ? vault_mask(&config->vault, hunks + 1) : NULL;
    return masked ? text_first_lines(masked) : NULL;
}
