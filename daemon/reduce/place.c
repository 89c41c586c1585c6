#include "daemon/reduce/place.h"

#include "reports/causes/courses.h"
#include "reports/profiles/difference.h"
#include "reports/views/profile.h"

/* The function keeps at least this much of its part in the pass's gain. */
#define LIKE 0.5

typedef struct {
    Profile *profile;
    Course *course;
} Look;

static void look_clear(Look *look)
{
    g_clear_pointer(&look->profile, profile_free);
    g_clear_pointer(&look->course, course_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Look, look_clear)

static Look look_at(const Trial *trial, int side, const char *const *words)
{
    g_autoptr(GBytes) answer = trial_ask(trial, side, words);
    g_autoptr(json_t) json =
        answer ? json_loadb(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), 0, NULL)
               : NULL;
    return json ? (Look){profile_from_json(json_object_get(json, "profile"), NULL),
                         course_from_json(json_object_get(json, "course"))}
                : (Look){0};
}

static double part_of(const FunctionChange *function, const ProfileDifference *pass)
{
    double gain = function->after - function->before;
    return gain / MAX(pass->after - pass->before, gain);
}

static bool has_same_function(const ProfileDifference *original, const Look *before,
                              const Look *after)
{
    const FunctionChange *named = original->functions->pdata[0];
    g_autoptr(ProfileDifference) own = profile_difference(before->profile, after->profile, NULL);
    for (guint i = 0; i < MIN(own->functions->len, TOP_FUNCTIONS); i++) {
        const FunctionChange *function = own->functions->pdata[i];
        if (g_str_equal(function->name, named->name))
            return part_of(function, own) >= LIKE * part_of(named, original);
    }
    return false;
}

static bool has_same_unit(const char *unit, const char *pass, const Look *before, const Look *after)
{
    if (!before->course || !after->course)
        return false;
    g_autoptr(Courses) courses = courses_new(before->course, after->course);
    const PassPair *payer = *pass ? courses_find(courses, pass) : courses_largest_gain(courses);
    g_autofree char *own = payer ? courses_unit_that_gained(courses, payer) : NULL;
    return g_strcmp0(own, unit) == 0;
}

bool place_is_same(const Finding *finding, Trial trial)
{
    const ProfileDifference *original = finding->profile;
    const Change *lead = finding_lead(finding);
    if (!original || original->functions->len == 0 ||
        !change_is_of(lead, original->pipeline, original->model))
        return true;
    const Explanation *explanation = finding->explanation;
    const char *unit = explanation ? explanation->unit : NULL;
    const char *former =
        explanation && explanation->former_pass ? explanation->former_pass : lead->former_pass;
    const char *words[] = {unit ? "course" : "profile", original->metric, original->pass, NULL};
    /* The sizer may have to be built first, and is kept only for a case that has an id. */
    trial.patience = 0;
    trial.item.id = unit != NULL;
    g_auto(Look) after = look_at(&trial, AFTER, words);
    if (former && g_str_equal(original->pass, lead->pass))
        words[2] = former;
    g_auto(Look) before = after.profile ? look_at(&trial, BEFORE, words) : (Look){0};
    return before.profile && has_same_function(original, &before, &after) &&
           (!unit || has_same_unit(unit, lead->pass, &before, &after));
}
