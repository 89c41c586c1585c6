#include "schema/profile.h"

static void function_free(gpointer data)
{
    ProfileFunction *function = data;
    g_free(function->name);
    g_array_unref(function->lines);
    g_free(function);
}

Profile *profile_new(void)
{
    Profile profile = {g_ptr_array_new_with_free_func(g_free),
                       g_ptr_array_new_with_free_func(function_free),
                       .frames = g_array_new(FALSE, TRUE, sizeof(ProfileFrame))};
    g_array_set_size(profile.frames, 1);
    return g_memdup2(&profile, sizeof profile);
}

void profile_free(Profile *profile)
{
    g_ptr_array_unref(profile->files);
    g_ptr_array_unref(profile->functions);
    g_array_unref(profile->frames);
    g_free(profile->advice);
    g_free(profile);
}

ProfileFunction *profile_add_function(Profile *profile, const char *name, bool is_library)
{
    ProfileFunction *function = g_new(ProfileFunction, 1);
    *function = (ProfileFunction){g_strdup(name), is_library,
                                  .lines = g_array_new(FALSE, FALSE, sizeof(ProfileLine))};
    g_ptr_array_add(profile->functions, function);
    return function;
}

ProfileFrame *profile_frame(const Profile *profile, guint index)
{
    return &g_array_index(profile->frames, ProfileFrame, index);
}

ProfileFunction *profile_function_of(const Profile *profile, guint frame)
{
    return profile->functions->pdata[profile_frame(profile, frame)->function];
}

double *profile_inclusive(const Profile *profile)
{
    double *inclusive = g_new0(double, profile->frames->len);
    for (guint i = profile->frames->len; i-- > 0;) {
        inclusive[i] += profile_frame(profile, i)->own;
        if (i > 0)
            inclusive[profile_frame(profile, i)->parent] += inclusive[i];
    }
    return inclusive;
}

static void function_change_free(gpointer data)
{
    FunctionChange *change = data;
    g_free(change->name);
    g_free(change->former_name);
    g_free(change->caller);
    g_free(change->library);
    g_free(change->file);
    g_free(change->link);
    g_free(change);
}

static void frame_change_free(gpointer frame)
{
    g_free(((FrameChange *)frame)->name);
    g_free(frame);
}

ProfileDifference *profile_difference_new(void)
{
    ProfileDifference difference = {.functions =
                                        g_ptr_array_new_with_free_func(function_change_free),
                                    .frames = g_ptr_array_new_with_free_func(frame_change_free)};
    return g_memdup2(&difference, sizeof difference);
}

void profile_difference_free(ProfileDifference *difference)
{
    g_free(difference->pipeline);
    g_free(difference->model);
    g_free(difference->pass);
    g_free(difference->metric);
    g_free(difference->nature);
    g_free(difference->advice);
    g_ptr_array_unref(difference->functions);
    g_ptr_array_unref(difference->frames);
    g_free(difference);
}
