/* What the commands share. A command parses its own options and returns the exit status. */
#pragma once

#include "daemon/queries/answers.h"
#include "schema/formats/direction.h"

typedef struct Invocation Invocation;

typedef struct {
    const char *name;
    const char *operands; /* as shown in the usage line */
    guint fewest_operands;
    guint most_operands;
    const char *summary; /* NULL hides the command from the help */
    /* When it sets `error`, the error decides the exit status. */
    ExitStatus (*run)(Invocation *call, GError **error);
} Command;

struct Invocation {
    const Command *command;
    GStrv words; /* the command line without the command's name */
    /* Set by command_parse(): */
    char **operands;
    char *config_path;
    gboolean json;
};

/* Parses the common options and the command's own (may be NULL), and counts the operands. */
bool command_parse(Invocation *call, const GOptionEntry *options, GError **error);
/* Prints what was assumed of which way is better, on standard error. */
void command_tell_directions(const Directions *directions);
/* Sends standard output to the file, unless `path` is NULL. */
bool command_redirect(const char *path, GError **error);
/* Prints `json` to standard output and releases it. */
void command_print_json(json_t *json);

/* Parses, reads the config and opens the store. */
bool command_open(Invocation *call, const GOptionEntry *options, Project *project, GError **error);
/* The first operand as the number of a finding or a job. */
bool command_id(const Invocation *call, gint64 *id, GError **error);
/* Prints a report as text or as JSON. */
void command_print_report(const Invocation *call, const Report *report, bool every_row);
/* The same for Checks, whose names go under `heading`. */
void command_print_checks(const Invocation *call, const char *heading, const GPtrArray *checks);

#define OPTION_TEXT(name, variable, help, what)                                                    \
    {name, 0, 0, G_OPTION_ARG_STRING, (gpointer)(variable), help, what}
#define OPTION_PATH(name, variable, help, what)                                                    \
    {name, 0, 0, G_OPTION_ARG_FILENAME, (gpointer)(variable), help, what}
#define OPTIONS_DIRECTIONS(directions)                                                             \
    {"higher-is-better",                                                                           \
     0,                                                                                            \
     0,                                                                                            \
     G_OPTION_ARG_STRING_ARRAY,                                                                    \
     (gpointer) & (directions)->higher,                                                            \
     "A metric or a series that should rise; * matches any text",                                  \
     "NAME"},                                                                                      \
        {"lower-is-better",                                                                        \
         0,                                                                                        \
         0,                                                                                        \
         G_OPTION_ARG_STRING_ARRAY,                                                                \
         (gpointer) & (directions)->lower,                                                         \
         "One that should fall, whatever its name suggests",                                       \
         "NAME"}
#define OPTION_BUILD(variable)                                                                     \
    OPTION_PATH("build", variable, "Let {build} stand for FOLDER", "FOLDER")
#define OPTION_ALL(variable)                                                                       \
    {"all", 0, 0, G_OPTION_ARG_NONE, variable, "Show every row of long tables", NULL}
#define OPTION_PIPELINES(variable)                                                                 \
    {"pipeline",                                                                                   \
     'p',                                                                                          \
     0,                                                                                            \
     G_OPTION_ARG_STRING_ARRAY,                                                                    \
     (gpointer)(variable),                                                                         \
     "Only this pipeline; may be repeated",                                                        \
     "NAME"}

typedef ExitStatus RunCommand(Invocation *call, GError **error);

RunCommand command_init, command_doctor, command_measure;
RunCommand command_run, command_compare, command_serve, command_work, command_node;
RunCommand command_regressions, command_show, command_history, command_report;
RunCommand command_accept, command_reopen, command_baseline, command_repro, command_profile;
RunCommand command_reduce, command_adopt;
RunCommand command_status, command_trigger, command_cancel, command_alerts;
RunCommand command_import, command_export, command_detect, command_check, command_equal;
RunCommand command_gen, command_freeze, command_coverage, command_backup;
