#include "tests/simulator/world.h"

#include "schema/metric.h"

#define UNIT 1e6
#define NOISE 2e-4
#define FLAKY_RATE 0.35

int world_add_edit(World *world, Edit edit)
{
    g_assert_cmpint(world->edit_count, <, MOST_EDITS);
    world->edits[world->edit_count] = edit;
    return world->edit_count++;
}

int world_commit(World *world, int parent, int other_parent, Edits more)
{
    int index = world->commit_count++;
    g_assert_cmpint(index, <, MOST_COMMITS);
    Commit *commit = &world->commits[index];
    *commit =
        (Commit){.parents = {parent, other_parent}, .edits = more, .written = index, .code = index};
    g_snprintf(commit->hash, sizeof commit->hash, "%03d%037d", index, 0);
    for (int i = 0; i < 2; i++)
        commit->edits |= commit->parents[i] == NONE ? 0 : world->commits[commit->parents[i]].edits;
    return index;
}

int world_find(const World *world G_GNUC_UNUSED, const char *hash)
{
    return hash ? (hash[0] - '0') * 100 + (hash[1] - '0') * 10 + hash[2] - '0' : NONE;
}

bool world_is_ancestor(const World *world, int ancestor, int commit)
{
    bool reached[MOST_COMMITS] = {false};
    if (commit == NONE || ancestor == NONE)
        return false;
    reached[commit] = true;
    for (int at = commit; at > ancestor; at--)
        for (int i = 0; reached[at] && i < 2; i++)
            if (world->commits[at].parents[i] != NONE)
                reached[world->commits[at].parents[i]] = true;
    return reached[ancestor];
}

Edits world_live(const World *world, Edits edits)
{
    Edits live = edits;
    for (int i = 0; i < world->edit_count; i++)
        if (edits & EDIT_BIT(i) && world->edits[i].kind == EDIT_REVERT)
            live &= ~(EDIT_BIT(i) | EDIT_BIT(world->edits[i].undoes));
    return live;
}

Edits world_of_kind(const World *world, Edits edits, EditKind first, EditKind last)
{
    for (int i = 0; i < world->edit_count; i++)
        if (world->edits[i].kind < first || world->edits[i].kind > last)
            edits &= ~EDIT_BIT(i);
    return edits;
}

Edits world_shown_on(const World *world, Edits edits, int model)
{
    for (int i = 0; i < world->edit_count; i++)
        if (model != 0 && world->edits[i].is_first_only)
            edits &= ~EDIT_BIT(i);
    return edits;
}

static bool has(const World *world, Edits live, EditKind kind)
{
    return world_of_kind(world, live, kind, kind) != 0;
}

/* A model's contents change both its size and how much each edit matters to it. */
static void count(World *world, Edits live, int model, CaseResult *result)
{
    double scale = UNIT * (1 + model) * (1 + 0.07 * world->toolchain) *
                   (1 + 0.11 * world->machine) * (1 + 0.2 * world->contents[model]);
    double weight = world->contents[model] % 2 ? 1.15 : 1;
    double total = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        double units = pass < SLOW_PASSES ? 8 : 22;
        int renames = 0;
        for (int i = 0; i < world->edit_count; i++) {
            const Edit *edit = &world->edits[i];
            if (!(live & EDIT_BIT(i)) || edit->pass != pass)
                continue;
            units += weight * edit->units * ((edit->kind == EDIT_SLOW) - (edit->kind == EDIT_GAIN));
            renames += edit->kind == EDIT_RENAME;
        }
        double cost = has(world, live, EDIT_EMPTY) ? 100 : units * scale;
        cost *= 1 + NOISE * g_rand_double_range(world->dice, -2, 2);
        char name[] = {(char)('a' + pass), (char)('0' + renames), '\0'};
        case_result_add(result, name, INSTRUCTIONS, cost);
        total += cost;
    }
    case_result_add(result, TOTAL, INSTRUCTIONS, total);
}

static bool crashes(World *world, Edits live, int model, CaseResult *result)
{
    if (model == LATE_MODEL && !has(world, live, EDIT_FEATURE))
        case_result_set_status(result, CASE_FAILED, "unknown operator", NULL);
    else if (has(world, live, EDIT_CRASH) ||
             (has(world, live, EDIT_FLAKY) && g_rand_double(world->dice) < FLAKY_RATE))
        case_result_set_status(result, CASE_CRASHED, "died of SIGSEGV", NULL);
    return result->status != CASE_OK;
}

void world_run(World *world, int commit, int model, Repeats repeats, CaseResult *result)
{
    Edits live = world_shown_on(world, world_live(world, world->commits[commit].edits), model);
    for (int i = 0; i < repeats.native && !crashes(world, live, model, result); i++) {
        /* Now and then the machine is busy. */
        double wait = g_rand_double(world->dice) < 0.03 ? 2 : 1;
        double seconds = wait * g_rand_double_range(world->dice, 0.1, 0.11);
        case_result_add(result, TOTAL, WALL_TIME, world->is_quiet ? 0.1 : seconds);
        case_result_add(result, TOTAL, OUTPUT_SIZE, has(world, live, EDIT_EMPTY) ? 0 : 5000);
    }
    if (result->status == CASE_OK && repeats.native > 0 && repeats.first <= 1)
        case_result_add_check(result, "equality", !has(world, live, EDIT_WRONG), "at 3");
    for (int i = 0;
         result->status == CASE_OK && i < repeats.counted && !crashes(world, live, model, result);
         i++)
        count(world, live, model, result);
}
