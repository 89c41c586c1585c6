#include "tests/simulator/script.h"

enum {
    SPARE_EDITS = 8, /* for one step */
    SPARE_COMMITS = 120,
    IMPORTED_LEVEL = 15, /* commits, which is enough for the detector */
};

static const char *const BRANCHES[] = {"main", "pull", "lower", NULL};

typedef struct {
    Trial trial;
    World *world;
    int side_tips[G_N_ELEMENTS(BRANCHES)];
    int branch; /* to which commits go */
    char **words;
} Play;

static void need(const Play *play, bool holds)
{
    if (holds)
        return;
    g_autofree char *line = g_strjoinv(" ", play->words);
    fprintf(stderr, "cannot play this line: %s\n", line);
    exit(2);
}

static const char *word(const Play *play, guint index)
{
    return index < g_strv_length(play->words) ? play->words[index] : "";
}

static bool has_word(const Play *play, const char *wanted)
{
    return g_strv_contains((const char *const *)play->words + 1, wanted);
}

/* What follows `key` in a word, or "". */
static const char *value(const Play *play, const char *key)
{
    for (char **at = play->words + 1; *at; at++)
        if (g_str_has_prefix(*at, key))
            return *at + strlen(key);
    return "";
}

static int whole(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static int index_in(const Play *play, const char *const *names, const char *name)
{
    int index = 0;
    while (names[index] && !g_str_equal(names[index], name))
        index++;
    need(play, names[index]);
    return index;
}

static int pipeline_named(const Play *play, const char *name)
{
    return index_in(play, (const char *[]){"P", "Q", NULL}, name);
}

static int *tip_of(Play *play, int branch)
{
    return branch == 0 ? &play->world->tip : &play->side_tips[branch];
}

static int *tip_named(Play *play, guint index)
{
    return tip_of(play, index_in(play, BRANCHES, word(play, index)));
}

/* Follows as many first parents as the step's `back=` says. */
static int go_back(const Play *play, int commit)
{
    const Commit *commits = play->world->commits;
    for (int steps = whole(value(play, "back=")); steps > 0 && commits[commit].parents[0] != NONE;
         steps--)
        commit = commits[commit].parents[0];
    return commit;
}

static Edits named(const World *world, Edits edits, const char *name)
{
    FOR_BITS (i, edits)
        edits &= g_str_equal(world->edits[i].name, name) ? edits : ~BIT(i);
    return edits;
}

static Edits all_edits(const World *world)
{
    return BIT(world->edit_count) - 1;
}

static int extend(Play *play, Edits edits)
{
    int *tip = tip_of(play, play->branch);
    return *tip = world_commit(play->world, *tip, NONE, edits);
}

static void hold_level(Play *play)
{
    for (int i = 0; play->world->is_imported && i < IMPORTED_LEVEL; i++)
        extend(play, 0);
}

/* A second failure of one kind cannot be told from the first, and no cost falls to nothing. */
static bool fits(Play *play, const Edit *edit)
{
    const World *world = play->world;
    Edits same = world_in_rows(world, all_edits(world), edit->row, edit->row);
    double gains = MIN(edit->size, 0);
    bool was_flaky = false;
    FOR_BITS (i, same) {
        gains += world->edits[i].undoes == NONE ? MIN(world->edits[i].size, 0) : 0;
        was_flaky |= world->edits[i].is_flaky;
    }
    if (!is_failure(edit->row))
        return -gains < 0.6 * world_base(edit->row) / (edit->row < PASSES ? PASSES : 2);
    Edits on_main = world->commits[world->tip].edits;
    for (int branch = 0; BRANCHES[branch]; branch++)
        if (*tip_of(play, branch) != NONE &&
            same & world_live(world, on_main | world->commits[*tip_of(play, branch)].edits))
            return false;
    return !was_flaky && !(edit->is_flaky && play->branch != 0);
}

static Edits add_edit(Play *play, Edit edit)
{
    World *world = play->world;
    if (world->edit_count == MOST_EDITS - 1 || (edit.undoes == NONE && !fits(play, &edit)))
        return 0;
    edit.change = world->commit_count;
    edit.line = edit.line == NONE ? world->edit_count : edit.line;
    world->edits[world->edit_count] = edit;
    return BIT(world->edit_count++);
}

static void commit_edits(Play *play, Edits edits)
{
    trial_tell(&play->trial, edits ? "is %03d" : "does not fit", edits ? extend(play, edits) : 0);
    hold_level(play);
}

/* As in `a=1.5@Q0`. */
static Edit parse_effect(const Play *play, const char *text)
{
    g_autofree char *kind = g_strndup(text, strcspn(text, "=@"));
    const char *size = strchr(text, '=');
    Edit edit = {.name = g_intern_string(word(play, 1)),
                 .line = NONE,
                 .size = size ? g_ascii_strtod(size + 1, NULL) : 1,
                 .cases = ALL_CASES,
                 .is_flaky = g_str_equal(kind, "flaky"),
                 .undoes = NONE};
    edit.row = edit.is_flaky ? ROW_CRASH : index_in(play, ROW_NAMES, kind);
    if (edit.row == ROW_RENAME) {
        edit.size = index_in(play, ROW_NAMES, size ? size + 1 : "");
        need(play, edit.size < PASSES);
    }
    const char *where = strchr(text, '@');
    for (int item = 0; where && edit.row != ROW_BREAK && item < CASES; item++)
        if ((strpbrk(where, "PQ") && !strchr(where, 'P' + pipeline_of(item))) ||
            (strpbrk(where, "012") && !strchr(where, '0' + model_of(item))))
            edit.cases &= ~BIT(item);
    return edit;
}

static void change(Play *play)
{
    const World *world = play->world;
    need(play, *word(play, 2));
    Edits needs = named(world, world_in_rows(world, all_edits(world), ROW_PLAIN, ROW_PLAIN),
                        value(play, "needs="));
    Edits edits = 0;
    for (char **at = play->words + 2; *at; at++) {
        if (g_str_has_prefix(*at, "needs="))
            continue;
        Edit edit = parse_effect(play, *at);
        edit.needs = needs;
        edits |= add_edit(play, edit);
    }
    commit_edits(play, edits);
}

static void commit(Play *play)
{
    World *world = play->world;
    for (int i = CLAMP(whole(word(play, 1)), 1, 20); i > 0; i--) {
        Commit *made = &world->commits[extend(play, 0)];
        made->code = has_word(play, "docs") ? world->commits[made->parents[0]].code : made->code;
    }
}

static void revert(Play *play)
{
    World *world = play->world;
    Edits live =
        world_live(world, all_edits(world)) & world_shown(world, *tip_of(play, play->branch));
    Edits edits = 0;
    FOR_BITS (i, named(world, world_in_rows(world, live, ROW_A, ROW_BREAK), word(play, 1))) {
        Edit edit = world->edits[i];
        edit.size = -edit.size;
        edit.undoes = i;
        if (!*word(play, 2) || has_word(play, ROW_NAMES[edit.row]))
            edits |= add_edit(play, edit);
    }
    commit_edits(play, edits);
}

static void land_again(Play *play)
{
    World *world = play->world;
    Edits own = named(world, world_shown(world, *tip_of(play, play->branch)), word(play, 1));
    bool is_gone = !world_live(world, own) && own == named(world, all_edits(world), word(play, 1));
    Edits edits = 0;
    FOR_BITS (i, own)
        if (is_gone && world->edits[i].line == i)
            edits |= add_edit(play, world->edits[i]);
    commit_edits(play, edits);
}

static void branch(Play *play)
{
    int *tip = tip_named(play, 1);
    int from = *tip_named(play, 2);
    need(play, tip != &play->world->tip);
    if (from == NONE)
        return;
    *tip = go_back(play, from);
    play->branch = index_in(play, BRANCHES, word(play, 1));
    trial_tell(&play->trial, "from %03d", *tip);
}

static void go_to(Play *play)
{
    play->branch = *tip_named(play, 1) == NONE ? 0 : index_in(play, BRANCHES, word(play, 1));
}

static void gate(Play *play)
{
    if (*tip_named(play, 1) != NONE && *tip_named(play, 2) != NONE)
        trial_gate(&play->trial, *tip_named(play, 1), *tip_named(play, 2),
                   has_word(play, "accept"));
}

static int copy_commit(Play *play, int commit, int parent, Edits edits)
{
    int copy = world_commit(play->world, parent, NONE, edits);
    play->world->commits[copy].written = play->world->commits[commit].written;
    trial_tell(&play->trial, "%03d becomes %03d", commit, copy);
    return copy;
}

/* Copies the first parents up to `last` that `base` lacks onto `onto`. */
static int replay(Play *play, int base, int last, int onto, Edits dropped)
{
    const Commit *commits = play->world->commits;
    if (world_is_ancestor(play->world, last, base))
        return onto;
    int parent = commits[last].parents[0];
    return copy_commit(play, last, replay(play, base, parent, onto, dropped),
                       commits[last].edits & ~commits[parent].edits & ~dropped);
}

static void close_branches(Play *play)
{
    play->branch = 0;
    for (int i = 1; BRANCHES[i]; i++)
        play->side_tips[i] = NONE;
}

static void merge(Play *play)
{
    World *world = play->world;
    int head = *tip_named(play, 1);
    int tip = world->tip;
    if (head == NONE || world_is_ancestor(world, head, tip))
        return;
    if (has_word(play, "rebase"))
        world->tip = world_is_ancestor(world, tip, head) ? head : replay(play, tip, head, tip, 0);
    else if (has_word(play, "squash"))
        world->tip = copy_commit(play, head, tip, world->commits[head].edits);
    else if (has_word(play, "backwards"))
        world->tip = world_commit(world, head, tip, 0);
    else
        world->tip = world_commit(world, tip, head, 0);
    trial_tell(&play->trial, "main is %03d", world->tip);
    close_branches(play);
}

static void force_push(Play *play)
{
    World *world = play->world;
    int base = go_back(play, world->tip);
    for (int at = world->tip; at != base; at = world->commits[at].parents[0])
        if (world->commits[at].parents[1] != NONE)
            return;
    Edits dropped = named(world, world_in_rows(world, all_edits(world), ROW_A, ROW_BREAK),
                          value(play, "drop="));
    bool has_new_root = world->commits[base].parents[0] == NONE && has_word(play, "root");
    int onto = has_new_root ? copy_commit(play, base, NONE, 0) : world_commit(world, base, NONE, 0);
    world->commits[onto].watched = has_new_root ? world->commits[base].watched : 0;
    world->tip =
        replay(play, base, world->tip, onto, dropped & world->commits[base].edits ? 0 : dropped);
    close_branches(play);
}

static void night(Play *play)
{
    bool is_partial = *word(play, 1) && !strchr(word(play, 1), '=');
    trial_night(&play->trial, go_back(play, play->world->tip),
                is_partial ? pipeline_named(play, word(play, 1)) : NONE);
}

static void idle(Play *play)
{
    trial_idle(&play->trial);
}

static void accept_named(Play *play)
{
    trial_accept(&play->trial, word(play, 1));
}

static void config(Play *play)
{
    World *world = play->world;
    const char *what = word(play, 2);
    int model = *what - '0';
    bool is_model = model >= 0 && model < MODELS;
    if (has_word(play, "toolchain"))
        world->toolchain++;
    else if (has_word(play, "machine"))
        world->machine++;
    else if (has_word(play, "rename"))
        world->names[pipeline_named(play, what)]++;
    else if (has_word(play, "edit"))
        (*(is_model ? &world->contents[model] : &world->commands[pipeline_named(play, what)]))++;
    else if (has_word(play, "drop") && model == 0)
        world->has_model[model] = false;
    else if (has_word(play, "add") && is_model)
        world->has_model[model] =
            model != LATE_MODEL ||
            world_in_rows(world, world_shown(world, world->tip), ROW_FEATURE, ROW_FEATURE);
    else
        need(play, false);
    trial_note_config(&play->trial);
}

static void kill_soon(Play *play)
{
    play->world->countdown = whole(value(play, "after="));
}

static void lose_artifacts(Play *play)
{
    g_hash_table_remove_all(play->world->kept);
}

/* In blocks of commits, which go backwards or are shuffled. */
static void import_all(Play *play, int size, bool is_shuffled)
{
    int count = play->world->commit_count;
    int blocks = (count + size - 1) / size;
    int order[MOST_COMMITS] = {0};
    for (int i = 0; i < blocks; i++) {
        int other = is_shuffled ? g_rand_int_range(play->world->dice, 0, i + 1) : 0;
        memmove(order + other + 1, order + other, (i - other) * sizeof *order);
        order[other] = i;
    }
    for (int block = 0; block < blocks; block++)
        for (int at = order[block] * size; at < MIN(count, (order[block] + 1) * size); at++)
            trial_import(&play->trial, at);
}

static const struct {
    const char *name;
    void (*play)(Play *play);
} STEPS[] = {
    {"change", change}, {"revert", revert},  {"again", land_again},
    {"commit", commit}, {"branch", branch},  {"on", go_to},
    {"gate", gate},     {"merge", merge},    {"force-push", force_push},
    {"night", night},   {"idle", idle},      {"accept", accept_named},
    {"config", config}, {"kill", kill_soon}, {"lose-artifacts", lose_artifacts},
};

static void play_step(Play *play)
{
    const World *world = play->world;
    guint step = 0;
    while (step < G_N_ELEMENTS(STEPS) && !g_str_equal(STEPS[step].name, word(play, 0)))
        step++;
    need(play, step < G_N_ELEMENTS(STEPS));
    if (world->commit_count < MOST_COMMITS - SPARE_COMMITS &&
        world->edit_count < MOST_EDITS - SPARE_EDITS)
        STEPS[step].play(play);
}

static void open_world(Play *play)
{
    World *world = play->world;
    need(play, g_str_equal(word(play, 0), "world"));
    world->dice = g_rand_new_with_seed((guint32)whole(value(play, "dice=")));
    world->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    world->has_tight_budget = has_word(play, "tight-budget");
    world->is_imported = has_word(play, "imported");
    world->run_noise = g_ascii_strtod(value(play, "run-noise="), NULL) / 100;
    world->layout_noise = g_ascii_strtod(value(play, "layout-noise="), NULL) / 100;
    world->has_model[0] = world->has_model[1] = true;
    world->tip = world_commit(world, NONE, NONE, 0);
    close_branches(play);
    play->trial.alerted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    play->trial.last_night = NONE;
    for (int item = 0; item < CASES; item++)
        play->trial.past[item].commit = NONE;
    product_open(world);
    hold_level(play);
    if (!world->is_imported)
        trial_night(&play->trial, world->tip, NONE);
}

Score script_play(const char *script, bool tells)
{
    g_autofree Play *play = g_new0(Play, 1);
    Trial *trial = &play->trial;
    World *world = play->world = &trial->world;
    trial->tells = tells;
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    g_auto(GStrv) settings = NULL;
    for (char **line = lines; *line && !(tells && trial->score.fault); line++) {
        if (!*g_strstrip(*line) || **line == '#')
            continue;
        if (tells)
            puts(*line);
        g_auto(GStrv) words = play->words = g_strsplit(*line, " ", -1);
        if (settings) {
            play_step(play);
        } else {
            open_world(play);
            settings = g_steal_pointer(&words);
        }
    }
    play->words = settings ? settings : lines;
    need(play, settings);
    int block = whole(value(play, "block="));
    if (world->is_imported)
        import_all(play, block > 0 ? block : MOST_COMMITS, has_word(play, "shuffled"));
    if (!(tells && trial->score.fault))
        trial_conclude(trial);
    product_close(world);
    g_rand_free(world->dice);
    g_hash_table_unref(world->kept);
    g_hash_table_unref(trial->alerted);
    trial->score.builds = world->builds;
    return trial->score;
}
