/* The one way to run a child process to its end. Any thread may call it.
 *
 * The child leads a process group of its own, which is killed when the child ends, runs out of
 * time or floods its output, and when this process dies. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define PROBES_ERROR g_quark_from_static_string("passwatch-probes")

typedef enum {
    PROBES_ERROR_FAILED,
    PROBES_ERROR_NO_PROGRAM, /* the program could not be started */
    PROBES_ERROR_STOPPED,    /* this process was asked to stop */
} ProbesError;

/* Sets `error` and yields false. */
#define probes_fail(error, ...)                                                                    \
    (g_set_error(error, PROBES_ERROR, PROBES_ERROR_FAILED, __VA_ARGS__), false)

typedef struct {
    const char *const *argv;
    const char *const *environment; /* NULL: this process's */
    const char *directory;          /* NULL: this process's */
    const char *input;              /* standard input; NULL: none */
    bool keeps_output;              /* collect standard output in the outcome */
    bool joins_streams;             /* treat standard output as standard error */
    const char *output_path;        /* write standard output to this file */
    double timeout;                 /* seconds; 0: none */
    guint64 output_limit;           /* bytes, for both streams and for any one file; 0: none */
    gsize tail_bytes;               /* how much of standard error to keep; 0: a screenful */
    struct Observer *observer;      /* notes the paths that it uses; or NULL */
    /* Called while the child exists but has not yet started the program. */
    bool (*prepare)(pid_t child, gpointer data, GError **error);
    gpointer prepare_data;
} Process;

typedef enum {
    PROCESS_EXITED,
    PROCESS_SIGNALLED,
    PROCESS_TIMED_OUT,
    PROCESS_FLOODED,
} ProcessEnd;

typedef struct {
    ProcessEnd end;
    int code; /* the exit status or the signal */
    GString *output;
    GString *tail; /* the end of standard error; of unused output, if a failure left only that */
    double wall_time;
    double cpu_time;
    double peak_memory;
    double page_faults;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)
bool outcome_succeeded(const Outcome *outcome);
/* How the process ended, as in "exited with status 3", and then the tail. */
char *outcome_describe(const Outcome *outcome);
/* Standard output, or an error that names `program` unless it succeeded. */
char *outcome_take_output(Outcome *outcome, const char *program, GError **error);

/* Fails only when there is no outcome. `outcome` is zeroed or holds an earlier one. */
bool process_run(const Process *process, Outcome *outcome, GError **error);
/* Standard output of a process that has to succeed. */
char *process_output(const Process *process, GError **error);
