#include "probes/process/supervise.h"

#include "probes/process/process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    struct sigaction hangup;
    /* Under nohup a hang-up is ignored, but a blocked one would still be kept pending. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_DFL)
        sigaddset(&signals, SIGHUP);
    return signals;
}

void supervise_start(bool ends_with_parent)
{
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!ends_with_parent)
        return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Lets go of process_run()'s lifeline, which would leave no time to clean up. */
    close_range(STDERR_FILENO + 1, ~0U, 0);
}

bool supervise_may_go_on(GError **error)
{
    sigset_t signals = stop_signals();
    sigset_t pending;
    sigpending(&pending);
    if (!sigismember(&pending, SIGTERM) && !sigismember(&pending, SIGINT) &&
        !(sigismember(&pending, SIGHUP) && sigismember(&signals, SIGHUP)))
        return true;
    g_set_error_literal(error, PROBES_ERROR, PROBES_ERROR_STOPPED, "stopped by a signal");
    return false;
}

int supervise_open_stop_request(void)
{
    sigset_t signals = stop_signals();
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Orphans go to the main thread, and each death may bring new ones. */
static bool kill_children(Usage *usage)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    g_autofree char *children = NULL;
    if (!g_file_get_contents(path, &children, NULL, NULL) || !*children)
        return false;
    char *rest = children;
    for (pid_t child; (child = (pid_t)g_ascii_strtoll(rest, &rest, 10)) > 0;) {
        if (kill(child, SIGKILL) != 0)
            return false;
        struct rusage used = {0};
        TEMP_FAILURE_RETRY(wait4(child, NULL, 0, &used));
        timeradd(&used.ru_utime, &used.ru_stime, &used.ru_utime);
        usage->cpu_time +=
            (double)used.ru_utime.tv_sec + (double)used.ru_utime.tv_usec / G_USEC_PER_SEC;
        usage->peak_memory = MAX(usage->peak_memory, (double)used.ru_maxrss * 1024);
    }
    return true;
}

Usage supervise_sweep(void)
{
    Usage usage = {0};
    while (kill_children(&usage))
        continue;
    return usage;
}
