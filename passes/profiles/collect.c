#include "passes/profiles/collect.h"

#include "passes/profiles/recording.h"
#include "schema/base/each.h"

/* Each is a part of all instructions. Debug information is slow to read, so a routine that stays
 * under the first with all that it calls gets no lines. A frame under the second joins its parent.
 */
#define COLDEST_WITH_LINES 2e-4
#define THINNEST_FRAME 2e-5

/* Instructions for each call, of a wrapper of the allocator that does little else. */
#define THIN_WRAPPER 60

#define NO_FUNCTION G_MAXUINT

typedef struct {
    Profile *profile;
    Code *code;
    const Recording *recording; /* at hand */
    GArray *places;             /* Place, of the instruction at hand */
    GHashTable *frames;         /* by parent and function -> index */
    GHashTable *lines;          /* by function, file and line -> its place in the function's */
    double total;
    /* Of the revision's own instructions: */
    double built;
    double nameless;
    double without_lines;
} Collector;

/* Where a context's instructions go. */
typedef struct {
    Routine *routine; /* NULL for the root */
    Routine *hooked;  /* the last on the way here that was not our own */
    guint frame;
    Place payer; /* what answers for them, where they are library code */
} Account;

static ProfileFunction *function_at(const Collector *collector, guint index)
{
    return collector->profile->functions->pdata[index];
}

static const Place *place_at(const Collector *collector, guint index)
{
    return &g_array_index(collector->places, Place, index);
}

static const Place *innermost(const Collector *collector)
{
    return place_at(collector, collector->places->len - 1);
}

static Routine *routine_of(const Collector *collector, guint index)
{
    const ProfileBlock *block = &collector->recording->blocks[index];
    return code_routine_at(collector->code, recording_module(collector->recording, block),
                           block->offset, block->is_own);
}

static bool wants_lines(const Collector *collector, const Routine *routine)
{
    return routine->is_built && routine->inclusive >= COLDEST_WITH_LINES * collector->total;
}

static void find_places(const Collector *collector, Routine *routine, guint64 offset)
{
    code_find_places(collector->code, routine, offset, wants_lines(collector, routine),
                     collector->places);
}

static GBytes *key_of(const guint *numbers, guint count)
{
    return g_bytes_new(numbers, count * sizeof *numbers);
}

static GHashTable *table_by_numbers(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_value);
}

static ProfileLine *line_of(const Collector *collector, const Place *place)
{
    GArray *lines = function_at(collector, place->function)->lines;
    g_autoptr(GBytes) key = key_of((guint[]){place->function, place->file, place->line}, 3);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(collector->lines, key));
    if (!known) {
        known =
            g_array_append_vals(lines, &(ProfileLine){place->file, .line = place->line}, 1)->len;
        g_hash_table_insert(collector->lines, g_bytes_ref(key), GUINT_TO_POINTER(known));
    }
    return &g_array_index(lines, ProfileLine, known - 1);
}

static guint child_frame(const Collector *collector, guint parent, guint function)
{
    Profile *profile = collector->profile;
    if (parent > 0 && profile_frame(profile, parent)->function == function)
        return parent;
    g_autoptr(GBytes) key = key_of((guint[]){parent, function}, 2);
    guint frame = GPOINTER_TO_UINT(g_hash_table_lookup(collector->frames, key));
    if (!frame) {
        frame = profile->frames->len;
        g_array_append_vals(profile->frames, &(ProfileFrame){parent, .function = function}, 1);
        g_hash_table_insert(collector->frames, g_bytes_ref(key), GUINT_TO_POINTER(frame));
    }
    return frame;
}

/* Finds the routines that are worth their lines, and the interpreter of Python. */
static void survey(Collector *collector)
{
    const Recording *recording = collector->recording;
    g_autofree double *inclusive = g_new0(double, recording->header.contexts);
    for (guint i = recording->header.contexts; i-- > 0;) {
        const ProfileContext *context = &recording->contexts[i];
        inclusive[i] += (double)context->instructions;
        collector->total += (double)context->instructions;
        if (i == 0)
            break;
        inclusive[context->parent] += inclusive[i];
        Routine *routine = routine_of(collector, context->function);
        routine->inclusive += inclusive[i];
        routine->spent += (double)context->instructions;
        routine->calls += (double)context->calls;
        if (context->caller != PROFILE_NONE && routine->kind == ROUTINE_NAMED &&
            routine_of(collector, context->caller)->kind == ROUTINE_PYTHON)
            code_hide_interpreter(routine);
    }
}

/* They count as library code, so that the line which asks for the memory pays. */
static void look_through_wrappers(const Collector *collector)
{
    const Recording *recording = collector->recording;
    for (guint i = 1; i < recording->header.contexts; i++) {
        Routine *routine = routine_of(collector, recording->contexts[i].function);
        if (routine->is_built && routine->kind == ROUTINE_NAMED && routine->calls > 0 &&
            routine->spent <= THIN_WRAPPER * routine->calls && code_names_allocator(routine->name))
            routine->is_built = false;
    }
}

/* What the instructions at the places at hand cost, and the functions that they were inlined into.
 */
typedef struct {
    double own;
    double entries;
} PathCost;

static PathCost *path_of(const Collector *collector, Routine *routine)
{
    g_autofree guint *functions = g_new(guint, collector->places->len);
    for (guint i = 0; i < collector->places->len; i++)
        functions[i] = place_at(collector, i)->function;
    g_autoptr(GBytes) key = key_of(functions + 1, collector->places->len - 1);
    routine->paths = routine->paths ? routine->paths : table_by_numbers(g_free);
    PathCost *path = g_hash_table_lookup(routine->paths, key);
    if (!path)
        g_hash_table_insert(routine->paths, g_bytes_ref(key), path = g_new0(PathCost, 1));
    return path;
}

static void count_instructions(Collector *collector, Routine *routine, double runs, double own)
{
    const Place *place = innermost(collector);
    line_of(collector, place)->own += own;
    path_of(collector, routine)->own += own;
    routine->own += own;
    for (; collector->places->len > 1;
         g_array_set_size(collector->places, collector->places->len - 1)) {
        if (!innermost(collector)->is_entry)
            continue;
        function_at(collector, innermost(collector)->function)->calls += runs;
        path_of(collector, routine)->entries += runs;
    }
}

static void count_block(Collector *collector, guint index)
{
    const ProfileBlock *block = &collector->recording->blocks[index];
    Routine *routine = block->runs || block->calls ? routine_of(collector, index) : NULL;
    if (!routine || code_kind_of(routine) == ROUTINE_UNSEEN)
        return;
    bool is_by_line = wants_lines(collector, routine);
    const guint8 *lengths = recording_lengths(collector->recording, block);
    guint64 offset = block->offset;
    double runs = (double)block->runs;
    for (guint i = 0; i < (is_by_line ? block->instructions : 1);
         offset += is_by_line ? lengths[i] : 0, i++) {
        find_places(collector, routine, offset);
        if (i == 0 && !routine->is_part)
            function_at(collector, place_at(collector, 0)->function)->calls += (double)block->calls;
        if (is_by_line && routine->kind != ROUTINE_PYTHON) {
            collector->built += runs;
            collector->nameless += routine->kind == ROUTINE_NAMELESS ? runs : 0;
            collector->without_lines += place_at(collector, 0)->file == NO_FILE ? runs : 0;
        }
        count_instructions(collector, routine, runs,
                           is_by_line ? runs : runs * block->instructions);
    }
}

static void pay(const Collector *collector, const Account *account, double instructions)
{
    if (account->payer.function != NO_FUNCTION)
        line_of(collector, &account->payer)->in_libraries += instructions;
    else if (account->frame > 0)
        profile_function_of(collector->profile, account->frame)->cost += instructions;
}

static void spend(const Collector *collector, const Account *account, double instructions,
                  bool has_own_frame)
{
    const Routine *routine = account->routine;
    Profile *profile = collector->profile;
    if (!has_own_frame || !(routine->own > 0)) {
        profile_frame(profile, account->frame)->own += instructions;
        pay(collector, account, instructions);
        return;
    }
    GHashTableIter paths;
    gpointer key;
    gpointer value;
    for (g_hash_table_iter_init(&paths, routine->paths);
         g_hash_table_iter_next(&paths, &key, &value);) {
        const PathCost *path = value;
        double part = instructions / routine->own;
        gsize bytes;
        const guint *functions = g_bytes_get_data(key, &bytes);
        bool is_thin = part * path->own < THINNEST_FRAME * collector->total / 16;
        guint frame = account->frame;
        for (gsize i = 0; !is_thin && i < bytes / sizeof *functions; i++)
            frame = child_frame(collector, frame, functions[i]);
        profile_frame(profile, frame)->own += part * path->own;
        profile_frame(profile, frame)->calls += is_thin ? 0 : part * path->entries;
        if (bytes == 0 && profile_function_of(profile, frame)->is_library)
            pay(collector, account, part * path->own);
    }
}

/* The caller's account at its call: in the frame of what was inlined there, with that line paying.
 */
static Account at_call(const Collector *collector, Account account, guint caller)
{
    if (caller == PROFILE_NONE || !account.routine ||
        routine_of(collector, caller) != account.routine ||
        code_kind_of(account.routine) == ROUTINE_UNSEEN)
        return account;
    const ProfileBlock *block = &collector->recording->blocks[caller];
    const guint8 *lengths = recording_lengths(collector->recording, block);
    guint64 offset = block->offset;
    for (guint i = 0; i + 1 < block->instructions; i++)
        offset += lengths[i];
    find_places(collector, account.routine, offset);
    for (guint i = 1; i < collector->places->len; i++)
        account.frame = child_frame(collector, account.frame, place_at(collector, i)->function);
    if (!function_at(collector, innermost(collector)->function)->is_library)
        account.payer = *innermost(collector);
    return account;
}

/* A library's nameless functions count as the named one that they work for. */
static bool gets_frame(const Routine *routine, const Routine *caller)
{
    RoutineKind kind = code_kind_of(routine);
    return kind != ROUTINE_UNSEEN && (kind != ROUTINE_NAMELESS || routine->is_built || !caller ||
                                      caller->module != routine->module);
}

/* A hook calls a copy of its function's first instructions, which jumps on into the function. */
static bool is_moved_start(const Collector *collector, const ProfileContext *context)
{
    const ProfileBlock *block = &collector->recording->blocks[context->function];
    return block->is_own && !*recording_module(collector->recording, block);
}

static Account resume_hooked(const Collector *collector, const ProfileContext *context,
                             Account account)
{
    account.routine = account.hooked;
    ProfileFrame *frame = profile_frame(collector->profile, account.frame);
    /* The call that starts the pass was made before it. */
    if (frame->parent == 0 && account.frame > 0) {
        frame->calls += (double)context->calls;
        function_at(collector, frame->function)->calls += (double)context->calls;
    }
    spend(collector, &account, (double)context->instructions, true);
    return account;
}

/* The callers from before the pass all stand at the root, where those without instructions vanish.
 */
static Account open_account(const Collector *collector, const ProfileContext *context,
                            const Account *parent)
{
    if (is_moved_start(collector, context) && parent->hooked)
        return resume_hooked(collector, context, *parent);
    Routine *routine = routine_of(collector, context->function);
    Account account = at_call(collector, *parent, context->caller);
    bool has_frame = gets_frame(routine, parent->routine);
    account.routine = routine;
    if (has_frame) {
        account.hooked = routine;
        find_places(collector, routine, collector->recording->blocks[context->function].offset);
        const Place *place = place_at(collector, 0);
        bool is_library = function_at(collector, place->function)->is_library;
        account.frame = child_frame(collector, context->calls ? account.frame : 0, place->function);
        profile_frame(collector->profile, account.frame)->calls +=
            routine->is_part ? 0 : (double)context->calls;
        if (!is_library)
            account.payer = *place;
        else if (!context->calls)
            account.payer.function = NO_FUNCTION;
    }
    if (context->instructions > 0)
        spend(collector, &account, (double)context->instructions, has_frame);
    return account;
}

static void count_contexts(const Collector *collector)
{
    const Recording *recording = collector->recording;
    if (recording->header.contexts == 0)
        return;
    g_autofree Account *accounts = g_new(Account, recording->header.contexts);
    accounts[0] = (Account){.payer.function = NO_FUNCTION};
    profile_frame(collector->profile, 0)->own += (double)recording->contexts[0].instructions;
    for (guint i = 1; i < recording->header.contexts; i++)
        accounts[i] = open_account(collector, &recording->contexts[i],
                                   &accounts[recording->contexts[i].parent]);
}

static void fold_thin_frames(Profile *profile)
{
    g_autofree double *inclusive = profile_inclusive(profile);
    g_autofree guint *moved_to = g_new0(guint, profile->frames->len);
    guint kept = 1;
    for (guint i = 1; i < profile->frames->len; i++) {
        ProfileFrame frame = *profile_frame(profile, i);
        frame.parent = moved_to[frame.parent];
        bool is_thin = inclusive[i] <= THINNEST_FRAME * inclusive[0];
        moved_to[i] = is_thin ? frame.parent : kept++;
        if (is_thin)
            profile_frame(profile, frame.parent)->own += frame.own;
        else
            *profile_frame(profile, moved_to[i]) = frame;
    }
    g_array_set_size(profile->frames, kept);
}

static const char *advice_of(const Collector *collector)
{
    if (collector->nameless > collector->built / 2)
        return "The compiler is stripped. For the names and lines of its functions, build it with "
               "-g and do not strip it, or keep its debug files among the artifacts.";
    if (collector->without_lines > collector->built / 2)
        return "For files, lines and inlined functions, build the compiler with -g.";
    return NULL;
}

Profile *profile_collect(const GPtrArray *recordings, const Surroundings *surroundings)
{
    Profile *profile = profile_new();
    g_autoptr(Code) code = code_new(profile, surroundings);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_autoptr(GHashTable) frames = table_by_numbers(NULL);
    g_autoptr(GHashTable) lines = table_by_numbers(NULL);
    Collector collector = {profile, code, .places = places, .frames = frames, .lines = lines};
    FOR_EACH (const Recording, recording, recordings) {
        collector.recording = recording;
        survey(&collector);
    }
    FOR_EACH (const Recording, recording, recordings) {
        collector.recording = recording;
        look_through_wrappers(&collector);
        for (guint i = 0; i < recording->header.blocks; i++)
            count_block(&collector, i);
    }
    FOR_EACH (const Recording, recording, recordings) {
        collector.recording = recording;
        count_contexts(&collector);
    }
    FOR_EACH (ProfileFunction, function, profile->functions)
        for (guint i = 0; !function->is_library && i < function->lines->len; i++)
            function->cost += g_array_index(function->lines, ProfileLine, i).own +
                              g_array_index(function->lines, ProfileLine, i).in_libraries;
    code_find_python_lines(code);
    fold_thin_frames(profile);
    profile->advice = g_strdup(advice_of(&collector));
    return profile;
}
