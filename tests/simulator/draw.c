/* Draws a history. It knows nothing of the world, so some of its steps will not fit. */
#include "tests/simulator/script.h"

enum {
    MOST_CHANGES = 200
};

typedef enum {
    SLOWDOWN,
    GAIN,
    FAILURE,
    OTHER,
} Kind;

typedef struct {
    Kind kind;
    Row row; /* of its first effect */
    double size;
    const char *where;
    bool is_reverted;
} Drawn;

typedef struct {
    GRand *dice;
    GString *text;
    bool is_imported;
    Drawn changes[MOST_CHANGES];
    int count;
} Draw;

#define say(draw, ...)                                                                             \
    (g_string_append_printf((draw)->text, __VA_ARGS__), g_string_append_c((draw)->text, '\n'))
#define one_of(draw, ...)                                                                          \
    ((const char *[]){__VA_ARGS__}[choose(draw, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))])

static int choose(const Draw *draw, int count)
{
    return g_rand_int_range(draw->dice, 0, count);
}

static double between(const Draw *draw, double least, double most)
{
    return g_rand_double_range(draw->dice, least, most);
}

/* Most go to three of the passes, so that they meet. */
static Row any_row(const Draw *draw)
{
    return (Row[]){ROW_A, ROW_A, ROW_A, ROW_B, ROW_B,    ROW_B,
                   ROW_C, ROW_C, ROW_D, ROW_E, ROW_SIZE, ROW_MEMORY}[choose(draw, 12)];
}

static double any_size(const Draw *draw, Row row)
{
    int kind = draw->is_imported ? 2 + choose(draw, 8) : choose(draw, 10);
    return kind == 0                   ? between(draw, 0.7, 1.3)
           : kind < 5 || row >= PASSES ? between(draw, 1.35, 2.2)
           : kind < 9                  ? between(draw, 2, 6)
                                       : between(draw, 6, 20);
}

static const char *anywhere(const Draw *draw)
{
    return draw->is_imported
               ? one_of(draw, "", "", "@0")
               : one_of(draw, "", "", "", "", "", "", "@0", "@0", "@1", "@P", "@Q", "@Q12");
}

/* Starts the line of a change, and yields its number. */
static int begin(Draw *draw, Drawn change)
{
    draw->changes[draw->count] = change;
    g_string_append_printf(draw->text, "change x%d", draw->count);
    return draw->count++;
}

static void effect(Draw *draw, Row row, double size, const char *where)
{
    g_string_append_printf(draw->text, " %s=%.2f%s", ROW_NAMES[row], size, where);
}

static int cost(Draw *draw, Kind kind, Row row, double size, const char *where)
{
    int number = begin(draw, (Drawn){kind, row, size, where, false});
    effect(draw, row, size, where);
    g_string_append_c(draw->text, '\n');
    return number;
}

static int pick(const Draw *draw, Kind kind, bool is_reverted)
{
    int start = choose(draw, MAX(draw->count, 1));
    for (int i = 0; i < draw->count; i++) {
        int at = (start + i) % draw->count;
        if (draw->changes[at].kind == kind && draw->changes[at].is_reverted == is_reverted)
            return at;
    }
    return NONE;
}

static void night(Draw *draw)
{
    if (draw->is_imported)
        return;
    say(draw, "night%s", one_of(draw, "", "", "", "", " P", " P", ""));
    if (choose(draw, 2))
        say(draw, "idle");
}

static void maybe_night(Draw *draw)
{
    if (choose(draw, 3))
        night(draw);
}

static void neutral(Draw *draw)
{
    int count = 1 + choose(draw, 4);
    say(draw, "commit %d%s", count, one_of(draw, "", "", " docs"));
}

static void slowdown(Draw *draw)
{
    Row row = any_row(draw);
    double size = any_size(draw, row);
    cost(draw, SLOWDOWN, row, size, anywhere(draw));
}

static void gain(Draw *draw)
{
    Row row = any_row(draw);
    double size = any_size(draw, row);
    cost(draw, GAIN, row, -MIN(size, 8), anywhere(draw));
}

/* In two rows, which may be mended one by one, or each under the threshold. */
static void spread_slowdown(Draw *draw)
{
    bool is_thin = choose(draw, 3) == 0;
    Row row = choose(draw, 3);
    Row other = is_thin || choose(draw, 3) ? row + 1 : (Row)(ROW_SIZE + choose(draw, 2));
    double size = is_thin ? between(draw, 0.7, 0.9) : any_size(draw, row);
    int number = begin(draw, (Drawn){SLOWDOWN, row, size, "", false});
    effect(draw, row, size, "");
    effect(draw, other, is_thin ? size : any_size(draw, other), "");
    g_string_append_c(draw->text, '\n');
    if (!is_thin && choose(draw, 2)) {
        maybe_night(draw);
        say(draw, "revert x%d %s", number, ROW_NAMES[row]);
    }
}

static void revert_change(Draw *draw, int number)
{
    if (number == NONE)
        return;
    draw->changes[number].is_reverted = true;
    say(draw, "revert x%d", number);
}

static void trade_off(Draw *draw)
{
    Row row = choose(draw, 3);
    double size = any_size(draw, row);
    int number = begin(draw, (Drawn){SLOWDOWN, row, size, "@0", false});
    effect(draw, row, size, "@0");
    effect(draw, row, -between(draw, 1.5, 5), "@1");
    g_string_append_c(draw->text, '\n');
    maybe_night(draw);
    revert_change(draw, choose(draw, 2) ? number : NONE);
}

/* The nightly's cost is accepted before the weekly shows its own. */
static void accept_before_weekly(Draw *draw)
{
    Row row = choose(draw, 3);
    double size = between(draw, 1.5, 3);
    int number = begin(draw, (Drawn){SLOWDOWN, row, size, "@P", false});
    effect(draw, row, size, "@P");
    bool is_dearer = choose(draw, 2);
    Row other = row + (is_dearer && choose(draw, 2));
    effect(draw, other, size * (is_dearer ? between(draw, 3, 15) : between(draw, 0.7, 1.1)), "@Q");
    say(draw, "\nnight P\nidle\naccept x%d", number);
}

static void fix_by_new_lines(Draw *draw)
{
    int number = pick(draw, SLOWDOWN, false);
    if (number == NONE)
        return;
    Drawn slow = draw->changes[number];
    int parts = draw->is_imported ? 1 : (int[]){1, 1, 1, 2, 2, 4}[choose(draw, 6)];
    double share = (double[]){1, 1, 1, 0.5, 1.3}[choose(draw, 5)];
    for (int i = 0; i < parts; i++) {
        cost(draw, GAIN, slow.row, -slow.size * share / parts, slow.where);
        maybe_night(draw);
    }
}

static void revert(Draw *draw)
{
    int failure = choose(draw, 3) ? pick(draw, FAILURE, false) : NONE;
    revert_change(draw,
                  failure != NONE ? failure : pick(draw, choose(draw, 6) ? SLOWDOWN : GAIN, false));
}

static void land_again(Draw *draw)
{
    int number = pick(draw, choose(draw, 4) ? SLOWDOWN : FAILURE, choose(draw, 2));
    if (number == NONE)
        return;
    if (!draw->changes[number].is_reverted) {
        if (!draw->is_imported && choose(draw, 2))
            say(draw, "night\nidle\naccept x%d", number);
        revert_change(draw, number);
    }
    maybe_night(draw);
    draw->changes[number].is_reverted = false;
    say(draw, "again x%d", number);
}

static void accept_one(Draw *draw)
{
    int number = pick(draw, choose(draw, 5) ? SLOWDOWN : FAILURE, false);
    if (number != NONE)
        say(draw, "night\naccept x%d", number);
}

static void drift(Draw *draw)
{
    Row row = any_row(draw);
    const char *where = anywhere(draw);
    bool is_accepted = choose(draw, 3) == 0;
    for (int steps = 6 + choose(draw, 8); steps > 0; steps--) {
        if (is_accepted && steps == 2)
            say(draw, "night\naccept drift");
        Row own = row < PASSES && choose(draw, 4) == 0 ? (Row)choose(draw, PASSES) : row;
        cost(draw, OTHER, own, between(draw, 0.45, 0.7), where);
        if (choose(draw, 2))
            night(draw);
    }
}

/* Most are mended soon, since they hide what follows. */
static void failure(Draw *draw)
{
    const char *kind = draw->is_imported
                           ? one_of(draw, "wrong", "crash")
                           : one_of(draw, "wrong", "flaky", "crash", "empty", "break");
    int number = begin(draw, (Drawn){.kind = FAILURE});
    say(draw, " %s%s", kind, *kind == 'b' ? "" : one_of(draw, "", "@0"));
    if (draw->is_imported || choose(draw, 4) == 0)
        return;
    for (int i = choose(draw, 4); i > 0; i--)
        (void (*[])(Draw *)){night, night, neutral, slowdown}[choose(draw, 4)](draw);
    revert_change(draw, number);
}

static int other_change(Draw *draw, const char *what)
{
    int number = begin(draw, (Drawn){.kind = OTHER});
    say(draw, " %s", what);
    return number;
}

static void rename_pass(Draw *draw)
{
    other_change(draw, one_of(draw, "rename=a", "rename=b", "rename=c", "rename=e"));
}

static void some_work(Draw *draw)
{
    (void (*[])(Draw *)){neutral, neutral, slowdown, slowdown, gain, revert}[choose(draw, 6)](draw);
}

static void gate_and_merge(Draw *draw, bool may_go_backwards)
{
    if (choose(draw, 5))
        say(draw, "gate main pull%s", one_of(draw, "", " accept"));
    say(draw, "merge pull%s",
        one_of(draw, "", " rebase", " squash", may_go_backwards ? " backwards" : ""));
}

static void pull_request(Draw *draw)
{
    bool conflicts = choose(draw, 8) == 0;
    say(draw, "branch pull main back=%d", choose(draw, 3));
    for (int i = choose(draw, 3); i >= 0; i--)
        some_work(draw);
    if (choose(draw, 10) == 0) {
        begin(draw, (Drawn){.kind = FAILURE});
        say(draw, " %s", one_of(draw, "wrong", "crash@0"));
    }
    if (conflicts)
        other_change(draw, "clash");
    say(draw, "on main");
    if (conflicts)
        other_change(draw, "clash");
    if (choose(draw, 2))
        some_work(draw);
    gate_and_merge(draw, true);
}

/* It is slow only together with what main gains meanwhile. */
static void unlucky_pull_request(Draw *draw)
{
    int line = other_change(draw, "plain");
    maybe_night(draw);
    say(draw, "branch pull main back=1");
    Drawn slow = {.kind = SLOWDOWN, .row = choose(draw, 3), .where = ""};
    slow.size = any_size(draw, slow.row);
    begin(draw, slow);
    effect(draw, slow.row, slow.size, "");
    say(draw, " needs=x%d\non main", line);
    gate_and_merge(draw, false);
}

/* It gets dearer after it was accepted, by a little or by much. */
static void grown_pull_request(Draw *draw)
{
    Row row = choose(draw, 3);
    double size = between(draw, 1.5, 3);
    say(draw, "branch pull main");
    cost(draw, SLOWDOWN, row, size, "");
    say(draw, "gate main pull accept");
    cost(draw, SLOWDOWN, row, size * (choose(draw, 3) ? between(draw, 3, 10) : 0.1), "");
    say(draw, "merge pull squash");
}

/* Its base is another branch, which may move on. Neither lands. */
static void stacked_pull_request(Draw *draw)
{
    int first = draw->count;
    void (*const work[])(Draw *) = {neutral, slowdown, gain};
    say(draw, "branch lower main back=%d", choose(draw, 3));
    work[choose(draw, 3)](draw);
    say(draw, "branch pull lower");
    work[choose(draw, 2)](draw);
    say(draw, "on lower");
    if (choose(draw, 3))
        work[choose(draw, 3)](draw);
    say(draw, "gate lower pull\non main");
    for (int i = first; i < draw->count; i++)
        draw->changes[i].kind = OTHER;
}

static void force_push(Draw *draw)
{
    g_string_append_printf(draw->text, "force-push back=%d", 1 + choose(draw, 6));
    if (draw->count > 0 && choose(draw, 2))
        g_string_append_printf(draw->text, " drop=x%d",
                               draw->count - 1 - choose(draw, MIN(draw->count, 2)));
    say(draw, "%s", one_of(draw, "", " root"));
}

static void edit_config(Draw *draw)
{
    say(draw, "config %s",
        one_of(draw, "rename P", "rename Q", "rename P\nconfig edit P", "edit P", "edit Q",
               "edit 0", "edit 1", "drop 0", "add 0", "add 0", "toolchain", "toolchain",
               "machine"));
}

static void add_model(Draw *draw)
{
    other_change(draw, "feature");
    say(draw, "config add 2");
    if (choose(draw, 2))
        cost(draw, SLOWDOWN, ROW_A, any_size(draw, ROW_A), "@2");
}

static void earlier_night(Draw *draw)
{
    say(draw, "night back=%d", 1 + choose(draw, 7));
}

static void kill_soon(Draw *draw)
{
    say(draw, "kill after=%d", 1 + choose(draw, 25));
}

static void lose_artifacts(Draw *draw)
{
    say(draw, "lose-artifacts");
}

static const struct {
    void (*draw)(Draw *draw);
    int weight;
    int weight_in_imports;
} EVENTS[] = {
    {night, 44, 0},
    {neutral, 16, 0},
    {slowdown, 20, 8},
    {gain, 7, 3},
    {spread_slowdown, 4, 1},
    {trade_off, 3, 0},
    {fix_by_new_lines, 6, 2},
    {revert, 14, 7},
    {land_again, 5, 1},
    {drift, 2, 0},
    {failure, 8, 4},
    {rename_pass, 4, 0},
    {accept_one, 7, 0},
    {accept_before_weekly, 2, 0},
    {pull_request, 9, 0},
    {unlucky_pull_request, 1, 0},
    {grown_pull_request, 2, 0},
    {stacked_pull_request, 2, 0},
    {force_push, 6, 0},
    {edit_config, 12, 0},
    {add_model, 2, 0},
    {earlier_night, 4, 0},
    {kill_soon, 6, 0},
    {lose_artifacts, 2, 0},
};

static void draw_world(Draw *draw, guint32 seed)
{
    g_string_printf(draw->text, "world dice=%u", seed);
    if (draw->is_imported) {
        say(draw, " imported%s",
            one_of(draw, "", " block=1", " block=10 shuffled", " block=1 shuffled"));
        return;
    }
    g_string_append(draw->text, one_of(draw, "", "", "", " tight-budget"));
    say(draw, "%s",
        one_of(draw, "", "", "", "", " run-noise=0.1", " run-noise=0.3", " layout-noise=0.2",
               " run-noise=0.2 layout-noise=0.2"));
}

char *script_draw(guint32 seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    Draw draw = {.dice = dice, .text = g_string_new(NULL)};
    draw.is_imported = choose(&draw, 10) == 0;
    draw_world(&draw, seed);
    for (int events = 2 + choose(&draw, draw.is_imported ? 4 : 22);
         events > 0 && draw.count < MOST_EDITS;) {
        int kind = choose(&draw, G_N_ELEMENTS(EVENTS));
        if (choose(&draw, EVENTS[0].weight) >=
            (draw.is_imported ? EVENTS[kind].weight_in_imports : EVENTS[kind].weight))
            continue;
        EVENTS[kind].draw(&draw);
        events--;
    }
    return g_string_free(draw.text, FALSE);
}
