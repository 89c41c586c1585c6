#include "passes/confined.h"

#include "probes/process/sandbox.h"
#include "schema/files.h"
#include "schema/json.h"

#include <sys/wait.h>
#include <unistd.h>

/* Secrets of the service or the CI job around passwatch, of which its config knows nothing. */
#define SECRET_NAMES                                                                               \
    "(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|JWT|(API|ACCESS|PRIVATE)_?KEY)(_|$)|"         \
    "^CI_REPOSITORY_URL$"

static int give_up(GError *error)
{
    fprintf(stderr, CONFINED_FAILURE_MARK "%s\n", error->message);
    g_error_free(error);
    return CONFINED_FAILURE;
}

static G_NORETURN void become_command(const Sandbox *sandbox, const char *scratch, char **argv)
{
    for (char **name = g_listenv(); *name; name++)
        if (g_regex_match_simple(SECRET_NAMES, *name, G_REGEX_RAW, 0))
            g_unsetenv(*name);
    g_setenv("TMPDIR", scratch, TRUE);
    GError *error = NULL;
    if (sandbox_enter(sandbox, (const char *[]){scratch, NULL}, &error)) {
        execvp(argv[0], argv);
        files_fail(&error, "start", argv[0]);
    }
    _exit(give_up(error));
}

/* This process stays outside, to clear up. What a kill leaves goes when the command next runs. */
int confined_run(const char *description, char **argv)
{
    g_autoptr(json_t) json = json_loads(description, 0, NULL);
    g_auto(Sandbox) sandbox = sandbox_from_json(json);
    GError *error = NULL;
    g_autofree char *scratch = files_new_scratch(description, &error);
    if (!scratch)
        return give_up(error);
    pid_t child = fork();
    if (child == 0)
        become_command(&sandbox, scratch, argv);
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        files_fail(&error, "start", argv[0]);
    files_remove_tree(scratch);
    if (WIFSIGNALED(status)) {
        raise(WTERMSIG(status));
        return 128 + WTERMSIG(status); /* as a shell does, since this process ignores the signal */
    }
    return error ? give_up(error) : WEXITSTATUS(status);
}
