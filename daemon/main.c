/* Finds the command, runs it, and turns its error into the exit status. */
#include "daemon/commands/command.h"
#include "reports/render/text.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>

static const Command COMMANDS[] = {
    {"init", "", 0, 0, "Write a config that works, with a model to try it on", command_init},
    {"doctor", "", 0, 0, "Say which counters and tools work here, and why not", command_doctor},
    {"measure", "", 0, 0, "Measure the pipelines with the tools as installed", command_measure},
    {"run", "[REV | A..B]", 0, 1, "Build, measure, judge, bisect and alert", command_run},
    {"compare", "BASE [HEAD]", 1, 2, "Judge two revisions, two folders or the working tree",
     command_compare},
    {"serve", "", 0, 0, "Run the schedules, the dashboard and the HTTP API", command_serve},
    {"regressions", "", 0, 0, "List findings", command_regressions},
    {"show", "[REV]", 0, 1, "Print a revision's figures", command_show},
    {"history", "", 0, 0, "Print series over time", command_history},
    {"report", "[BASE HEAD]", 0, 2, "Write a comparison or the week's summary as HTML or Markdown",
     command_report},
    {"accept", "ID \"REASON\"", 1, 2, "Accept a finding: its level is the new baseline",
     command_accept},
    {"reopen", "ID", 1, 1, "Take an acceptance back", command_reopen},
    {"profile", "[[BASE] HEAD]", 0, 2, "Show the functions of a pass, or those that gained",
     command_profile},
    {"reduce", "ID | BASE HEAD", 1, 2, "Shrink a finding's model while the finding still shows",
     command_reduce},
    {"adopt", "ID", 1, 1, "Add a finding's reduced model to the corpus", command_adopt},
    {"repro", "ID [FOLDER]", 1, 2, "Write a folder that reproduces a finding", command_repro},
    {"baseline", "list | pin NAME [REV] | unpin NAME", 0, 3,
     "Choose the revision that drift is measured from", command_baseline},
    {"status", "", 0, 0, "Show the queue, the schedules and undelivered alerts", command_status},
    {"trigger", "SCHEDULE", 1, 1, "Queue a schedule's job for the daemon now", command_trigger},
    {"cancel", "JOB", 1, 1, "Cancel a queued or running job", command_cancel},
    {"alerts", "test | retry", 1, 1, "Try each alert target, or send undelivered alerts again",
     command_alerts},
    {"import", "FILE", 1, 1, "Store a result document or another tool's results", command_import},
    {"export", "", 0, 0, "Write the stored results as CSV or JSON", command_export},
    {"backup", "FILE", 1, 1, "Copy the store, even while the daemon runs", command_backup},
    {"detect", "FILE.csv", 1, 1, "Find changes in a series,index,value history", command_detect},
    {"check", "RULES MODEL", 2, 2, "Evaluate a rule file on a model", command_check},
    {"equal", "BEFORE AFTER", 2, 2, "Test whether two models compute the same", command_equal},
    {"gen", "[OPERATOR...]", 0, G_MAXUINT, "Generate models, or cut them from a real one",
     command_gen},
    {"freeze", "DATABASE FOLDER", 2, 2, "Copy what a build compiles into a corpus", command_freeze},
    {"coverage", "[REV]", 0, 1, "Show the operators, passes and functions that no model reaches",
     command_coverage},
    {"work", "JOB PARENT", 2, 2, NULL, command_work},
    {"node", "FOLDER", 1, 1, NULL, command_node},
};

static void print_help(FILE *out)
{
    fputs("Usage: passwatch COMMAND [-c FILE] [--json] [OPTION...]\n\n", out);
    for (guint i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (COMMANDS[i].summary)
            fprintf(out, "  %-12s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n`passwatch COMMAND --help` lists a command's options.\n", out);
}

/* The common options may stand before the command. */
static int command_position(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += g_str_equal(argv[at], "-c") || g_str_equal(argv[at], "--config") ? 2 : 1;
    return at;
}

static ExitStatus run(const Command *command, char **argv, int position, GError **error)
{
    g_autofree char *name = g_strconcat("passwatch ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (int i = 0; argv[i]; i++)
        if (i != position)
            g_strv_builder_add(words, argv[i]);
    Invocation call = {.command = command, .words = g_strv_builder_end(words)};
    ExitStatus status = command->run(&call, error);
    g_strfreev(call.words);
    g_free(call.config_path);
    if (!*error && (fflush(stdout) != 0 || ferror(stdout)))
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "cannot write the answer: %s",
                    g_strerror(errno));
    return status;
}

static ExitStatus dispatch(int argc, char **argv, GError **error)
{
    int position = command_position(argc, argv);
    if (argc == 2 && g_str_equal(argv[1], "--version")) {
        puts("passwatch " PASSWATCH_VERSION);
        return EXIT_CLEAN;
    }
    if (position >= argc || g_str_equal(argv[position], "help")) {
        bool asked =
            argc > 1 && g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]);
        print_help(asked ? stdout : stderr);
        return asked ? EXIT_CLEAN : EXIT_BAD_INPUT;
    }
    for (guint i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        if (g_str_equal(COMMANDS[i].name, argv[position]))
            return run(&COMMANDS[i], argv, position, error);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "unknown command \"%s\"; see `passwatch help`",
                argv[position]);
    return EXIT_BAD_INPUT;
}

/* Before 2.76, GLib keeps the memory of its small objects for good, so the daemon would stay as
 * large as its largest request. That can be changed only before GLib's own constructor runs. */
static void allocate_with_malloc(void)
{
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    g_slice_set_config(G_SLICE_CONFIG_ALWAYS_MALLOC, TRUE);
    G_GNUC_END_IGNORE_DEPRECATIONS
}
__attribute__((used, section(".preinit_array"))) static void (*const BEFORE_LIBRARIES)(void) =
    allocate_with_malloc;

int main(int argc, char **argv)
{
    /* Arguments are UTF-8 and numbers have a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Fast bins take longer to merge, after a large document, than they ever saved. A fixed
     * threshold lets the daemon's threads give their memory back. */
    mallopt(M_MXFAST, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc, argv, &error);
    if (!error)
        return (int)status;
    g_autofree char *message = text_lines(error->message);
    fprintf(stderr, "passwatch: %s\n", message);
    return error_is(error, ERROR_INPUT) ? EXIT_BAD_INPUT : EXIT_INFRASTRUCTURE;
}
