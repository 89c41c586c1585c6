#include "probes/process/process.h"

#include "probes/process/observer.h"
#include "probes/process/sandbox.h"
#include "probes/process/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_TAIL_BYTES = 4000,
    LONGEST_SECRET = 1000,
    READ_BYTES = 1 << 16,
};

/* The descriptors of one run. The first four are polled; an unused one is -1. */
enum {
    OUTPUT,
    ERRORS,
    CHILD_ENDED,
    STOP_REQUEST,
    OUTPUT_FILE,
    GATE, /* lets the child go on, and brings back the errno of a failed exec */
    LIFELINE,
    CHILD_LIFELINE,
    CHILD_INPUT,
    CHILD_OUTPUT,
    CHILD_ERRORS,
    CHILD_GATE,
    DESCRIPTORS
};

/* The end of a stream. */
typedef struct {
    GString *text;
    bool is_cut;
} Tail;

typedef struct {
    const Process *process;
    Outcome *outcome;
    int descriptor[DESCRIPTORS];
    pid_t child;
    gint64 started;
    guint64 bytes_seen;
    Tail errors;
    Tail unused_output;
} Run;

static void close_descriptors(Run *run, int first, int last)
{
    for (int i = first; i <= last; i++) {
        if (run->descriptor[i] >= 0)
            close(run->descriptor[i]);
        run->descriptor[i] = -1;
    }
}

static bool open_pair(Run *run, int ours, int childs)
{
    int pair[2];
    bool is_socket = ours == GATE || ours == LIFELINE;
    if (is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                  : pipe2(pair, O_CLOEXEC))
        return false;
    run->descriptor[ours] = pair[0];
    run->descriptor[childs] = pair[1];
    return is_socket || fcntl(pair[0], F_SETFL, O_NONBLOCK) == 0;
}

static bool open_descriptors(Run *run)
{
    const char *input = run->process->input ? run->process->input : "";
    const char *output_path = run->process->output_path;
    int *descriptor = run->descriptor;
    descriptor[STOP_REQUEST] = supervise_open_stop_request();
    descriptor[CHILD_INPUT] = memfd_create("input", MFD_CLOEXEC);
    if (output_path)
        descriptor[OUTPUT_FILE] = open(output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (!output_path || descriptor[OUTPUT_FILE] >= 0) &&
           pwrite(descriptor[CHILD_INPUT], input, strlen(input), 0) == (ssize_t)strlen(input) &&
           open_pair(run, OUTPUT, CHILD_OUTPUT) && open_pair(run, ERRORS, CHILD_ERRORS) &&
           open_pair(run, GATE, CHILD_GATE) && open_pair(run, LIFELINE, CHILD_LIFELINE);
}

/* Has the kernel kill the whole group when the other end closes, as it does however we die. */
static void hold_lifeline(int lifeline)
{
    fcntl(lifeline, F_SETFD, 0);
    fcntl(lifeline, F_SETOWN, -getpid());
    fcntl(lifeline, F_SETSIG, SIGKILL);
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

/* Runs between fork and exec, where only async-signal-safe calls are allowed. */
static G_NORETURN void become_child(const Run *run)
{
    const Process *process = run->process;
    const int *descriptor = run->descriptor;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (process->output_limit)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){process->output_limit, process->output_limit});
    dup2(descriptor[CHILD_INPUT], STDIN_FILENO);
    dup2(descriptor[process->joins_streams ? CHILD_ERRORS : CHILD_OUTPUT], STDOUT_FILENO);
    dup2(descriptor[CHILD_ERRORS], STDERR_FILENO);
    close(descriptor[GATE]);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    hold_lifeline(descriptor[CHILD_LIFELINE]);
    if (process->environment)
        environ = (char **)process->environment;

    char go;
    if (read(descriptor[CHILD_GATE], &go, 1) == 1 && sandbox_enter_as_child() &&
        (!process->directory || chdir(process->directory) == 0)) {
        if (process->observer)
            observer_enter_as_child(process->observer);
        execvp(process->argv[0], (char *const *)process->argv);
    }
    int cause = errno;
    send(descriptor[CHILD_GATE], &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(127);
}

static bool start(Run *run, GError **error)
{
    const Process *process = run->process;
    if (open_descriptors(run))
        run->child = fork();
    if (run->child == 0)
        become_child(run);
    if (run->child > 0)
        run->descriptor[CHILD_ENDED] = (int)syscall(SYS_pidfd_open, run->child, 0);
    if (run->descriptor[CHILD_ENDED] < 0)
        return probes_fail(error, "cannot start %s: %s", process->argv[0], g_strerror(errno));
    close_descriptors(run, CHILD_LIFELINE, CHILD_GATE);
    if (process->prepare && !process->prepare(run->child, process->prepare_data, error))
        return false;

    run->started = g_get_monotonic_time();
    int cause;
    send(run->descriptor[GATE], "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(run->descriptor[GATE], &cause, sizeof cause)) != sizeof cause)
        return true;
    g_set_error(error, PROBES_ERROR, PROBES_ERROR_NO_PROGRAM, "cannot start %s: %s",
                process->argv[0], g_strerror(cause));
    return false;
}

static bool has_flooded(const Run *run)
{
    return run->process->output_limit && run->bytes_seen > run->process->output_limit;
}

static void extend_tail(const Run *run, Tail *tail, const char *bytes, ssize_t size)
{
    gsize kept = run->process->tail_bytes ? run->process->tail_bytes : DEFAULT_TAIL_BYTES;
    g_string_append_len(tail->text, bytes, size);
    tail->is_cut |= tail->text->len > kept;
    if (tail->text->len > kept)
        g_string_erase(tail->text, 0, (gssize)(tail->text->len - kept));
}

/* Takes one buffer from a stream. Returns its size, 0 when there is none now, or -1. */
static ssize_t collect(Run *run, int stream, GError **error)
{
    char buffer[READ_BYTES];
    ssize_t size = read(run->descriptor[stream], buffer, sizeof buffer);
    if (size == 0)
        close_descriptors(run, stream, stream);
    if (size <= 0)
        return 0;
    run->bytes_seen += size;
    if (stream == ERRORS) {
        extend_tail(run, &run->errors, buffer, size);
    } else if (run->process->keeps_output) {
        g_string_append_len(run->outcome->output, buffer, size);
    } else if (!run->process->output_path) {
        extend_tail(run, &run->unused_output, buffer, size);
    } else if (write(run->descriptor[OUTPUT_FILE], buffer, size) != size) {
        g_set_error(error, PROBES_ERROR, PROBES_ERROR_FAILED, "cannot write all of %s",
                    run->process->output_path);
        return -1;
    }
    return size;
}

static double elapsed(const Run *run)
{
    return (double)(g_get_monotonic_time() - run->started) / G_USEC_PER_SEC;
}

/* Collects output until the child has ended and its streams are empty, or it has to be stopped. */
static bool watch(Run *run, GError **error)
{
    Outcome *outcome = run->outcome;
    double timeout = run->process->timeout;
    for (;;) {
        struct pollfd polled[STOP_REQUEST + 1];
        for (int i = 0; i <= STOP_REQUEST; i++)
            polled[i] = (struct pollfd){run->descriptor[i], POLLIN, 0};
        double seconds = timeout ? CLAMP(timeout - elapsed(run), 0, 60) : 60;
        poll(polled, G_N_ELEMENTS(polled), (int)(seconds * 1000) + 1);
        if (!supervise_may_go_on(error))
            return false;
        outcome->wall_time = elapsed(run);
        bool has_ended = polled[CHILD_ENDED].revents;
        if (has_ended)
            kill(-run->child, SIGKILL);

        ssize_t output = collect(run, OUTPUT, error);
        if (output < 0)
            return false;
        ssize_t errors = collect(run, ERRORS, error);
        if (has_flooded(run))
            outcome->end = PROCESS_FLOODED;
        else if (has_ended && output + errors == 0)
            return true;
        else if (timeout && outcome->wall_time > timeout)
            outcome->end = PROCESS_TIMED_OUT;
        if (outcome->end != PROCESS_EXITED)
            return true;
    }
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

/* The end of a secret would get past masking, so the word that was cut goes. */
static gsize cut_word_length(const char *tail)
{
    gsize length = 0;
    while (g_ascii_isgraph(tail[length]) && length < LONGEST_SECRET)
        length++;
    return length;
}

static void reap(const Run *run)
{
    kill(-run->child, SIGKILL);
    kill(run->child, SIGKILL); /* it may not lead its group yet */
    int status = 0;
    struct rusage usage = {0};
    TEMP_FAILURE_RETRY(wait4(run->child, &status, 0, &usage));

    Outcome *outcome = run->outcome;
    outcome->cpu_time = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    outcome->peak_memory = (double)usage.ru_maxrss * 1024;
    outcome->page_faults = (double)(usage.ru_minflt + usage.ru_majflt);
    outcome->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    if (outcome->end == PROCESS_EXITED && WIFSIGNALED(status))
        outcome->end = outcome->code == SIGXFSZ ? PROCESS_FLOODED : PROCESS_SIGNALLED;
    /* Some programs print their errors to standard output. */
    bool has_refused = outcome->end == PROCESS_EXITED && outcome->code != 0;
    const Tail *said = has_refused && !run->errors.text->len ? &run->unused_output : &run->errors;
    g_string_append_len(outcome->tail, said->text->str, (gssize)said->text->len);
    /* The tail is used as a C string. */
    for (gsize i = 0; i < outcome->tail->len; i++)
        if (!outcome->tail->str[i])
            outcome->tail->str[i] = ' ';
    if (said->is_cut)
        g_string_erase(outcome->tail, 0, (gssize)cut_word_length(outcome->tail->str));
}

bool process_run(const Process *process, Outcome *outcome, GError **error)
{
    outcome_clear(outcome);
    *outcome = (Outcome){.output = g_string_new(NULL), .tail = g_string_new(NULL)};
    g_autoptr(GString) errors = g_string_new(NULL);
    g_autoptr(GString) unused_output = g_string_new(NULL);
    Run run = {process, outcome, .child = -1, .errors.text = errors,
               .unused_output.text = unused_output};
    for (int i = 0; i < DESCRIPTORS; i++)
        run.descriptor[i] = -1;
    bool ran = supervise_may_go_on(error) && start(&run, error) && watch(&run, error);
    if (run.child > 0)
        reap(&run);
    close_descriptors(&run, 0, DESCRIPTORS - 1);
    return ran;
}

char *process_output(const Process *process, GError **error)
{
    Process keeping = *process;
    keeping.keeps_output = true;
    g_auto(Outcome) outcome = {0};
    if (!process_run(&keeping, &outcome, error))
        return NULL;
    return outcome_take_output(&outcome, process->argv[0], error);
}

char *outcome_take_output(Outcome *outcome, const char *program, GError **error)
{
    if (outcome_succeeded(outcome))
        return g_string_free(g_steal_pointer(&outcome->output), FALSE);
    g_autofree char *description = outcome_describe(outcome);
    g_autofree char *name = g_path_get_basename(program);
    g_set_error(error, PROBES_ERROR, PROBES_ERROR_FAILED, "%s %s", name, description);
    return NULL;
}

void outcome_clear(Outcome *outcome)
{
    if (outcome->output)
        g_string_free(g_steal_pointer(&outcome->output), TRUE);
    if (outcome->tail)
        g_string_free(g_steal_pointer(&outcome->tail), TRUE);
}

bool outcome_succeeded(const Outcome *outcome)
{
    return outcome->end == PROCESS_EXITED && outcome->code == 0;
}

char *outcome_describe(const Outcome *outcome)
{
    GString *text = g_string_new(NULL);
    switch (outcome->end) {
    case PROCESS_EXITED:
        g_string_printf(text, "exited with status %d", outcome->code);
        break;
    case PROCESS_SIGNALLED:
        g_string_printf(text, "died of signal %d (%s)", outcome->code, g_strsignal(outcome->code));
        break;
    case PROCESS_TIMED_OUT:
        g_string_printf(text, "was stopped at its timeout, after %.1f s", outcome->wall_time);
        break;
    case PROCESS_FLOODED:
        g_string_assign(text, "was stopped for writing more than its output limit");
        break;
    }
    g_autoptr(GRegex) colours = g_regex_new("\033\\[[0-9;]*[mK]", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(outcome->tail->str, -1);
    g_autofree char *tail = g_regex_replace_literal(colours, valid, -1, 0, "", 0, NULL);
    if (*g_strchomp(tail))
        g_string_append_printf(text, ":\n%s", tail);
    return g_string_free(text, FALSE);
}
