/* simulate FIRST [COUNT]: plays the histories of COUNT seeds from FIRST on, through the real jobs,
 * bisection, imports and reconciliation. With one seed it tells the whole story. A failure prints
 * its seed and the shortest history that still fails. */
#include "tests/simulator/script.h"

enum {
    IMPORTS_EVERY = 10,
    TIGHT_BUDGET_EVERY = 4,
    MOST_FAILURES = 8,
};

#define CONFIG                                                                                     \
    "bisect_budget: %s\n"                                                                          \
    "pipelines: [{name: any, command: [cc, '{model}'], models: [any]}]\n"                          \
    "alerts: [{type: webhook, url: 'http://127.0.0.1:9/never-sent'}]\n"

static FindingOrigin origin_of(guint32 seed)
{
    return seed % IMPORTS_EVERY == IMPORTS_EVERY - 1 ? ORIGIN_IMPORT : ORIGIN_BRANCH;
}

static GString *listener;

static void overhear(const char *line)
{
    if (listener)
        g_string_append_printf(listener, "        %s", line);
}

/* Yields the fault, or NULL. */
static char *play(guint32 seed, const GArray *events, GString *story)
{
    g_autofree char *text = g_strdup_printf(CONFIG, seed % TIGHT_BUDGET_EVERY ? "1000h" : "90m");
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse("passwatch.yaml", text, &error);
    g_assert_no_error(error);
    g_autoptr(Store) store = store_open(":memory:", &error);
    g_assert_no_error(error);
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Trial trial = {
        .world = {.config = config, .store = store, .dice = dice, .kept = kept, .clock = 1},
        .origin = origin_of(seed),
        .story = g_string_truncate(story, 0)};
    trial.world.is_quiet = trial.origin == ORIGIN_IMPORT;
    script_play(&trial, events);
    return trial.fault;
}

static void shrink(guint32 seed, GArray *events, GString *story)
{
    for (guint before = G_MAXUINT; events->len < before;) {
        before = events->len;
        for (guint i = events->len; i-- > 0;) {
            Event event = g_array_index(events, Event, i);
            g_autofree char *fault = play(seed, g_array_remove_index(events, i), story);
            if (!fault)
                g_array_insert_val(events, i, event);
        }
    }
}

static bool holds(guint32 seed, bool tells_all)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GArray) events = script_draw(dice, origin_of(seed));
    g_autoptr(GString) story = g_string_new(NULL);
    g_autofree char *fault = play(seed, events, story);
    if (fault)
        shrink(seed, events, story);
    if (!fault && !tells_all)
        return true;
    listener = tells_all ? story : NULL;
    g_autofree char *shrunken = play(seed, events, story);
    listener = NULL;
    printf("%sseed %u: %s\n\n", story->str, seed, shrunken ? shrunken : "all is right");
    return !fault;
}

int main(int argc, char **argv)
{
    guint32 first = argc > 1 ? (guint32)g_ascii_strtoull(argv[1], NULL, 10) : 0;
    guint32 count = argc > 2 ? (guint32)g_ascii_strtoull(argv[2], NULL, 10) : 1;
    g_set_printerr_handler(overhear);
    guint32 played = 0;
    guint32 failures = 0;
    for (; played < count && failures < MOST_FAILURES; played++)
        failures += !holds(first + played, count == 1);
    printf("%u histories, %u wrong\n", played, failures);
    return failures > 0;
}
