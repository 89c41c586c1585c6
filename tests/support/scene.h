/* Builds a line by hand, and puts what follows from it into words.
 *
 * Costs are given as "a 600 b 400": the passes, in UNITs. With a total of 1,000, the threshold
 * is 4. A revision is named by its position, and every revision builds. */
#pragma once

#include "reports/judge/derive.h"
#include "reports/judge/mean.h"
#include "reports/judge/plan.h"
#include "reports/judge/tell.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#define UNIT 1e5

enum {
    MOST_REVISIONS = 128,
    ENOUGH_REPEATS = 6,
    ENOUGH_TRIES = 10,
};

typedef struct {
    Line *line;
    const char *diffs[MOST_REVISIONS]; /* each commit's, such as "+slow\n-fast"; or NULL */
    GHashTable *patches;
    GPtrArray *books;
    GString *words; /* the last answer */
    gint64 findings;
} Scene;

static inline const Patch *scene_patch(gpointer data, const char *good, const char *bad)
{
    Scene *scene = data;
    const Branch *branch = scene->line->branch;
    if (patch_table_get(scene->patches, good, bad))
        return patch_table_get(scene->patches, good, bad);
    Patch *patch = patch_new();
    int high = branch_position(branch, bad);
    for (int at = good ? branch_position(branch, good) + 1 : high; at <= high; at++) {
        g_autofree char *diff = g_strconcat("diff a/pass.c\n@@\n", scene->diffs[at], NULL);
        patch_add_commit(patch, branch_hash(branch, at));
        patch_add_diff(patch, diff);
    }
    patch->authorship = patch_mark(bad);
    patch_table_put(scene->patches, good, bad, patch);
    return patch;
}

static inline Scene *scene_new(int tip)
{
    Scene *scene = g_new0(Scene, 1);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (int at = 0; at <= tip; at++)
        g_ptr_array_add(hashes, g_strdup_printf("commit%d", at));
    Line *line = scene->line = line_new(ORIGIN_BRANCH, branch_new(hashes));
    line->job = line->sitting = 1;
    line->series_count = 10;
    line->commits = (Commits){.patch = scene_patch, .data = scene};
    for (int at = 0; at <= tip; at++)
        line_set_artifact(line, at, branch_hash(line->branch, at), line->job);
    scene->patches = patch_table_new();
    scene->words = g_string_new(NULL);
    return scene;
}

static inline void scene_free(Scene *scene)
{
    g_clear_pointer(&scene->books, g_ptr_array_unref);
    line_free(scene->line);
    g_hash_table_unref(scene->patches);
    g_string_free(scene->words, TRUE);
    g_free(scene);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* It has been judged at revision 0, and no further. */
static inline Track *scene_case(Scene *scene, const char *model)
{
    Track *track = line_add_track(scene->line, "p", g_intern_string(model));
    track->counters = "exact";
    track->max_repeats = 24;
    track->first = track->last = track->start = track->baseline = 0;
    return track;
}

static inline CaseResult *scene_result(const Track *track)
{
    return case_result_new(track->pipeline, track->model, "exact", "");
}

/* A single run is a first result, and more are this job's repeats. */
static inline Point *scene_put(Scene *scene, Track *track, int at, const CaseResult *result)
{
    Point *point = track_point(track, at);
    bool has_repeats = case_result_repeats(result, INSTRUCTIONS) > 1;
    point->is_tried = true;
    runs_add(&point->own, result, true);
    track_add_figures(track, point, result,
                      (Sitting){has_repeats ? scene->line->sitting : 0, NOWHERE});
    return point;
}

static inline Point *scene_repeat(Scene *scene, Track *track, int at, int repeats,
                                  const char *costs)
{
    g_autoptr(CaseResult) result = scene_result(track);
    g_auto(GStrv) words = g_strsplit(costs, " ", -1);
    for (int i = 0; i < repeats; i++) {
        double total = 0;
        for (GStrv word = words; *word; word += 2) {
            case_result_add(result, word[0], INSTRUCTIONS, UNIT * g_ascii_strtod(word[1], NULL));
            total += UNIT * g_ascii_strtod(word[1], NULL);
        }
        case_result_add(result, TOTAL, INSTRUCTIONS, total);
    }
    return scene_put(scene, track, at, result);
}

static inline Point *scene_measure(Scene *scene, Track *track, int at, const char *costs)
{
    return scene_repeat(scene, track, at, ENOUGH_REPEATS, costs);
}

/* A case that is measured at each revision from 0 on. */
#define SCENE_HISTORY(scene, model, ...)                                                           \
    scene_history(scene, model, (const char *const[]){__VA_ARGS__, NULL})

static inline Track *scene_history(Scene *scene, const char *model, const char *const *costs)
{
    Track *track = scene_case(scene, model);
    for (int at = 0; costs[at]; at++)
        scene_measure(scene, track, at, costs[at]);
    return track;
}

/* Adds runs without figures. Those that fail crash, or fail the check that `aspect` names. */
static inline Point *scene_try(Track *track, int at, const char *aspect, int failed, int clean)
{
    Point *point = track_point(track, at);
    point->is_tried = true;
    for (int i = 0; i < failed + clean; i++) {
        g_autoptr(CaseResult) result = scene_result(track);
        if (*aspect)
            case_result_add_check(result, aspect, i >= failed, "wrong");
        else if (i < failed)
            case_result_set_status(result, CASE_CRASHED, "died", NULL);
        runs_add(&point->own, result, true);
    }
    return point;
}

static inline const GPtrArray *scene_derive(Scene *scene)
{
    g_clear_pointer(&scene->books, g_ptr_array_unref);
    g_string_truncate(scene->words, 0);
    means_update(scene->line);
    return scene->books = derive(scene->line);
}

static inline GString *scene_next_item(Scene *scene)
{
    return g_string_append(scene->words, scene->words->len ? "; " : "");
}

/* The steps that people would hear of, as in "slowdown 0..1 a 100, 40 left". */
static inline const char *scene_steps(Scene *scene)
{
    const GPtrArray *all = scene_derive(scene);
    FOR_EACH (const Books, books, all) {
        steps_sort(books->steps);
        FOR_EACH (const Step, step, books->steps) {
            if (step->is_silent)
                continue;
            GString *out = scene_next_item(scene);
            g_string_append_printf(out, "%s %d..%d%s%s", FINDING_KINDS[step->kind], step->low,
                                   step->high, *step->pass ? " " : "", step->pass);
            if (step->size)
                g_string_append_printf(out, " %.0f", step->size / UNIT);
            if (step->fixed != NOWHERE)
                g_string_append_printf(out, ", fixed %s %d", step->fix_proven ? "at" : "by",
                                       step->fixed);
            else if (step->size > 0 && step->left > 0 && step->left != step->size)
                g_string_append_printf(out, ", %.0f left", step->left / UNIT);
        }
    }
    return scene->words->str;
}

/* As in "result 4 of m n" and "2 repeats 0..8 of m". */
static inline const char *scene_wants(Scene *scene)
{
    static const char *const KINDS[] = {"stored",  "result",  "tries",
                                        "repeats", "rebuild", "commits"};
    g_autoptr(GPtrArray) wants = plan(scene->line, scene_derive(scene));
    FOR_EACH (const Want, want, wants) {
        GString *out = scene_next_item(scene);
        if (want->runs)
            g_string_append_printf(out, "%u ", want->runs);
        if (want->kind <= WANT_TRIES)
            g_string_append_printf(out, "%s %d of", KINDS[want->kind], want->at);
        else
            g_string_append_printf(out, "%s %d..%d of", KINDS[want->kind], want->low, want->high);
        FOR_EACH (const Track, track, want->tracks)
            g_string_append_printf(out, " %s", *track->model ? track->model : "builds");
    }
    return scene->words->str;
}

static inline Told *scene_told(const Scene *scene, gint64 id)
{
    FOR_EACH (Told, told, scene->line->told)
        if (told->finding->id == id)
            return told;
    return NULL;
}

/* Ends the job as the store would: the findings are told, and each case is judged up to the head.
 * Yields the news, as in "#1 open slowdown 0..1 of m n". */
static inline const char *scene_tell(Scene *scene)
{
    Line *line = scene->line;
    g_autoptr(GPtrArray) tellings = tell(line, scene_derive(scene), NULL);
    g_clear_pointer(&scene->books, g_ptr_array_unref);
    GPtrArray *all = g_steal_pointer(&line->told);
    FOR_EACH (Telling, telling, tellings) {
        Told *told = telling->told;
        Finding *finding = told->finding;
        finding->id = finding->id ? finding->id : ++scene->findings;
        if (telling->is_news) {
            g_string_append_printf(scene_next_item(scene), "#%d %s %s %d..%d of", (int)finding->id,
                                   FINDING_STATES[finding->state], FINDING_KINDS[finding->kind],
                                   told->low, told->high);
            FOR_EACH (const ToldStep, step, told->steps)
                g_string_append_printf(scene->words, " %s", *step->model ? step->model : "builds");
        }
        g_ptr_array_remove(all, (gpointer)telling->known);
        g_ptr_array_add(all, told);
        telling->told = told_new(finding_copy(finding));
    }
    FOR_EACH (Told, told, all)
        told->is_watched = told->finding->state == FINDING_OPEN;
    g_ptr_array_set_size(line->builds->told, 0);
    FOR_EACH (Track, track, line->tracks) {
        g_ptr_array_set_size(track->told, 0);
        track->last = track->start = line->head;
    }
    line->told = told_list_new();
    line_set_told(line, all);
    return scene->words->str;
}

static inline void scene_accept(Scene *scene, gint64 id)
{
    Told *told = scene_told(scene, id);
    Decision decision = {scene->line->decisions->len + 1, g_strdup("wanted"),
                         finding_copy(told->finding)};
    g_ptr_array_add(scene->line->decisions, g_memdup2(&decision, sizeof decision));
    told->decision = decision.id;
    told->finding->state = FINDING_ACCEPTED;
    told->is_watched = false;
}

#define EXPECT(words, expected) g_assert_cmpstr(words, ==, expected)
#define ADD_TEST(function) g_test_add_func("/" #function, function)
