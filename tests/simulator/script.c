#include "tests/simulator/script.h"

enum {
    SIZES = 4,        /* of the edits to one pass: 1, 2, 4 and 8 units */
    SPARE_EDITS = 12, /* kept for the last event, and for healing */
    SPARE_COMMITS = 120,
    IMPORTED_LEVEL = 15, /* commits, which is enough for the detector */
};

static const char *const EDIT_NAMES[] = {"slow",  "gain",  "rename", "feature", "revert",
                                         "wrong", "flaky", "crash",  "empty",   "break"};

typedef struct {
    Trial *trial;
    World *world;
    GRand *dice;
    int judged; /* the last tip that had a whole night */
} Play;

static int choose(const Play *play, int count)
{
    return g_rand_int_range(play->dice, 0, count);
}

static Edits live_at_tip(const World *world, EditKind first, EditKind last)
{
    return world_of_kind(world, world_live(world, world->commits[world->tip].edits), first, last);
}

static bool is_blocked(const World *world)
{
    return live_at_tip(world, EDIT_CRASH, EDIT_BREAK) != 0;
}

static int commit_edit(const Play *play, int parent, Edit edit)
{
    int index = world_add_edit(play->world, edit);
    int commit = world_commit(play->world, parent, NONE, EDIT_BIT(index));
    if (edit.kind == EDIT_REVERT)
        trial_tell(play->trial, "%03d on %03d: edit %d reverts edit %d", commit, parent, index,
                   edit.undoes);
    else
        trial_tell(play->trial, "%03d on %03d: edit %d, %s %c by %d%s", commit, parent, index,
                   EDIT_NAMES[edit.kind], 'a' + edit.pass, edit.units,
                   edit.is_first_only ? " on model 0" : "");
    return commit;
}

static int commit_neutral(const Play *play, int parent)
{
    World *world = play->world;
    int commit = world_commit(world, parent, NONE, 0);
    if (choose(play, 3) == 0)
        world->commits[commit].code = world->commits[parent].code;
    if (play->trial->origin == ORIGIN_BRANCH)
        trial_tell(play->trial, "%03d on %03d", commit, parent);
    return commit;
}

/* No sum of different powers of two is zero, so no two edits hide each other. 0 when all are used.
 */
static int unused_size(const Play *play, int pass)
{
    int size = 1 << choose(play, SIZES);
    for (int i = 0; i < play->world->edit_count; i++)
        if (play->world->edits[i].pass == pass && play->world->edits[i].units == size)
            return 0;
    return size;
}

static int commit_cost(const Play *play, int parent, EditKind kind, int pass)
{
    Edit edit = {.kind = kind,
                 .pass = pass,
                 .units = unused_size(play, pass),
                 .is_first_only = choose(play, 4) == 0};
    bool fits = edit.units > 0 && (kind == EDIT_SLOW || pass >= SLOW_PASSES || edit.units < 8);
    return fits ? commit_edit(play, parent, edit) : commit_neutral(play, parent);
}

static int choose_edit(const Play *play, Edits edits)
{
    int start = choose(play, MOST_EDITS);
    for (int i = 0; i < MOST_EDITS; i++)
        if (edits & EDIT_BIT((start + i) % MOST_EDITS))
            return (start + i) % MOST_EDITS;
    return NONE;
}

static void revert(const Play *play, int edit)
{
    if (edit != NONE)
        play->world->tip = commit_edit(play, play->world->tip,
                                       (Edit){.kind = EDIT_REVERT, .pass = NONE, .undoes = edit});
}

static void add_neutral(Play *play)
{
    for (int i = choose(play, 4); i >= 0; i--)
        play->world->tip = commit_neutral(play, play->world->tip);
}

static void add_slowdown(Play *play)
{
    play->world->tip = commit_cost(play, play->world->tip, EDIT_SLOW, choose(play, SLOW_PASSES));
}

/* A gain in a pass that has been slowed would be a fix, so it comes before that or elsewhere. */
static void add_gain(Play *play)
{
    World *world = play->world;
    int pass = choose(play, PASSES);
    for (int i = 0; i < world->edit_count; i++)
        if (world->edits[i].pass == pass && world->edits[i].kind <= EDIT_GAIN && pass < SLOW_PASSES)
            pass = PASSES - 1;
    if (!is_blocked(world))
        world->tip = commit_cost(play, world->tip, EDIT_GAIN, pass);
}

static void add_revert(Play *play)
{
    const World *world = play->world;
    Edits failures = live_at_tip(world, EDIT_WRONG, EDIT_BREAK);
    revert(play, choose_edit(play, is_blocked(world)
                                       ? live_at_tip(world, EDIT_CRASH, EDIT_BREAK)
                                       : failures | live_at_tip(world, EDIT_SLOW, EDIT_SLOW)));
}

/* From the outside, nothing has changed. */
static void replace_slowdown(Play *play)
{
    World *world = play->world;
    int edit =
        is_blocked(world) ? NONE : choose_edit(play, live_at_tip(world, EDIT_SLOW, EDIT_SLOW));
    if (edit == NONE)
        return;
    revert(play, edit);
    add_neutral(play);
    world->tip = commit_edit(play, world->tip, world->edits[edit]);
}

static void rename_pass(Play *play)
{
    if (!is_blocked(play->world))
        play->world->tip = commit_edit(play, play->world->tip,
                                       (Edit){.kind = EDIT_RENAME, .pass = choose(play, PASSES)});
}

/* A case has one crash at a time, since a second cannot be told from the first. */
static void add_failure(Play *play)
{
    World *world = play->world;
    EditKind kind = EDIT_WRONG + choose(play, EDIT_BREAK - EDIT_WRONG + 1);
    if (play->trial->origin == ORIGIN_IMPORT)
        kind = choose(play, 2) ? EDIT_WRONG : EDIT_CRASH;
    Edits flaky =
        world_of_kind(world, ~(Edits)0, EDIT_FLAKY, EDIT_FLAKY) & (EDIT_BIT(world->edit_count) - 1);
    if (is_blocked(world) || live_at_tip(world, kind, kind) ||
        (flaky && (kind == EDIT_FLAKY || kind == EDIT_CRASH)))
        return;
    world->tip =
        commit_edit(play, world->tip,
                    (Edit){.kind = kind, .is_first_only = kind != EDIT_BREAK && choose(play, 2)});
}

static int first_parent(const World *world, int commit, int steps)
{
    for (; steps > 0 && commit > 0 && world->commits[commit].parents[0] != NONE; steps--)
        commit = world->commits[commit].parents[0];
    return commit;
}

static Edits own_edits(const World *world, int commit)
{
    int parent = world->commits[commit].parents[0];
    return world->commits[commit].edits & ~(parent == NONE ? 0 : world->commits[parent].edits);
}

static int copy_commit(const Play *play, int commit, int parent, Edits edits)
{
    int copy = world_commit(play->world, parent, NONE, edits);
    play->world->commits[copy].written = play->world->commits[commit].written;
    trial_tell(play->trial, "%03d on %03d: a copy of %03d with edits %#" G_GINT64_MODIFIER "x",
               copy, parent, commit, edits);
    return copy;
}

/* Copies the first parents after `base`, up to `last`, onto `onto`. */
static int replay(const Play *play, int base, int last, int onto, Edits dropped)
{
    if (last == base)
        return onto;
    int parent = replay(play, base, play->world->commits[last].parents[0], onto, dropped);
    return copy_commit(play, last, parent, own_edits(play->world, last) & ~dropped);
}

static void night(Play *play)
{
    trial_night(play->trial, play->world->tip, NULL);
    play->judged = play->world->tip;
}

static void merge(Play *play, int base, int head, bool has_gain)
{
    World *world = play->world;
    int way = choose(play, has_gain ? 3 : 4);
    if (way == 0) {
        world->tip = base == world->tip ? head : replay(play, base, head, world->tip, 0);
    } else if (way == 3) {
        world->tip = copy_commit(play, head, world->tip, world->commits[head].edits);
    } else {
        if (way == 2 && play->judged != world->tip)
            night(play);
        int parents[] = {world->tip, head};
        world->tip = world_commit(world, parents[way == 2], parents[way != 2], 0);
        trial_tell(play->trial, "%03d merges %03d into %03d", world->tip, parents[way != 2],
                   parents[way == 2]);
    }
}

/* It lands by a rebase, a merge, a merge the other way round, or a squash. A squash of a gain with
 * a slowdown would be work that moved. */
static void pull_request(Play *play)
{
    World *world = play->world;
    int base = first_parent(world, world->tip, choose(play, 3));
    Edits around = world->commits[world->tip].edits & ~world->commits[base].edits;
    if (is_blocked(world) ||
        world_of_kind(world, around | world_live(world, world->commits[base].edits), EDIT_FLAKY,
                      EDIT_BREAK) ||
        world_of_kind(world, around, EDIT_FEATURE, EDIT_FEATURE))
        return;
    int head = base;
    for (int i = choose(play, 3); i >= 0; i--) {
        int what = choose(play, 4);
        head = what == 0   ? commit_neutral(play, head)
               : what == 1 ? commit_cost(play, head, EDIT_GAIN, PASSES - 1 - choose(play, 2))
                           : commit_cost(play, head, EDIT_SLOW, choose(play, SLOW_PASSES));
    }
    Edits brought = world->commits[head].edits & ~world->commits[base].edits;
    if (choose(play, 4))
        trial_gate(play->trial, world->tip, head, world->has_model[0] && choose(play, 2));
    merge(play, base, head, world_of_kind(world, brought, EDIT_GAIN, EDIT_GAIN));
}

/* The last commits get new hashes, and one of their edits may go, with whatever reverts it. */
static void force_push(Play *play)
{
    World *world = play->world;
    int base = first_parent(world, world->tip, 1 + choose(play, 6));
    for (int at = world->tip; at != base; at = world->commits[at].parents[0])
        if (world->commits[at].parents[1] != NONE)
            return;
    Edits rewritten = world->commits[world->tip].edits & ~world->commits[base].edits;
    int gone = choose(play, 2)
                   ? NONE
                   : choose_edit(play, world_of_kind(world, rewritten, EDIT_SLOW, EDIT_SLOW) |
                                           world_of_kind(world, rewritten, EDIT_WRONG, EDIT_BREAK));
    Edits dropped = gone == NONE ? 0 : EDIT_BIT(gone);
    for (int i = 0; gone != NONE && i < world->edit_count; i++)
        dropped |=
            world->edits[i].kind == EDIT_REVERT && world->edits[i].undoes == gone ? EDIT_BIT(i) : 0;
    trial_tell(play->trial, "force-push");
    int onto = world->commits[base].parents[0] == NONE && choose(play, 2)
                   ? copy_commit(play, base, NONE, 0)
                   : commit_neutral(play, base);
    world->tip = replay(play, base, world->tip, onto, dropped);
}

static void edit_config(Play *play)
{
    World *world = play->world;
    int pipeline = choose(play, PIPELINES);
    int what = choose(play, 7);
    /* A case that is renamed and edited at once starts from the last night. */
    bool is_up_to_date = play->judged == world->tip && world->has_model[0] && !is_blocked(world);
    world->names[pipeline] += (what == 0 || what == 1) && is_up_to_date;
    world->commands[pipeline] += what == 1 || what == 2;
    world->contents[choose(play, MODELS)] += what == 3;
    world->has_model[0] ^= what == 4;
    world->toolchain += what == 5;
    world->machine += what == 6;
    static const char *const WHAT[] = {
        "rename a pipeline", "rename and edit a pipeline", "edit a pipeline",
        "edit a model",      "drop or bring back model 0", "change the toolchain",
        "change the machine"};
    trial_tell(play->trial, "%s", WHAT[what]);
    if (what <= 1 && is_up_to_date) {
        world->tip = commit_neutral(play, world->tip);
        if (choose(play, 2))
            add_slowdown(play);
        night(play);
    }
}

/* The night after it cannot compare the new model, and has to say so. */
static void add_model(Play *play)
{
    World *world = play->world;
    if (world->has_model[LATE_MODEL] || is_blocked(world))
        return;
    world->tip = commit_edit(play, world->tip, (Edit){.kind = EDIT_FEATURE, .pass = NONE});
    world->has_model[LATE_MODEL] = true;
    night(play);
}

static void partial_night(Play *play)
{
    g_autofree char *name = g_strdup_printf("P%d", play->world->names[0]);
    trial_night(play->trial, play->world->tip, name);
}

static void earlier_night(Play *play)
{
    World *world = play->world;
    int commit = first_parent(world, world->tip, choose(play, 8));
    bool has_feature =
        world_of_kind(world, world->commits[commit].edits, EDIT_FEATURE, EDIT_FEATURE);
    if (has_feature == world->has_model[LATE_MODEL])
        trial_night(play->trial, commit, NULL);
}

static void accept_one(Play *play)
{
    if (play->judged == play->world->tip)
        trial_accept(play->trial, choose(play, 100));
}

static void kill_soon(Play *play)
{
    play->world->countdown = 1 + choose(play, 25);
}

static void lose_artifacts(Play *play)
{
    g_hash_table_remove_all(play->world->kept);
}

static const struct {
    void (*play)(Play *play);
    int weight;
    int weight_in_imports;
} KINDS[] = {
    {add_neutral, 8, 0},      {add_slowdown, 12, 4}, {add_gain, 5, 2},    {add_revert, 10, 4},
    {replace_slowdown, 2, 0}, {rename_pass, 3, 0},   {add_failure, 5, 2}, {pull_request, 7, 0},
    {force_push, 4, 0},       {edit_config, 7, 0},   {add_model, 1, 0},   {night, 16, 0},
    {partial_night, 2, 0},    {earlier_night, 3, 0}, {accept_one, 6, 0},  {kill_soon, 4, 0},
    {lose_artifacts, 1, 0},
};

GArray *script_draw(GRand *dice, FindingOrigin origin)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(Event));
    for (int count = g_rand_int_range(dice, 2, origin == ORIGIN_IMPORT ? 6 : 32); count > 0;) {
        Event event = {g_rand_int_range(dice, 0, G_N_ELEMENTS(KINDS)), g_rand_int(dice)};
        if (g_rand_int_range(dice, 0, 16) >= (origin == ORIGIN_IMPORT
                                                  ? KINDS[event.kind].weight_in_imports
                                                  : KINDS[event.kind].weight))
            continue;
        g_array_append_val(events, event);
        count--;
    }
    return events;
}

/* Forwards, backwards, in shuffled blocks, or shuffled one by one. */
static void import_all(Play *play)
{
    int count = play->world->commit_count;
    int size = (int[]){count, 1, 10, 1}[choose(play, 4)];
    int blocks = (count + size - 1) / size;
    bool is_shuffled = choose(play, 2);
    g_autofree int *order = g_new(int, blocks);
    for (int i = 0; i < blocks; i++) {
        int other = is_shuffled ? choose(play, i + 1) : 0;
        memmove(order + other + 1, order + other, (i - other) * sizeof *order);
        order[other] = i;
    }
    trial_tell(play->trial, "import %s blocks of %d", is_shuffled ? "shuffled" : "reversed", size);
    for (int block = 0; block < blocks; block++)
        for (int commit = order[block] * size; commit < MIN(count, (order[block] + 1) * size);
             commit++)
            for (int machine = 0; machine < 2; machine++)
                trial_import(play->trial, commit, machine);
}

/* What lands behind a breakage cannot be seen until it is mended, and a flaky crash needs many
 * nights. */
static void mend_what_hides(Play *play)
{
    World *world = play->world;
    int blocker = choose_edit(play, live_at_tip(world, EDIT_CRASH, EDIT_BREAK));
    if (blocker != NONE && (world->commits[world->tip].edits >> blocker > 1 || choose(play, 2) ||
                            live_at_tip(world, EDIT_FLAKY, EDIT_FLAKY) ||
                            !(trial_regressions(play->trial, world->tip) & EDIT_BIT(blocker))))
        revert(play, blocker);
}

static void hold_level(Play *play)
{
    for (int i = 0; play->trial->origin == ORIGIN_IMPORT && i < IMPORTED_LEVEL; i++)
        play->world->tip = commit_neutral(play, play->world->tip);
}

void script_play(Trial *trial, const GArray *events)
{
    World *world = &trial->world;
    g_autoptr(GRand) dice = g_rand_new_with_seed(0);
    Play play = {trial, world, dice, NONE};
    world->has_model[0] = world->has_model[1] = true;
    world->tip = world_commit(world, NONE, NONE, 0);
    hold_level(&play);
    if (trial->origin == ORIGIN_BRANCH)
        night(&play);
    for (guint i = 0; i < events->len && !trial->fault; i++) {
        const Event *event = &g_array_index(events, Event, i);
        g_rand_set_seed(dice, event->choices);
        if (world->edit_count < MOST_EDITS - SPARE_EDITS &&
            world->commit_count < MOST_COMMITS - SPARE_COMMITS)
            KINDS[event->kind].play(&play);
        hold_level(&play);
    }
    mend_what_hides(&play);
    hold_level(&play);
    if (trial->origin == ORIGIN_IMPORT)
        import_all(&play);
    if (!trial->fault)
        trial_conclude(trial);
}
