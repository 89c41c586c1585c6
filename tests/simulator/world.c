#include "tests/simulator/world.h"

#include "schema/metric.h"

#include <math.h>

#define STEADY_NOISE 1e-5
#define MEMORY_NOISE 2e-3
#define FLAKY_RATE 0.35

const char *const ROW_NAMES[] = {"a",       "b",     "c",     "d",     "e",     "size",
                                 "memory",  "wrong", "empty", "crash", "break", "rename",
                                 "feature", "clash", "plain", NULL};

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

int world_find(const char *hash)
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

int world_merge_base(const World *world, int one, int other)
{
    int base = MIN(one, other);
    while (base >= 0 &&
           !(world_is_ancestor(world, base, one) && world_is_ancestor(world, base, other)))
        base--;
    return base;
}

int world_merge(World *world, int base, int head)
{
    if (world_is_ancestor(world, base, head))
        return head;
    Edits ours = world_in_rows(world, world->commits[base].edits, ROW_CLASH, ROW_CLASH);
    Edits theirs = world_in_rows(world, world->commits[head].edits, ROW_CLASH, ROW_CLASH);
    if (ours & ~theirs && theirs & ~ours)
        return NONE;
    for (int at = 0; at < world->commit_count; at++)
        if (world->commits[at].parents[0] == base && world->commits[at].parents[1] == head)
            return at;
    return world_commit(world, base, head, 0);
}

Edits world_shown(const World *world, int commit)
{
    Edits all = commit == NONE ? 0 : world->commits[commit].edits;
    Edits shown = all;
    FOR_BITS (i, all)
        if (world->edits[i].needs & ~all)
            shown &= ~BIT(i);
    return shown;
}

Edits world_live(const World *world, Edits edits)
{
    Edits live = edits;
    FOR_BITS (i, edits)
        if (world->edits[i].undoes != NONE)
            live &= ~(BIT(i) | BIT(world->edits[i].undoes));
    return live;
}

Edits world_in_rows(const World *world, Edits edits, Row first, Row last)
{
    Edits within = 0;
    FOR_BITS (i, edits)
        if (world->edits[i].row >= first && world->edits[i].row <= last)
            within |= BIT(i);
    return within;
}

double world_effect(const World *world, int edit, int item)
{
    const Edit *own = &world->edits[edit];
    return own->row < ROWS && own->cases & BIT(item) ? own->size : 0;
}

double world_sum(const World *world, Edits edits, int item)
{
    double sum = 0;
    FOR_BITS (i, edits)
        sum += world_effect(world, i, item);
    return sum;
}

/* What the compiler does with one case at one commit. */
typedef struct {
    double rows[ROWS];
    int renames[PASSES];
    bool is_flaky;
    bool is_refused;
} State;

static State state_of(const World *world, int commit, int item)
{
    State state = {.is_refused = model_of(item) == LATE_MODEL};
    Edits live = world_live(world, world_shown(world, commit));
    FOR_BITS (i, live) {
        const Edit *edit = &world->edits[i];
        if (edit->is_flaky)
            state.is_flaky |= world_effect(world, i, item) > 0;
        else if (edit->row < ROWS)
            state.rows[edit->row] += world_effect(world, i, item);
        else if (edit->row == ROW_RENAME)
            state.renames[(int)edit->size]++;
        state.is_refused &= edit->row != ROW_FEATURE;
    }
    return state;
}

bool world_is_flaky(const World *world, int commit, int item)
{
    return state_of(world, commit, item).is_flaky;
}

bool world_tells(const World *world, int commit, int item, Row row)
{
    State state = state_of(world, commit, item);
    for (Row graver = MAX(row + 1, ROW_EMPTY); graver < ROWS; graver++)
        if (state.rows[graver] > 0)
            return false;
    return row == ROW_BREAK || (!state.is_refused && (row == ROW_CRASH || !state.is_flaky));
}

guint world_cases(const World *world)
{
    guint cases = 0;
    for (int item = 0; item < (world->is_imported ? MODELS : CASES); item++)
        cases |= world->has_model[model_of(item)] ? BIT(item) : 0;
    return cases;
}

const char *world_pipeline_name(const World *world, int pipeline)
{
    g_autofree char *name = g_strdup_printf("%c%d", 'P' + pipeline, world->names[pipeline]);
    return g_intern_string(name);
}

int world_definition(const World *world, int item)
{
    return world->commands[pipeline_of(item)] + world->contents[model_of(item)];
}

double world_base(Row row)
{
    return row < PASSES ? 250 : row == ROW_SIZE ? 50 : 20;
}

double world_noise(const World *world, int item)
{
    return model_of(item) == NOISY_MODEL ? hypot(world->run_noise, world->layout_noise) : 0;
}

/* About normal, from 64 random bits. */
static double bell(guint64 bits)
{
    double sum = 0;
    for (int i = 0; i < 8; i++)
        sum += (double)(bits >> 8 * i & 0xff) / 255 - 0.5;
    return sum * sqrt(12.0 / 8);
}

static double roll(World *world)
{
    guint64 high = g_rand_int(world->dice);
    return bell(high << 32 | g_rand_int(world->dice));
}

/* The same code in the same layout is off by the same amount each time. */
static double layout_offset(int code, int item, int repeat)
{
    guint64 bits = ((guint64)code * CASES + item) * 1000 + repeat + 1;
    for (int i = 0; i < 4; i++)
        bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bell(bits);
}

/* Other terms scale every figure of a case, so a change keeps its share of the total. */
static double scale_of(const World *world, int item)
{
    return (1 + item) * (1 + 0.07 * world->toolchain) * (1 + 0.11 * world->machine) *
           (world_definition(world, item) % 2 ? 0.8 : 1 + 0.1 * world_definition(world, item));
}

static void count(World *world, const State *state, double scale, CaseResult *result)
{
    double total = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        double units =
            state->rows[ROW_EMPTY] > 0 ? 1 : world_base(pass) / PASSES + state->rows[pass];
        double cost = round(units * 4e5 * scale * (1 + STEADY_NOISE * roll(world)));
        char name[] = {(char)('a' + pass), (char)('0' + state->renames[pass]), '\0'};
        case_result_add(result, name, INSTRUCTIONS, cost);
        total += cost;
    }
    case_result_add(result, TOTAL, INSTRUCTIONS, total);
}

static void run_natively(World *world, const State *state, double scale, CaseResult *result)
{
    /* Now and then the machine is busy. The detector for imports lets 1% of such noise through. */
    double wait = g_rand_double(world->dice) < 0.03 ? 2 : 1;
    double seconds = wait * g_rand_double_range(world->dice, 0.1, 0.11);
    double size = (world_base(ROW_SIZE) + state->rows[ROW_SIZE]) * 1e3 * scale;
    double memory = (world_base(ROW_MEMORY) + state->rows[ROW_MEMORY]) * 2e7 * scale;
    case_result_add(result, TOTAL, WALL_TIME, world->is_imported ? 0.1 : seconds);
    case_result_add(result, TOTAL, OUTPUT_SIZE, state->rows[ROW_EMPTY] > 0 ? 0 : round(size));
    case_result_add(result, TOTAL, PEAK_MEMORY, round(memory * (1 + MEMORY_NOISE * roll(world))));
}

static bool finishes(World *world, const State *state, CaseResult *result)
{
    if (state->is_refused)
        case_result_set_status(result, CASE_FAILED, "unknown operator", NULL);
    else if (state->rows[ROW_CRASH] > 0 ||
             (state->is_flaky && g_rand_double(world->dice) < FLAKY_RATE))
        case_result_set_status(result, CASE_CRASHED, "died of SIGSEGV", NULL);
    return result->status == CASE_OK;
}

void world_run(World *world, int commit, int item, Repeats repeats, CaseResult *result)
{
    State state = state_of(world, commit, item);
    double scale = scale_of(world, item);
    for (int i = 0; i < repeats.native && finishes(world, &state, result); i++)
        run_natively(world, &state, scale, result);
    if (result->status == CASE_OK && repeats.native > 0 && repeats.first <= 1)
        case_result_add_check(result, "equality", state.rows[ROW_WRONG] <= 0, "at 3");
    for (int i = 0;
         result->status == CASE_OK && i < repeats.counted && finishes(world, &state, result); i++) {
        double layout = layout_offset(world->commits[commit].code, item, repeats.first + i);
        double noise = world->run_noise * roll(world) + world->layout_noise * layout;
        count(world, &state, scale * (model_of(item) == NOISY_MODEL ? 1 + noise : 1), result);
    }
}
