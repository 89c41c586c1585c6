#include "daemon/commands/command.h"

#include "reports/render/json.h"
#include "reports/render/terminal.h"
#include "reports/render/text.h"
#include "schema/base/files.h"

bool command_parse(Invocation *call, const GOptionEntry *options, GError **error)
{
    const Command *command = call->command;
    const GOptionEntry common[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, (gpointer)&call->config_path,
         "Read FILE instead of passwatch.yaml", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &call->json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common, NULL);

    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse_strv(context, &call->words, &problem))
        return fail(error, ERROR_INPUT, "%s; see `passwatch %s --help`", problem->message,
                    command->name);
    call->operands = call->words + 1;
    if (g_strcmp0(call->operands[0], "--") == 0)
        call->operands++;
    guint count = g_strv_length(call->operands);
    if (count < command->fewest_operands || count > command->most_operands)
        return fail(error, ERROR_INPUT, "usage: passwatch %s [OPTION...] %s", command->name,
                    command->operands);
    return true;
}

bool command_redirect(const char *path, GError **error)
{
    return !path || freopen(path, "we", stdout) || files_fail(error, "write", path);
}

void command_print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(json);
}

bool command_open(Invocation *call, const GOptionEntry *options, Project *project, GError **error)
{
    g_autoptr(Config) config =
        command_parse(call, options, error) ? config_load(call->config_path, error) : NULL;
    return project_open(project, config, error);
}

bool command_id(const Invocation *call, gint64 *id, GError **error)
{
    const char *text = call->operands[0];
    return g_ascii_string_to_signed(text + (*text == '#'), 10, 1, G_MAXINT64, id, NULL) ||
           fail(error, ERROR_INPUT, "\"%s\" is not the number of a finding or a job", text);
}

void command_print_report(const Invocation *call, const Report *report, bool every_row)
{
    if (call->json)
        command_print_json(report_to_json(report));
    else
        terminal_report(stdout, report, every_row);
}

void command_tell_directions(const Directions *directions)
{
    g_autofree char *remark = directions_remark(directions);
    g_autofree char *line = remark ? text_one_line(remark) : NULL;
    if (line)
        fprintf(stderr, "%s\n", line);
}
