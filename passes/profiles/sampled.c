/* The stacks become a recording in which each frame is one instruction, so that functions, lines
 * and libraries are found as they are for a counted run. */
#include "passes/profiles/sampled.h"

#include "passes/profiles/collect.h"
#include "passes/profiles/recording.h"
#include "probes/counters/shared_file.h"
#include "probes/runtime/account.h"
#include "schema/base/error.h"
#include "schema/base/files.h"
#include "schema/metric.h"

/* The pool starts with the one length, and then the name of generated code. */
enum {
    ONE_LENGTH,
    NO_MODULE,
};

typedef struct {
    const Samples *samples;
    GArray *blocks;
    GArray *contexts;
    GString *pool;
    guint names[STACK_MODULES]; /* in the pool, or 0 */
    Symbols *files[STACK_MODULES];
} Recorder;

static void recorder_clear(Recorder *recorder)
{
    g_array_unref(recorder->blocks);
    g_array_unref(recorder->contexts);
    g_string_free(recorder->pool, TRUE);
    for (guint i = 0; i < STACK_MODULES; i++)
        g_clear_pointer(&recorder->files[i], symbols_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorder, recorder_clear)

bool sampled_is_timed(const char *metric)
{
    return metric_find(metric)->unit != UNIT_BYTES;
}

bool sampled_prepare(const char *path, const char *pass, const char *metric, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_auto(SharedFile) file = {0};
    if (!shared_file_create(&file, folder, name, sizeof(Samples), sizeof(Samples), error))
        return false;
    Samples *samples = file.bytes;
    samples->is_of_heap = !sampled_is_timed(metric);
    g_strlcpy(samples->pass, pass, sizeof samples->pass);
    return true;
}

static guint add_block(Recorder *recorder, guint64 frame, guint64 amount)
{
    guint module = (frame >> STACK_MODULE_SHIFT) % STACK_MODULES;
    if (!recorder->names[module]) {
        g_autofree char *given =
            g_strndup(recorder->samples->modules[module].path, STACK_TEXT_BYTES);
        g_autofree char *real = realpath(given, NULL);
        const char *path = real ? real : given;
        recorder->names[module] = recorder->pool->len;
        recorder->files[module] = real ? symbols_open(real, NULL) : NULL;
        g_string_append_len(recorder->pool, path, (gssize)strlen(path) + 1);
    }
    ProfileBlock block = {.runs = amount,
                          .module = recorder->names[module],
                          .instructions = 1,
                          .lengths = ONE_LENGTH};
    if (recorder->files[module])
        block.offset =
            symbols_offset_of(recorder->files[module], frame % (1ULL << STACK_MODULE_SHIFT));
    return g_array_append_val(recorder->blocks, block)->len - 1;
}

/* To allocate takes a function no time, so with enough `calls` every wrapper counts as thin. */
static void add_stack(Recorder *recorder, const SampledStack *stack, guint64 amount)
{
    guint depth = 0;
    while (depth < STACK_DEPTH && stack->frames[depth])
        depth++;
    ProfileContext context = {.function = PROFILE_NONE};
    for (guint parent = 0; depth-- > 0; parent = recorder->contexts->len - 1) {
        guint64 own = depth == 0 ? amount : 0;
        context = (ProfileContext){.parent = parent,
                                   .caller = context.function,
                                   .function = add_block(recorder, stack->frames[depth], own),
                                   .calls = recorder->samples->is_of_heap ? amount : 1,
                                   .instructions = own};
        g_array_append_val(recorder->contexts, context);
    }
}

static double amount_of(const Samples *samples, guint owner, const char *metric)
{
    const SampledStack *stack = &samples->stacks[owner];
    const Holding *holding = &samples->account.holdings[owner];
    return (double)(g_str_equal(metric, PEAK_MEMORY)
                        ? account_held_at_peak(&samples->account, holding)
                    : g_str_equal(metric, ALLOCATED_MEMORY) ? holding->sampled
                    : g_str_equal(metric, PAGE_FAULTS)      ? stack->faults
                    : g_str_equal(metric, CPU_TIME)         ? stack->cpu
                                                            : stack->cpu + stack->waiting);
}

static void add_parts(double *parts, const Samples *samples, guint owner, double amount, guint runs)
{
    const SampledStack *stack = &samples->stacks[owner];
    const Holding *holding = &samples->account.holdings[owner];
    if (samples->is_of_heap)
        parts[PART_PASSING] += MAX(amount - (double)(holding->sampled - holding->passing), 0);
    parts[PART_WAITING] += (double)stack->waiting / runs;
    parts[PART_KERNEL] += (double)stack->kernel / runs;
    parts[PART_FAULTS] += (double)stack->faults / runs;
}

Profile *sampled_collect(const char *path, const char *metric, guint runs,
                         const Surroundings *surroundings, GError **error)
{
    g_autoptr(GBytes) file = files_map(path, NULL);
    if (!file || g_bytes_get_size(file) != sizeof(Samples)) {
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "cannot read %s", path);
        return NULL;
    }
    g_auto(Recorder) recorder = {g_bytes_get_data(file, NULL),
                                 g_array_new(FALSE, FALSE, sizeof(ProfileBlock)),
                                 g_array_new(FALSE, FALSE, sizeof(ProfileContext)),
                                 g_string_new_len("\1", 2), .names = {NO_MODULE}};
    ProfileContext root = {PROFILE_NONE, PROFILE_NONE, .function = PROFILE_NONE};
    g_array_append_val(recorder.contexts, root);
    double parts[PARTS] = {0};
    for (guint owner = 1; owner < ACCOUNT_OWNERS; owner++) {
        double amount = amount_of(recorder.samples, owner, metric_base(metric)) / runs;
        add_parts(parts, recorder.samples, owner, amount, runs);
        if (amount >= 1)
            add_stack(&recorder, &recorder.samples->stacks[owner], (guint64)amount);
    }
    Recording recording = {
        .header = {.blocks = recorder.blocks->len, .contexts = recorder.contexts->len},
        .blocks = (const void *)recorder.blocks->data,
        .contexts = (const void *)recorder.contexts->data,
        .pool = recorder.pool->str};
    Profile *profile = profile_collect(&(GPtrArray){(gpointer[]){&recording}, 1}, surroundings);
    for (guint i = 0; i < profile->frames->len; i++)
        profile_frame(profile, i)->calls = 0;
    memcpy(profile->parts, parts, sizeof parts);
    return profile;
}
