/* The pure parts of profiles: reading a diff, reading a recording, and the size of a difference. */
#include "passes/profiles/recording.h"
#include "reports/profiles/difference.h"
#include "schema/base/files.h"

enum {
    LINES = 40
};

/* Writes random hunks for a file, and notes what each later line was. 0 marks one that is new. */
static char *draw_diff(GRand *dice, int *former, bool *is_touched)
{
    GString *diff = g_string_new("diff --git a b\nrename from a\nrename to \"b\\303\\251 c\"\n"
                                 "--- a\n+++ \"b\\303\\251 c\"\t\n");
    for (int line = 1, old = 1; line <= LINES; former[line++] = old++) {
        int removed = g_rand_int_range(dice, 0, 4) ? 0 : g_rand_int_range(dice, 1, 4);
        int added = g_rand_int_range(dice, 0, 4) ? 0 : g_rand_int_range(dice, 1, 4);
        if (removed + added == 0)
            continue;
        g_string_append_printf(diff, "@@ -%d,%d +%d", old - !removed, removed, line - !added);
        g_string_append_printf(diff, added == 1 ? " @@ f()\n" : ",%d @@\n", added);
        g_string_append(diff, "--- a removed line\n+++ an added line\n");
        for (int i = 0; i < added; i++, line++) {
            former[line] = i < removed ? old + i : 0;
            is_touched[line] = true;
        }
        old += removed;
    }
    return g_string_free(diff, FALSE);
}

static void test_every_line_is_followed_through_a_diff(void)
{
    for (guint seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        int former[LINES + 5] = {0};
        bool is_touched[LINES + 5] = {false};
        g_autofree char *diff = draw_diff(dice, former, is_touched);
        g_autoptr(Edits) edits = edits_parse(diff);
        g_assert_cmpstr(edits_former_file(edits, "bé c"), ==, "a");
        for (int line = 1; line <= LINES; line++) {
            g_assert_cmpint(edits_former_line(edits, "bé c", line), ==, former[line]);
            g_assert_cmpint(edits_touch(edits, "bé c", line, line), ==, is_touched[line]);
            g_assert_cmpint(edits_former_line(edits, "other", line), ==, line);
        }
    }
}

static void test_a_damaged_recording_is_refused_or_stays_in_bounds(void)
{
    const struct {
        ProfileHeader header;
        ProfileBlock block;
        ProfileContext contexts[2];
        char pool[8];
    } whole = {{PROFILE_MAGIC, 1, 2, 8},
               {.runs = 3, .instructions = 2, .lengths = 4},
               {{.parent = PROFILE_NONE}, {.calls = 1}},
               "lib\0\1\2"};
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "1", NULL);
    guint refused = 0;
    for (guint damaged = 0; damaged <= sizeof whole; damaged++) {
        g_autofree guint8 *bytes = g_memdup2(&whole, sizeof whole);
        if (damaged < sizeof whole)
            bytes[damaged] ^= 0x40;
        g_file_set_contents_full(path, (char *)bytes, sizeof whole, 0, 0600, NULL);
        g_autoptr(GPtrArray) recordings = recordings_read(folder, NULL);
        g_assert_true(recordings || damaged < sizeof whole);
        refused += !recordings;
        if (!recordings)
            continue;
        const Recording *recording = recordings->pdata[0];
        g_assert_cmpuint(strlen(recording_module(recording, recording->blocks)), <=, 8);
        g_assert_cmpuint(recording->blocks->lengths + recording->blocks->instructions, <=, 8);
        g_assert_cmpuint(recording->contexts[1].function, ==, 0);
    }
    g_assert_cmpuint(refused, >=, sizeof whole.header);
    files_remove_tree(folder);
}

static Profile *draw_profile(double gain)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    Profile *profile = profile_new();
    for (guint i = 0; i < 3000; i++) {
        g_autofree char *name = g_strdup_printf("%u%02000u", i, 0);
        double own = g_rand_int_range(dice, 100, 100000) * gain;
        profile_add_function(profile, name, false)->cost = own;
        ProfileFrame frame = {g_rand_int_range(dice, MAX((int)i - 30, 0), (int)i + 1), i, own, 1};
        g_array_append_val(profile->frames, frame);
    }
    return profile;
}

static void test_a_difference_of_any_size_is_stored_in_200_kb(void)
{
    g_autoptr(Profile) before = draw_profile(1);
    g_autoptr(Profile) after = draw_profile(2);
    g_autoptr(ProfileDifference) difference = profile_difference(before, after, NULL);
    g_autoptr(json_t) json = json_pack("[oo]", profile_difference_to_json(difference),
                                       profile_frames_to_json(difference));
    g_autofree char *text = json_to_text(json);
    g_assert_cmpuint(difference->frames->len, >, 300);
    g_assert_cmpuint(strlen(text), <, 200000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profiles/every line is followed through a diff",
                    test_every_line_is_followed_through_a_diff);
    g_test_add_func("/profiles/a damaged recording is refused or stays in bounds",
                    test_a_damaged_recording_is_refused_or_stays_in_bounds);
    g_test_add_func("/profiles/a difference of any size is stored in 200 KB",
                    test_a_difference_of_any_size_is_stored_in_200_kb);
    return g_test_run();
}
