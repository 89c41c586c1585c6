#include "reports/profiles/sum.h"

#include "schema/base/each.h"

#define SMALLEST_STACK 1e-5

struct ProfileSum {
    Profile *profile;
    GHashTable *places; /* a key for each file, function, line and frame, to its index */
};

ProfileSum *profile_sum_new(void)
{
    ProfileSum sum = {profile_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&sum, sizeof sum);
}

/* Takes `key`. A new one gets the place `end`. */
static guint place_of(ProfileSum *sum, char *key, guint end)
{
    gpointer place;
    if (g_hash_table_lookup_extended(sum->places, key, NULL, &place))
        g_free(key);
    else
        g_hash_table_insert(sum->places, key, place = GUINT_TO_POINTER(end));
    return GPOINTER_TO_UINT(place);
}

static guint add_file(ProfileSum *sum, const char *file)
{
    GPtrArray *files = sum->profile->files;
    guint place = place_of(sum, g_strconcat("file ", file, NULL), files->len);
    if (place == files->len)
        g_ptr_array_add(files, g_strdup(file));
    return place;
}

static guint add_function(ProfileSum *sum, const ProfileFunction *more, const guint *files)
{
    GPtrArray *functions = sum->profile->functions;
    guint place = place_of(sum, g_strdup_printf("function %d %s", more->is_library, more->name),
                           functions->len);
    if (place == functions->len)
        profile_add_function(sum->profile, more->name, more->is_library);
    ProfileFunction *function = functions->pdata[place];
    function->calls += more->calls;
    function->cost += more->cost;
    FOR_EACH_VALUE (const ProfileLine, line, more->lines) {
        ProfileLine empty = {.file = line->file == NO_FILE ? NO_FILE : files[line->file],
                             .line = line->line};
        guint at = place_of(sum, g_strdup_printf("line %u %u %d", place, empty.file, empty.line),
                            function->lines->len);
        if (at == function->lines->len)
            g_array_append_val(function->lines, empty);
        g_array_index(function->lines, ProfileLine, at).own += line->own;
        g_array_index(function->lines, ProfileLine, at).in_libraries += line->in_libraries;
    }
    return place;
}

static void add_frames(ProfileSum *sum, const Profile *more, const guint *functions)
{
    GArray *frames = sum->profile->frames;
    g_autofree double *inclusive = profile_inclusive(more);
    g_autofree guint *places = g_new0(guint, more->frames->len);
    profile_frame(sum->profile, 0)->own += profile_frame(more, 0)->own;
    for (guint i = 1; i < more->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(more, i);
        ProfileFrame empty = {.parent = places[frame->parent],
                              .function = functions[frame->function]};
        bool is_folded = inclusive[i] < SMALLEST_STACK * inclusive[0];
        places[i] =
            is_folded ? empty.parent
                      : place_of(sum, g_strdup_printf("frame %u %u", empty.parent, empty.function),
                                 frames->len);
        if (places[i] == frames->len)
            g_array_append_val(frames, empty);
        profile_frame(sum->profile, places[i])->own += frame->own;
        profile_frame(sum->profile, places[i])->calls += is_folded ? 0 : frame->calls;
    }
}

void profile_sum_add(ProfileSum *sum, const Profile *more)
{
    g_autofree guint *files = g_new0(guint, more->files->len + 1);
    g_autofree guint *functions = g_new0(guint, more->functions->len + 1);
    for (guint i = 0; i < more->files->len; i++)
        files[i] = add_file(sum, more->files->pdata[i]);
    for (guint i = 0; i < more->functions->len; i++)
        functions[i] = add_function(sum, more->functions->pdata[i], files);
    add_frames(sum, more, functions);
    if (!sum->profile->advice)
        sum->profile->advice = g_strdup(more->advice);
}

Profile *profile_sum_finish(ProfileSum *sum)
{
    Profile *profile = sum->profile;
    g_hash_table_unref(sum->places);
    g_free(sum);
    return profile;
}
