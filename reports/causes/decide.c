#include "reports/causes/decide.h"

#include "reports/causes/sizes.h"
#include "schema/base/each.h"

#include <math.h>

/* Shares of a gain. */
#define MOST (2.0 / 3)
#define HALF 0.5
#define SOME 0.25

enum {
    MOST_PROFILED = 3 /* suspects */
};

typedef struct {
    const PassPair *pass; /* NULL when nothing is known */
    bool is_sure;
    bool runs_change;    /* if it is not the payer, that does not */
    bool is_second_best; /* it stands only if no pass is found to run the changed code */
} Decision;

static Reach reach_of(const Inquiry *inquiry, const PassPair *pass)
{
    return inquiry->changed ? changed_code_reach(inquiry->changed,
                                                 inquiry->profile(inquiry->source, pass, AFTER))
                            : REACH_UNKNOWN;
}

/* The payer is given more code. In one commit, the first pass to leave another size has decided
 * something else; between releases many do, and only a stark jump tells. */
static Decision by_sizes(const Inquiry *inquiry, const SizeEvidence *sizes)
{
    bool is_first = inquiry->is_one_commit && sizes->first;
    const PassPair *pass = is_first ? sizes->first : sizes->maker;
    if (changed_code_names(inquiry->changed, sizes->maker->name) &&
        !changed_code_names(inquiry->changed, pass->name))
        pass = sizes->maker;
    if (!pass_can_decide(pass))
        return (Decision){0};
    bool is_clear =
        pass == sizes->maker && (is_first ? pass == sizes->first && sizes->maker_share >= HALF
                                          : sizes->is_stark && sizes->maker_share >= MOST);
    /* A pass that runs no changed code only amplifies what another one decided. */
    if (reach_of(inquiry, pass) == REACH_NONE)
        return (Decision){.pass = pass, .is_second_best = true};
    bool has_rival = pass != inquiry->payer && reach_of(inquiry, inquiry->payer) > REACH_NONE;
    return (Decision){pass, .is_sure = is_clear && !has_rival};
}

static guint place_of(const PassPair *pass)
{
    return pass->parts == NOWHERE_IN_COURSE ? pass->first : pass->parts;
}

static int earlier_first(gconstpointer left, gconstpointer right)
{
    guint a = place_of(*(const PassPair *const *)left);
    guint b = place_of(*(const PassPair *const *)right);
    return (a > b) - (a < b);
}

/* The passes that the diff seems to be about, and then those that acted differently, by `end`. */
static GPtrArray *find_suspects(const Inquiry *inquiry, guint end)
{
    GPtrArray *named = g_ptr_array_new();
    GPtrArray *others = g_ptr_array_new();
    FOR_EACH (PassPair, pass, inquiry->courses->passes) {
        if (pass == inquiry->payer || !pass_can_decide(pass))
            continue;
        if (place_of(pass) < end && changed_code_names(inquiry->changed, pass->name))
            g_ptr_array_add(named, pass);
        else if (pass->parts < end)
            g_ptr_array_add(others, pass);
    }
    g_ptr_array_sort(named, earlier_first);
    g_ptr_array_sort(others, earlier_first);
    g_ptr_array_extend_and_steal(named, others);
    return named;
}

/* More code makes most passes after `pass` dearer, and a dearer payer none but itself. */
static bool others_pay_alike(const Inquiry *inquiry, const PassPair *pass)
{
    const PassPair *payer = inquiry->payer;
    double alike = 0;
    double whole = 0;
    FOR_EACH (const PassPair, other, inquiry->courses->passes) {
        if (other->last < pass->first || other == pass || other == payer || !pass_can_decide(other))
            continue;
        whole += other->cost[BEFORE];
        alike += pass_rise(other) >= SOME * pass_rise(payer) ? other->cost[BEFORE] : 0;
    }
    return whole > 0 && alike >= HALF * whole;
}

static double cost_of_function(const Profile *profile, const char *name)
{
    FOR_EACH (const ProfileFunction, function, profile->functions)
        if (g_str_equal(function->name, name))
            return function->cost;
    return 0;
}

/* Then the payer has as much to do as before, and only its changed code is dearer. */
static bool unchanged_code_costs_the_same(const Inquiry *inquiry)
{
    const Profile *before = inquiry->profile(inquiry->source, inquiry->payer, BEFORE);
    const Profile *after = inquiry->profile(inquiry->source, inquiry->payer, AFTER);
    double costs[2] = {0};
    FOR_EACH (const ProfileFunction, function, after->functions) {
        if (!before || changed_code_has(inquiry->changed, after, function))
            continue;
        costs[BEFORE] += cost_of_function(before, function->name);
        costs[AFTER] += function->cost;
    }
    return costs[BEFORE] >= SOME / 2 * inquiry->payer->cost[BEFORE] &&
           fabs(log(costs[AFTER] / costs[BEFORE])) < SOME / 2 * pass_rise(inquiry->payer);
}

/* Of the suspects that run changed code, the one that runs it all, or after which others pay. */
static Decision by_changed_code(const Inquiry *inquiry, const GPtrArray *suspects)
{
    Decision decision = {0};
    for (guint i = 0; i < MIN(suspects->len, MOST_PROFILED); i++) {
        const PassPair *suspect = suspects->pdata[i];
        Reach reach = reach_of(inquiry, suspect);
        if (reach == REACH_ALL && !decision.pass)
            return (Decision){suspect, inquiry->is_one_commit, .runs_change = true};
        bool keeps = decision.pass && pass_rise(suspect) >= SOME * pass_rise(inquiry->payer) &&
                     pass_rise(decision.pass) >= SOME * pass_rise(inquiry->payer);
        if (reach > REACH_NONE && !keeps)
            decision = (Decision){suspect, .runs_change = true};
    }
    return decision;
}

static Decision by_counts(const Inquiry *inquiry, const SizeEvidence *sizes)
{
    const PassPair *payer = inquiry->payer;
    guint parting = place_of(payer);
    Reach reach = reach_of(inquiry, payer);
    /* A payer that runs no changed code may have parted early for no reason but its heap. */
    g_autoptr(GPtrArray) suspects =
        find_suspects(inquiry, reach == REACH_NONE ? payer->last : parting);
    bool has_same_sizes = sizes->same_share >= MOST || sizes->first == payer;
    bool runs_as_often = payer->runs[AFTER] <= payer->runs[BEFORE] * exp(SOME * pass_rise(payer));
    if (reach >= REACH_SOME &&
        (suspects->len == 0 || has_same_sizes || unchanged_code_costs_the_same(inquiry)))
        return (Decision){payer, inquiry->is_one_commit, .runs_change = true};
    if (reach != REACH_NONE && has_same_sizes && runs_as_often)
        return (Decision){payer, .is_sure = inquiry->is_one_commit && sizes->is_one_compiler};
    Decision changed = reach == REACH_NONE ? by_changed_code(inquiry, suspects) : (Decision){0};
    if (changed.pass)
        return changed;
    /* Code that is no larger may still be dearer to compile. */
    if (reach <= REACH_NONE && inquiry->is_one_commit && sizes->first && !has_same_sizes &&
        pass_can_decide(sizes->first))
        return (Decision){.pass = sizes->first};
    const PassPair *first = suspects->len > 0 ? suspects->pdata[0] : NULL;
    if (first && !has_same_sizes && place_of(first) < parting && others_pay_alike(inquiry, first)) {
        /* Between releases, every pass acts differently. */
        bool tells =
            inquiry->is_one_commit && (sizes->is_one_compiler || !inquiry->courses->measures);
        return (Decision){.pass = tells ? first : NULL};
    }
    /* A pass that no longer runs is in no profile. */
    FOR_EACH (const PassPair, suspect, suspects)
        if (reach == REACH_NONE && suspect->runs[AFTER] == 0)
            return (Decision){.pass = suspect};
    return (Decision){.pass = sizes->larger_share < HALF ? payer : NULL};
}

/* "40 times the edges", "30% more edges" */
static void append_more(GString *text, double factor, const char *things)
{
    if (factor >= 1.95)
        g_string_append_printf(text, "%.*f times the %s", factor < 9.95, factor, things);
    else
        g_string_append_printf(text, "%.*f%% more %s", factor < 1.0995, (factor - 1) * 100, things);
}

static void append_victims(GString *text, Victims victims, const char *what)
{
    if (victims.count > 0)
        g_string_append_printf(text, "; %u later %s for %s", victims.count,
                               victims.count == 1 ? "pass pays" : "passes pay", what);
}

static void describe_own(GString *text, const PassPair *pass, const SizeEvidence *sizes,
                         bool runs_change)
{
    double runs = (double)pass->runs[AFTER] / pass->runs[BEFORE];
    if (pass->runs[BEFORE] == 0) {
        g_string_append(text, "is new");
    } else if (!g_str_equal(pass->former, pass->name)) {
        g_string_append_printf(text, "takes the place of %s, and is dearer", pass->former);
    } else if (log(runs) >= MOST * pass_rise(pass)) {
        append_more(g_string_append(text, "has "), runs, "runs");
    } else {
        g_string_append(text, "got dearer itself");
        g_string_append(text, sizes->same_share >= MOST ? ", for input of the same size"
                              : runs_change             ? ", in code that the commit changed"
                              : sizes->first == pass ? ", and is the first pass to act differently"
                                                     : ", while most others did not");
    }
}

static char *describe(const Inquiry *inquiry, Decision decision, const SizeEvidence *sizes,
                      Excess excess)
{
    const Course *names = inquiry->courses->sides[AFTER];
    const PassPair *pass = decision.pass;
    Victims victims = courses_victims(inquiry->courses, pass);
    GString *text = g_string_new("it ");
    if (excess.factor > 1.005 &&
        (pass != inquiry->payer || victims.gain >= SOME * pass_gain(pass))) {
        append_more(g_string_append(text, "leaves "), excess.factor,
                    names_at(&names->measures, excess.measure));
        if (sizes->unit != WHOLE_PROGRAM)
            g_string_append_printf(text, " in %s", names_at(&names->units, sizes->unit));
        append_victims(text, victims, "them");
    } else if (pass == inquiry->payer) {
        describe_own(text, pass, sizes, decision.runs_change);
    } else if (pass->runs[AFTER] == 0) {
        append_victims(g_string_append(text, "no longer runs"), victims, "that");
    } else {
        if (decision.runs_change)
            g_string_append_printf(text, "runs the changed code, and %s does not",
                                   inquiry->payer->name);
        else
            g_string_append(text, "is the first pass to act differently");
        append_victims(text, victims, "what it leaves");
    }
    return g_string_free(text, FALSE);
}

void cause_decide(const Inquiry *inquiry, Explanation *explanation)
{
    const Courses *courses = inquiry->courses;
    SizeEvidence sizes = sizes_weigh(courses, inquiry->payer);
    Decision decision = sizes.larger_share >= HALF ? by_sizes(inquiry, &sizes) : (Decision){0};
    if (!decision.pass || decision.is_second_best) {
        Decision other = by_counts(inquiry, &sizes);
        decision = !decision.pass || (other.runs_change && other.pass != inquiry->payer) ? other
                                                                                         : decision;
    }
    const PassPair *drawn = decision.pass ? decision.pass : inquiry->payer;
    Excess excess = sizes_left_by(courses, sizes.unit, drawn);
    explanation->unit = courses_unit_that_gained(courses, inquiry->payer);
    if (courses->measures > 0)
        sizes_draw(courses, sizes.unit, excess.measure, drawn, inquiry->payer, &explanation->sizes);
    if (decision.pass && pass_can_decide(decision.pass))
        explanation_set_cause(explanation, decision.pass->name, decision.is_sure,
                              describe(inquiry, decision, &sizes, excess));
}
