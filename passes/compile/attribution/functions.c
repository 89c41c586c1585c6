#include "passes/compile/attribution/functions.h"

#include "passes/compile/attribution/staged.h"
#include "probes/hooks/hooks.h"
#include "schema/base/each.h"
#include "schema/base/suggest.h"

enum {
    MOST_SUGGESTIONS = 4
};

/* What the compiler lacks of its rules. */
typedef struct {
    const Hooks *hooks;
    GPtrArray *names; /* of its functions, once they are needed */
    GPtrArray *lines;
    GPtrArray *unexplained; /* names without a near one */
} Lack;

/* Whether `wanted` misspells `name`, or the part of it after some of its scopes. */
static bool is_near(const char *wanted, const char *name)
{
    for (const char *scope = name; scope; scope = strpbrk(scope, ":.")) {
        scope += strspn(scope, ":.");
        if (suggest_nearest(wanted, (const char *[]){scope, NULL}) ||
            g_pattern_match_simple(wanted, scope))
            return true;
    }
    return false;
}

static void suggest(GPtrArray *near, const GPtrArray *names, const char *wanted)
{
    FOR_EACH (char, name, names)
        if (near->len < MOST_SUGGESTIONS && !strchr(name + 1, '<') && is_near(wanted, name) &&
            !g_ptr_array_find_with_equal_func(near, name, g_str_equal, NULL))
            g_ptr_array_add(near, name);
}

static char *joined(GPtrArray *texts, const char *separator)
{
    g_ptr_array_add(texts, NULL);
    char *text = g_strjoinv(separator, (GStrv)texts->pdata);
    g_ptr_array_steal_index(texts, texts->len - 1);
    return text;
}

/* "; did you mean ...?", or "". */
static char *suggestion(Lack *lack, const char *wanted)
{
    lack->names = lack->names ? lack->names : hooks_function_names(lack->hooks);
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    for (const char *rest = wanted; rest && near->len == 0; rest = strpbrk(rest, ":."))
        suggest(near, lack->names, rest += strspn(rest, ":."));
    g_autofree char *list = joined(near, " or ");
    return *list ? g_strdup_printf("; did you mean %s?", list) : g_steal_pointer(&list);
}

static void lack_function(Lack *lack, const char *wanted)
{
    g_autofree char *near = suggestion(lack, wanted);
    if (*near)
        g_ptr_array_add(lack->lines,
                        g_strdup_printf("the compiler has no function %s%s", wanted, near));
    else
        g_ptr_array_add(lack->unexplained, (gpointer)wanted);
}

static void check_rule(Lack *lack, const HookRule *rule, const RuleReport *report)
{
    if (report->is_found) {
        if (rule->until && !report->is_end_found)
            lack_function(lack, rule->until);
    } else if (rule->functions) {
        lack_function(lack, rule->functions[0]);
    } else if (rule->mentions) {
        g_ptr_array_add(lack->lines, g_strdup_printf("no function of the compiler mentions \"%s\"",
                                                     rule->mentions));
    } else {
        g_autofree char *near = suggestion(lack, rule->overrides);
        const char *advice =
            strstr(rule->overrides, "::")
                ? ", or the compiler was built with -fno-rtti, which needs a pattern such as "
                  "\"*Pass::run\""
                : "";
        g_ptr_array_add(lack->lines,
                        g_strdup_printf("nothing overrides %s%s%s", rule->overrides, advice, near));
    }
}

static char *describe_lack(const Hooks *hooks, const GPtrArray *rules)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) unexplained = g_ptr_array_new();
    Lack lack = {hooks, NULL, lines, unexplained};
    for (guint i = 0; i < rules->len; i++)
        if (!((const HookRule *)rules->pdata[i])->is_optional)
            check_rule(&lack, rules->pdata[i], hooks_report(hooks, i));
    g_clear_pointer(&lack.names, g_ptr_array_unref);
    g_autofree char *names = joined(unexplained, ", ");
    if (*names)
        g_ptr_array_add(lines, g_strdup_printf("the compiler has no function %s", names));
    if (lines->len == 0)
        return NULL;
    g_ptr_array_add(
        lines,
        g_strdup("A function may be inlined: -g lets the exact counter find it, and "
                 "-fno-inline keeps it. It may be stripped of its name, or in a program that "
                 "is linked statically. If it was renamed, write {function: [OLD, NEW]}"));
    return joined(lines, "\n");
}

static char *find_fault(const Bench *bench, bool saw_a_pass)
{
    const Hooks *hooks = bench->hooks;
    const GPtrArray *rules = bench->plan->pipeline->functions;
    if (hooks_are_too_many(hooks))
        return g_strdup_printf("`functions` match more than %d functions, or %d pieces of inlined "
                               "code",
                               EXCHANGE_SITES, EXCHANGE_STRETCHES);
    if (!hooks_were_asked(hooks))
        return g_strdup("the compiler took no hooks. It has to be linked dynamically, and a script "
                        "that starts it has to keep its environment");
    char *lack = describe_lack(hooks, rules);
    if (lack && hooks_met_unknown_python(hooks)) {
        g_free(lack);
        return g_strdup("Python functions need CPython 3.9 to 3.14, built with its lock");
    }
    bool is_explained = saw_a_pass;
    for (guint i = 0; i < rules->len; i++)
        is_explained |= hooks_report(hooks, i)->is_reached || hooks_report(hooks, i)->remarks->len;
    return lack || is_explained ? lack
                                : g_strdup("none of the `functions` was called; they may be "
                                           "inlined, or run only in an import");
}

static void make_remarks(Bench *bench)
{
    const GPtrArray *rules = bench->plan->pipeline->functions;
    if (!bench->plan->plugin && pipeline_does_without_plugin(bench->plan->pipeline))
        bench_remark(bench,
                     "its passes have rows through hooks, since the probe plugin does not fit");
    for (guint i = 0; i < rules->len; i++) {
        const HookRule *rule = rules->pdata[i];
        const RuleReport *report = hooks_report(bench->hooks, i);
        if (rule->is_optional)
            continue;
        FOR_EACH (const char, remark, report->remarks)
            bench_remark(bench, "%s", remark);
        g_autofree char *wanted = hook_rule_describe(rule);
        if (!report->is_reached && report->remarks->len == 0)
            bench_remark(bench, "%s was never called, or is inlined where it is", wanted);
    }
}

/* A stripped or static build of a preset's compiler is still watched, if less closely. */
static bool fall_back(Bench *bench, Reading *whole, const char *fault)
{
    Pipeline pipeline = *bench->plan->pipeline;
    pipeline.attribution = pipeline.fallback;
    bench_remark(bench, "its attribution is %s, since %.*s", pipeline.fallback,
                 (int)strcspn(fault, "\n"), fault);
    reading_drop_rows(whole);
    Plan plan = *bench->plan;
    plan.pipeline = &pipeline;
    Bench bare = *bench;
    bare.plan = &plan;
    return !pipeline_attributes_by(&pipeline, "staged") ||
           staged_attribute(&bare, counter_source_find(plan.counters), whole);
}

bool functions_attribute(Bench *bench, Reading *whole)
{
    bool saw_a_pass = reading_has_passes(whole);
    g_autofree char *fault = bench->hooks
                                 ? find_fault(bench, saw_a_pass)
                                 : g_strdup("`functions` get rows on x86-64 and arm64 only");
    if (fault && bench->plan->pipeline->fallback)
        return fall_back(bench, whole, fault);
    if (fault && (bench->hooks || !saw_a_pass)) {
        case_result_set_status(bench->result, CASE_UNMEASURED, fault, NULL);
        return false;
    }
    if (fault)
        bench_remark(bench, "%s", fault);
    else
        make_remarks(bench);
    return true;
}
