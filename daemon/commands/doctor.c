/* `passwatch doctor`: what works on this machine, and why the rest does not. */
#include "daemon/commands/command.h"

#include "daemon/desk/doctor.h"
#include "probes/process/supervise.h"
#include "reports/render/table.h"

static void print_checks(const json_t *checks)
{
    g_autoptr(Table) table = table_new("|works|");
    size_t i;
    json_t *check;
    json_array_foreach (checks, i, check) {
        bool works = json_is_true(json_object_get(check, "ok"));
        table_add(table, TONE_PLAIN, json_get_text(check, "name"));
        table_add(table, works ? TONE_GOOD : TONE_BAD, works ? "yes" : "no");
        g_auto(GStrv) lines = g_strsplit(json_get_text(check, "message"), "\n", -1);
        for (char **line = lines; *line; line++) {
            for (int column = 0; line > lines && column < 2; column++)
                table_add(table, TONE_PLAIN, NULL);
            table_add(table, TONE_PLAIN, *line);
        }
    }
    table_print(table, stdout, 0);
}

ExitStatus command_doctor(Invocation *call, GError **error)
{
    g_autofree char *build = NULL;
    const GOptionEntry options[] = {OPTION_BUILD(&build), G_OPTION_ENTRY_NULL};
    supervise_start(false);
    if (!command_parse(call, options, error))
        return EXIT_BAD_INPUT;
    bool has_config = call->config_path || g_file_test(DEFAULT_CONFIG, G_FILE_TEST_EXISTS);
    g_autoptr(Config) config = has_config ? config_load(call->config_path, error) : NULL;
    g_autoptr(json_t) checks = json_array();
    bool is_well = !*error && doctor_check(checks, config, build, error);
    if (*error)
        return EXIT_INFRASTRUCTURE;
    if (call->json)
        command_print_json(json_pack("{sO}", "checks", checks));
    else
        print_checks(checks);
    return is_well ? EXIT_CLEAN : EXIT_INFRASTRUCTURE;
}
