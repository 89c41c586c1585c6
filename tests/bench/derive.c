/* Times one turn of the engine on a quiet night, with many cases and ten open findings.
 *
 *     time-derive [CASES]
 */
#include "tests/support/normal.h"
#include "tests/support/scene.h"

#include <stdio.h>
#include <time.h>

enum {
    ROWS = 200,
    FINDINGS = 10,
    SPACING = 10, /* of the culprits */
    LAST_NIGHT = (FINDINGS + 1) * SPACING,
    TURNS = 5,
};

/* One of every `sparseness` cases has each finding. */
static bool has_finding(int item, int finding, int sparseness)
{
    return item % sparseness == finding % sparseness;
}

static void measure(Scene *scene, GRand *dice, int item, int at, int repeats, int sparseness)
{
    Track *track = scene->line->tracks->pdata[item];
    g_autoptr(CaseResult) result = scene_result(track);
    double totals[ENOUGH_REPEATS] = {0};
    for (int row = 0; row < ROWS; row++) {
        bool is_slow =
            row < FINDINGS && has_finding(item, row, sparseness) && at >= (row + 1) * SPACING;
        double values[ENOUGH_REPEATS];
        for (int i = 0; i < repeats; i++)
            totals[i] += values[i] = 1e6 * (1 + 10 * is_slow + 1e-3 * normal(dice));
        char pass[16];
        g_snprintf(pass, sizeof pass, "pass%d", row);
        case_result_add_all(result, pass, INSTRUCTIONS, values, repeats);
    }
    case_result_add_all(result, TOTAL, INSTRUCTIONS, totals, repeats);
    scene_put(scene, track, at, result);
}

static Scene *prepare(int cases, int sparseness)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    Scene *scene = scene_new(LAST_NIGHT + 1);
    for (int item = 0; item < cases; item++) {
        g_autofree char *model = g_strdup_printf("model%d", item);
        scene_case(scene, model);
        measure(scene, dice, item, 0, 1, sparseness);
        for (int at = SPACING; at < LAST_NIGHT; at += SPACING)
            for (int end = 0; end < 2 && has_finding(item, at / SPACING - 1, sparseness); end++)
                measure(scene, dice, item, at - end, ENOUGH_REPEATS, sparseness);
        measure(scene, dice, item, LAST_NIGHT, 1, sparseness);
    }
    scene->line->head = LAST_NIGHT;
    scene_tell(scene);
    g_assert_cmpint(scene->findings, ==, FINDINGS);
    scene->line->head++;
    scene->line->sitting++;
    for (int item = 0; item < cases; item++)
        measure(scene, dice, item, scene->line->head, 1, sparseness);
    return scene;
}

/* Since the last call, in seconds of CPU time. */
static double lap(void)
{
    static clock_t last;
    clock_t start = last;
    last = clock();
    return (double)(last - start) / CLOCKS_PER_SEC;
}

static void time_turns(int cases, int sparseness)
{
    g_autoptr(Scene) scene = prepare(cases, sparseness);
    double seconds[3] = {0};
    for (int turn = 0; turn < TURNS; turn++) {
        lap();
        const GPtrArray *books = scene_derive(scene);
        seconds[0] += lap() / TURNS;
        g_autoptr(GPtrArray) wants = plan(scene->line, books);
        seconds[1] += lap() / TURNS;
        g_autoptr(GPtrArray) tellings = tell(scene->line, books, NULL);
        seconds[2] += lap() / TURNS;
        g_assert_cmpuint(wants->len, ==, 0);
        FOR_EACH (const Telling, telling, tellings)
            g_assert_false(telling->is_news);
    }
    printf("%d cases of %d rows, %d in each finding: derive %.3f s, plan %.3f s, tell %.3f s\n",
           cases, ROWS, cases / sparseness, seconds[0], seconds[1], seconds[2]);
}

int main(int argc, char **argv)
{
    int cases = argc > 1 ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 2000;
    if (cases < FINDINGS) {
        fputs("usage: time-derive [CASES], with ten cases or more\n", stderr);
        return 2;
    }
    time_turns(cases, FINDINGS);
    time_turns(cases, 1);
    return 0;
}
