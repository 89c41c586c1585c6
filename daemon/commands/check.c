/* `passwatch check`: one rule file on one model. */
#include "daemon/commands/command.h"
#include "passes/checks/rules/rules.h"
#include "reports/render/table.h"
#include "schema/base/each.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool require_file(const char *path, GError **error)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        return fail(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    return S_ISREG(facts.st_mode) ||
           fail(error, ERROR_INPUT, "%s: a folder or a pipe; name the model's file", path);
}

static json_t *checks_to_json(const GPtrArray *checks)
{
    json_t *list = json_array();
    FOR_EACH (const Check, check, checks)
        json_array_append_new(list, json_pack("{ss sb so}", "name", check->name, "ok", check->ok,
                                              "message", json_text(check->message)));
    return json_pack("{so}", "checks", list);
}

void command_print_checks(const Invocation *call, const char *heading, const GPtrArray *checks)
{
    if (call->json) {
        command_print_json(checks_to_json(checks));
        return;
    }
    g_autofree char *headings = g_strdup_printf("result|%s|detail", heading);
    g_autoptr(Table) table = table_new(headings);
    FOR_EACH (const Check, check, checks) {
        table_add(table, check->ok ? TONE_GOOD : TONE_BAD,
                  check->ok                 ? "ok"
                  : check_has_failed(check) ? "FAILED"
                                            : "UNKNOWN");
        table_add(table, TONE_PLAIN, check->name);
        table_add(table, check->ok ? TONE_QUIET : TONE_PLAIN, check->message);
    }
    table_print(table, stdout, 0);
}

ExitStatus command_check(Invocation *call, GError **error)
{
    if (!command_parse(call, NULL, error))
        return EXIT_BAD_INPUT;
    const char *model_path = call->operands[1];
    g_autoptr(Rules) rules = rules_read(call->operands[0], error);
    if (!rules || !require_file(model_path, error))
        return EXIT_BAD_INPUT;
    g_autoptr(CaseResult) result = case_result_new("", model_path, "", "");
    rules_check(rules, model_path, NULL, result);
    command_print_checks(call, "rule", result->checks);
    return case_result_failed_check(result) ? EXIT_REGRESSION : EXIT_CLEAN;
}
