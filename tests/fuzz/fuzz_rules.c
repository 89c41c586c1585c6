/* Any text gives rules or an error, and the rules give checks on any model, all in valid UTF-8.
 * An input is the rules, then optionally a zero byte and the model. */
#include "passes/checks/rules/rules.h"
#include "schema/base/each.h"
#include "schema/base/error.h"

#include <sys/mman.h>
#include <unistd.h>

static void check(const Rules *rules, const guint8 *model, size_t size)
{
    int file = memfd_create("model", 0);
    g_assert_true(write(file, model, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(CaseResult) result = case_result_new("", "", "", "");
    rules_check(rules, path, NULL, result);
    close(file);
    g_assert_cmpuint(result->checks->len, >, 0);
    FOR_EACH (const Check, one, result->checks)
        g_assert_true(g_utf8_validate(one->name, -1, NULL) &&
                      g_utf8_validate(one->message, -1, NULL));
}

int LLVMFuzzerTestOneInput(const guint8 *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    if (!g_utf8_validate(text, -1, NULL))
        return -1;
    g_autoptr(GError) error = NULL;
    g_autoptr(Rules) rules = rules_parse(text, &error);
    size_t model_at = MIN(strlen(text) + 1, size);
    if (rules)
        check(rules, bytes + model_at, size - model_at);
    else
        g_assert_true(error_is(error, ERROR_INPUT) && g_utf8_validate(error->message, -1, NULL));
    return 0;
}
