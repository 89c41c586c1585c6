#include "passes/survey/calls.h"

#include "schema/base/each.h"

#define IMPORTING "<frozen importlib."

static void callee_free(gpointer callee)
{
    g_ptr_array_unref(((Callee *)callee)->made);
    g_free(callee);
}

static Callee *add_callee(GPtrArray *callees, const char *name, const char *file)
{
    Callee *callee = g_new(Callee, 1);
    *callee = (Callee){name, file, .made = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(callees, callee);
    return callee;
}

static Call *call_of(Callee *caller, Callee *callee)
{
    FOR_EACH (Call, call, caller->made)
        if (call->callee == callee)
            return call;
    Call *call = g_new0(Call, 1);
    call->callee = callee;
    g_ptr_array_add(caller->made, call);
    return call;
}

/* Stripped functions, generated code and Python's `<module>` have no name that a rule could give.
 */
static bool can_be_named(const ProfileFunction *function)
{
    const char *name = function->name;
    return !function->is_library && !strstr(name, "+0x") && *name != '(' &&
           !(*name == '<' && g_str_has_suffix(name, ">") && !strstr(name, "::")) &&
           !g_str_equal(name, "_start");
}

static const char *file_of(const Profile *profile, const ProfileFunction *function)
{
    guint file =
        function->lines->len ? g_array_index(function->lines, ProfileLine, 0).file : NO_FILE;
    return file == NO_FILE ? NULL : profile->files->pdata[file];
}

static int by_cost(gconstpointer left, gconstpointer right)
{
    double a = (*(const Call *const *)left)->cost;
    double b = (*(const Call *const *)right)->cost;
    return (a < b) - (a > b);
}

/* For each frame, its instructions with those of the frames that it called, but for imports. */
static double *costs_without_imports(const Profile *profile)
{
    double *costs = g_new0(double, profile->frames->len);
    g_autofree bool *is_importing = g_new0(bool, profile->frames->len);
    for (guint i = 1; i < profile->frames->len; i++) {
        const char *file = file_of(profile, profile_function_of(profile, i));
        is_importing[i] = is_importing[profile_frame(profile, i)->parent] ||
                          (file && g_str_has_prefix(file, IMPORTING));
    }
    for (guint i = profile->frames->len; i-- > 1;) {
        costs[i] += is_importing[i] ? 0 : profile_frame(profile, i)->own;
        costs[profile_frame(profile, i)->parent] += costs[i];
    }
    return costs;
}

static bool recurs(const Profile *profile, guint frame)
{
    guint function = profile_frame(profile, frame)->function;
    while ((frame = profile_frame(profile, frame)->parent) != 0)
        if (profile_frame(profile, frame)->function == function)
            return true;
    return false;
}

GPtrArray *calls_of_profile(const Profile *profile)
{
    GPtrArray *callees = g_ptr_array_new_with_free_func(callee_free);
    g_autofree double *costs = costs_without_imports(profile);
    g_autofree Callee **by_function = g_new0(Callee *, profile->functions->len + 1);
    g_autofree Callee **by_frame = g_new0(Callee *, profile->frames->len);
    Callee *root = by_frame[0] = add_callee(callees, NULL, NULL);
    for (guint i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        const ProfileFunction *function = profile_function_of(profile, i);
        Callee *caller = by_frame[i] = by_frame[frame->parent];
        if (costs[i] == 0 || !can_be_named(function))
            continue;
        Callee **callee = &by_function[frame->function];
        *callee =
            *callee ? *callee : add_callee(callees, function->name, file_of(profile, function));
        by_frame[i] = *callee;
        if (recurs(profile, i))
            continue;
        Call *call = call_of(caller, *callee);
        call->cost += costs[i];
        call->calls += MAX(frame->calls, 1);
        (*callee)->cost += costs[i];
        (*callee)->calls += MAX(frame->calls, 1);
        root->cost += caller == root ? costs[i] : 0;
    }
    FOR_EACH (Callee, callee, callees)
        g_ptr_array_sort(callee->made, by_cost);
    return callees;
}
