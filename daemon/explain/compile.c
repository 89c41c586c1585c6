/* The run that profiles the leading pass also writes the compile's course, so telling the cause
 * costs nothing more unless it lies in another pass. */
#include "daemon/explain/subject.h"

#include "reports/causes/decide.h"
#include "schema/base/each.h"
#include "schema/metric.h"

/* Below this part of the finding's change, the instructions are not what got dearer. */
#define LEAST_RISE 0.1

typedef struct {
    Subject *subject;
    const Change *row;
    GHashTable *profiles[2]; /* by pass; NULL for one that failed */
    Course *courses[2];
} Investigation;

static void investigation_clear(Investigation *investigation)
{
    for (int side = BEFORE; side <= AFTER; side++) {
        g_hash_table_unref(investigation->profiles[side]);
        g_clear_pointer(&investigation->courses[side], course_free);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Investigation, investigation_clear)

static void free_any_profile(gpointer profile)
{
    if (profile)
        profile_free(profile);
}

static const Profile *profile_named(Investigation *investigation, const char *pass, int side)
{
    Subject *subject = investigation->subject;
    GHashTable *profiles = investigation->profiles[side];
    if (g_hash_table_contains(profiles, pass))
        return g_hash_table_lookup(profiles, pass);
    bool is_first = g_hash_table_size(profiles) == 0 && !investigation->courses[side];
    ProfiledRun extras = {0};
    g_autoptr(GError) error = NULL;
    Profile *profile = profile_take(&subject->pair, subject_revision(subject, side), subject->item,
                                    pass, INSTRUCTIONS, is_first ? &extras : NULL, &error);
    if (error)
        explainer_say(subject->explainer, "There is no profile: %s", error->message);
    if (is_first) {
        investigation->courses[side] = extras.course;
        subject->outputs[side] = extras.output;
    }
    g_hash_table_insert(profiles, g_strdup(pass), profile);
    return profile;
}

static const Profile *profile_of_pass(gpointer investigation, const PassPair *pass, int side)
{
    return profile_named(investigation, side == BEFORE ? pass->former : pass->name, side);
}

static ProfileDifference *compare_profiles(Investigation *investigation, const char *pass,
                                           const char *former)
{
    const Profile *after = profile_named(investigation, pass, AFTER);
    const Profile *before = after ? profile_named(investigation, former, BEFORE) : NULL;
    Change row = *investigation->row;
    row.pass = (char *)pass;
    return before ? profile_compare_pair(&investigation->subject->pair, &row, before, after) : NULL;
}

static const PassPair *find_payer(const Investigation *investigation, const Courses *courses)
{
    const Change *row = investigation->row;
    const PassPair *payer =
        *row->pass ? courses_find(courses, row->pass) : courses_largest_gain(courses);
    double gain = 0;
    double whole = 0;
    FOR_EACH (const PassPair, pass, courses->passes) {
        gain += !*row->pass || pass == payer ? pass_gain(pass) : 0;
        whole += !*row->pass || pass == payer ? pass->cost[BEFORE] : 0;
    }
    bool is_time = metric_find(row->metric)->unit == UNIT_SECONDS;
    return payer && pass_gain(payer) > 0 &&
                   (!is_time || gain >= LEAST_RISE * whole * MIN(change_fraction(row), 1))
               ? payer
               : NULL;
}

/* The finding's profile is the cause's, unless no function of that gained. */
static void choose_profiles(Investigation *investigation, const Courses *courses)
{
    Subject *subject = investigation->subject;
    Explanation *explanation = subject->explanation;
    const Change *row = investigation->row;
    const PassPair *lead = courses ? courses_find(courses, row->pass) : NULL;
    const char *named = explanation->cause.pass;
    const PassPair *cause = courses && named ? courses_find(courses, named) : NULL;
    subject->profile = compare_profiles(investigation, row->pass,
                                        lead               ? lead->former
                                        : row->former_pass ? row->former_pass
                                                           : row->pass);
    bool is_largest = cause && !*row->pass && cause == courses_largest_gain(courses);
    if (!subject->profile || !cause || cause == lead || is_largest || pass_gain(cause) <= 0)
        return;
    g_autoptr(ProfileDifference) own = compare_profiles(investigation, cause->name, cause->former);
    if (own && own->functions->len > 0) {
        explanation->victim = subject->profile;
        subject->profile = g_steal_pointer(&own);
    }
}

/* NULL without a course at both revisions. */
static Courses *decide(Investigation *investigation)
{
    Subject *subject = investigation->subject;
    Course **sides = investigation->courses;
    Courses *courses =
        sides[BEFORE] && sides[AFTER] ? courses_new(sides[BEFORE], sides[AFTER]) : NULL;
    /* The range of a drift may hold steps that have findings of their own. */
    bool has_one_cause = subject->finding->kind != FINDING_DRIFT;
    const PassPair *payer = courses && has_one_cause ? find_payer(investigation, courses) : NULL;
    if (payer)
        cause_decide(&(Inquiry){courses, payer, subject->finding->proven, subject->changed,
                                profile_of_pass, investigation},
                     subject->explanation);
    return courses;
}

static void take_coarse_courses(Investigation *investigation, bool with_sizes)
{
    const Subject *subject = investigation->subject;
    const char *metric = investigation->row->metric;
    for (int side = BEFORE; side <= AFTER; side++) {
        g_autoptr(GPtrArray) steps = with_sizes ? subject_trace(subject, side) : NULL;
        g_clear_pointer(&investigation->courses[side], course_free);
        investigation->courses[side] = course_of_result(
            subject, side, g_str_equal(metric, GROWTH) ? INSTRUCTIONS : metric, steps);
    }
}

void explain_compile(Subject *subject, const Change *row)
{
    const Pipeline *pipeline = &subject->item->config->pipeline;
    Explanation *explanation = subject->explanation;
    g_auto(Investigation) investigation = {subject, .row = row};
    for (int side = BEFORE; side <= AFTER; side++)
        investigation.profiles[side] =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_any_profile);
    bool is_staged = pipeline_attributes_by(pipeline, "staged");
    subject->has_outputs =
        profile_named(&investigation, row->pass, AFTER) &&
        profile_named(&investigation, row->former_pass ? row->former_pass : row->pass, BEFORE) &&
        !is_staged;
    if (is_staged || !investigation.courses[BEFORE] || !investigation.courses[AFTER])
        take_coarse_courses(&investigation, false);
    g_autoptr(Courses) courses = decide(&investigation);
    /* These sizes take a compile for each step. */
    if (courses && !explanation->cause.is_sure && subject->finding->kind != FINDING_DRIFT &&
        (is_staged || g_strcmp0(pipeline->sizer, SIZER_OF_STEPS) == 0)) {
        courses_free(courses);
        take_coarse_courses(&investigation, true);
        courses = decide(&investigation);
    }
    const PassPair *lead = courses ? courses_find(courses, row->pass) : NULL;
    explanation->is_new = lead && lead->runs[BEFORE] == 0;
    if (lead && !g_str_equal(lead->former, lead->name))
        explanation->former_pass = g_strdup(lead->former);
    choose_profiles(&investigation, courses);
    if (!explanation->cause.pass && !*row->pass && pipeline_attributes_by(pipeline, "reported"))
        explain_by_times(subject);
}
