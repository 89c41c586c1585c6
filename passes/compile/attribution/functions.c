#include "passes/compile/attribution/functions.h"

#include "passes/compile/attribution/staged.h"
#include "probes/hooks/hooks.h"
#include "probes/symbols/names.h"
#include "probes/symbols/symbols.h"
#include "schema/each.h"
#include "schema/suggest.h"

enum {
    MOST_SUGGESTIONS = 4
};

static GPtrArray *function_names(const Hooks *hooks)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, path, hooks_files(hooks)) {
        g_autoptr(Symbols) symbols = symbols_open(path, NULL);
        const GArray *functions = symbols ? symbols_named(symbols) : NULL;
        for (guint i = 0; functions && i < functions->len; i++)
            g_ptr_array_add(names, name_of_function(g_array_index(functions, Symbol, i).name));
    }
    return names;
}

/* Whether `wanted` misspells `name`, or the part of it after some of its scopes. */
static bool is_near(const char *wanted, const char *name)
{
    for (const char *scope = name; scope; scope = strstr(scope, "::")) {
        scope += strspn(scope, ":");
        if (suggest_nearest(wanted, (const char *[]){scope, NULL}) ||
            g_pattern_match_simple(wanted, scope))
            return true;
    }
    return false;
}

static void suggest(GPtrArray *near, const GPtrArray *names, const char *wanted)
{
    FOR_EACH (char, name, names)
        if (near->len < MOST_SUGGESTIONS && !strchr(name, '<') && is_near(wanted, name) &&
            !g_ptr_array_find_with_equal_func(near, name, g_str_equal, NULL))
            g_ptr_array_add(near, name);
}

static char *describe_missing(const Hooks *hooks, const char *wanted)
{
    g_autoptr(GPtrArray) names = function_names(hooks);
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    g_autofree char *bare = g_strndup(wanted, strcspn(wanted, "("));
    suggest(near, names, bare);
    const char *last = g_strrstr(bare, "::");
    if (near->len == 0 && last)
        suggest(near, names, last + strlen("::"));
    if (near->len == 0)
        return g_strdup_printf(
            "the compiler has no function %s; it may be inlined, stripped of its name, "
            "or in a program that is linked statically; if it was renamed, write "
            "{function: [OLD, NEW]}",
            wanted);
    g_ptr_array_add(near, NULL);
    g_autofree char *list = g_strjoinv(" or ", (GStrv)near->pdata);
    return g_strdup_printf("the compiler has no function %s; did you mean %s?", wanted, list);
}

static char *describe_fault(const Hooks *hooks, const HookRule *rule, const RuleReport *report)
{
    if (report->is_found && !report->is_hooked)
        return g_strdup_printf("no hook fits: %s",
                               report->obstacle ? report->obstacle : "it is shorter than a jump");
    if (report->is_found)
        return rule->until && !report->is_end_found ? describe_missing(hooks, rule->until) : NULL;
    if (rule->functions)
        return describe_missing(hooks, rule->functions[0]);
    if (rule->mentions)
        return g_strdup_printf("no function of the compiler mentions \"%s\"", rule->mentions);
    g_autofree char *missing = describe_missing(hooks, rule->overrides);
    return g_strdup_printf("nothing overrides %s, or the compiler was built with -fno-rtti, which "
                           "needs a pattern such as \"*Pass::run\"%s",
                           rule->overrides, strchr(missing, '?') ? strchr(missing, ';') : "");
}

static char *find_fault(const Bench *bench, bool saw_a_pass)
{
    const Hooks *hooks = bench->hooks;
    const GPtrArray *rules = bench->plan->pipeline->functions;
    if (hooks_are_too_many(hooks))
        return g_strdup_printf("`functions` match more than %d functions", EXCHANGE_SITES);
    if (!hooks_were_asked(hooks))
        return g_strdup("the compiler took no hooks. It has to be linked dynamically, and a script "
                        "that starts it has to keep its environment");
    for (guint i = 0; i < rules->len; i++) {
        const HookRule *rule = rules->pdata[i];
        char *fault =
            rule->is_optional ? NULL : describe_fault(hooks, rule, hooks_report(hooks, i));
        if (fault)
            return fault;
    }
    bool was_reached = saw_a_pass;
    for (guint i = 0; i < rules->len; i++)
        was_reached |= hooks_report(hooks, i)->is_reached;
    return was_reached ? NULL : g_strdup("none of the `functions` was called; they may be inlined");
}

static char *find_remarks(const Bench *bench)
{
    g_autoptr(GStrvBuilder) remarks = g_strv_builder_new();
    const GPtrArray *rules = bench->plan->pipeline->functions;
    for (guint i = 0; i < rules->len; i++) {
        const HookRule *rule = rules->pdata[i];
        const RuleReport *report = hooks_report(bench->hooks, i);
        g_autofree char *wanted = hook_rule_describe(rule);
        g_autofree char *line = NULL;
        if (report->obstacle && !rule->is_optional)
            line = g_strdup_printf("%s, so it has no row", report->obstacle);
        else if (!report->is_reached && !rule->is_optional)
            line = g_strdup_printf("%s was never called, or is inlined where it is", wanted);
        if (line)
            g_strv_builder_add(remarks, line);
    }
    g_auto(GStrv) lines = g_strv_builder_end(remarks);
    return *lines ? g_strjoinv("\n", lines) : NULL;
}

static void remark(Bench *bench, const char *text)
{
    if (text && !bench->result->failed_pass) /* which a remark would clear */
        case_result_set_status(bench->result, CASE_OK, text, NULL);
}

/* A stripped or static build of a preset's compiler is still watched, if less closely. */
static bool fall_back(Bench *bench, Reading *whole, const char *fault)
{
    Pipeline pipeline = *bench->plan->pipeline;
    pipeline.attribution = pipeline.fallback;
    g_autofree char *text =
        g_strdup_printf("its attribution is %s, since %s", pipeline.fallback, fault);
    remark(bench, text);
    for (guint i = whole->counts->len; i-- > 0;)
        if (*((const Count *)whole->counts->pdata[i])->pass)
            g_ptr_array_remove_index(whole->counts, i);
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
    g_autofree char *fault = bench->hooks ? find_fault(bench, saw_a_pass)
                                          : g_strdup("`functions` get rows on x86-64 only");
    if (fault && bench->plan->pipeline->fallback)
        return fall_back(bench, whole, fault);
    if (fault && (bench->hooks || !saw_a_pass)) {
        case_result_set_status(bench->result, CASE_UNMEASURED, fault, NULL);
        return false;
    }
    g_autofree char *remarks = fault ? g_steal_pointer(&fault) : find_remarks(bench);
    remark(bench, remarks);
    return true;
}
