#include "probes/exact/profile.h"

#include "probes/exact/counts.h"
#include "probes/exact/functions.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile_data.h"
#include "probes/exact/regions.h"

#include <limits.h>

enum {
    MOST_BLOCKS = 1 << 25,
    POOL_BYTES = 1 << 30,
    MOST_EDGES = 1 << 23, /* further calls stay in their caller's context */
    EDGE_BUCKETS = 1 << 20,
    MOST_FRAMES = 1 << 22,
    MOST_TAIL_CALLS = 4, /* in a row on the stack, since an interpreter may make no end of them */
    ROOT = 0,
};

typedef struct {
    uint32_t stack_pointer; /* at its first instruction */
    uint32_t caller;
    uint32_t function;
    uint32_t context; /* PROFILE_NONE until it is needed */
} Frame;

typedef struct CallStack {
    bool is_in_pass;
    uint32_t previous; /* the last block that was no stub */
    uint32_t depth;
    Frame frames[MOST_FRAMES]; /* the first is the root's */
} CallStack;

/* Leads from a context to the context of one call in it. */
typedef struct {
    uint32_t parent;
    uint32_t caller;
    uint32_t function;
    uint32_t child;
    uint32_t next;
} Edge;

bool is_profiling;
static Profile profile;
static uint32_t *edge_buckets;
static Edge *edges; /* the first is not used */
static uint32_t edge_count = 1;

void profile_start(void)
{
    is_profiling = *counts->profile_folder;
    if (!is_profiling)
        return;
    profile = (Profile){.blocks = reserve_dense(0, MOST_BLOCKS * sizeof(ProfileBlock)),
                        .traced = reserve_dense(0, MOST_BLOCKS * sizeof(Traced)),
                        .contexts = reserve_dense(0, MOST_EDGES * sizeof(ProfileContext)),
                        .pool = reserve(0, POOL_BYTES),
                        .sizes = {.contexts = 1, .bytes = sizeof ""}};
    profile.contexts[ROOT] =
        (ProfileContext){.parent = PROFILE_NONE, .caller = PROFILE_NONE, .function = PROFILE_NONE};
    edge_buckets = reserve_dense(0, EDGE_BUCKETS * sizeof *edge_buckets);
    edges = reserve_dense(0, MOST_EDGES * sizeof *edges);
}

void profile_begin_thread(Thread *thread)
{
    if (!is_profiling)
        return;
    if (!thread->calls)
        thread->calls = reserve(0, sizeof(CallStack));
    thread->calls->is_in_pass = !*counts->profile_pass;
    thread->calls->previous = PROFILE_NONE;
    thread->calls->depth = 0;
    thread->trace_index = -TRACE_ENTRIES;
}

void profile_name_pass(Thread *thread, const char *name, size_t length)
{
    const char *chosen = counts->profile_pass;
    if (is_profiling && *chosen)
        thread->calls->is_in_pass =
            name && length == strlen(chosen) && memcmp(name, chosen, length) == 0;
}

/* Blocks */

static char *take_from_pool(size_t size, uint32_t *place)
{
    if (profile.sizes.bytes + size > POOL_BYTES || profile.sizes.blocks == MOST_BLOCKS)
        refuse("it has more code than a profile can hold");
    *place = profile.sizes.bytes;
    profile.sizes.bytes += size;
    return profile.pool + *place;
}

uint32_t profile_name_module(long file)
{
    static uint32_t last; /* a file's segments are mapped one after another */
    if (!is_profiling)
        return 0;
    char path[PATH_MAX];
    path_of_descriptor(file, path);
    if (strcmp(path, profile.pool + last) != 0)
        put_text(take_from_pool(strlen(path) + 1, &last), path);
    return last;
}

uint32_t profile_add_block(const Block *block, const Instruction *instructions)
{
    const Region *region = regions_find(block->address);
    ProfileBlock described = {.offset = block->address - region->base,
                              .module = region->module,
                              .instructions = block->instructions,
                              .is_own = block->is_own};
    char *lengths = take_from_pool(block->instructions, &described.lengths);
    for (int i = 0; i < block->instructions; i++)
        lengths[i] = (char)instructions[i].length;
    const Instruction *last = &instructions[block->instructions - 1];
    bool is_alone =
        last == instructions || (last == instructions + 1 && instructions->operation == OP_NOTHING);
    profile.blocks[profile.sizes.blocks] = described;
    profile.traced[profile.sizes.blocks] =
        (Traced){.counted = block->is_own ? 0 : block->instructions,
                 .ends_in_call = last->operation == OP_CALL || last->operation == OP_INDIRECT_CALL,
                 .starts_function = block->entry != BY_RETURN && function_starts_at(block->address),
                 .is_stub = is_alone && last->operation == OP_INDIRECT_JUMP && last->is_relative &&
                            !block->is_own,
                 .is_repeat = last->operation == OP_REPEAT};
    return profile.sizes.blocks++;
}

static bool is_same_place(uint32_t one, uint32_t other)
{
    return profile.blocks[one].offset == profile.blocks[other].offset &&
           profile.blocks[one].module == profile.blocks[other].module;
}

/* Contexts */

/* Each function of an interpreted language has a stub of ours, and the interpreter recurs under
 * each. So the search for the interpreter's functions ends at a stub. */
static uint32_t find_on_stack(uint32_t context, uint32_t function)
{
    for (; context != ROOT; context = profile.contexts[context].parent) {
        uint32_t found = profile.contexts[context].function;
        if (is_same_place(found, function))
            return context;
        if (profile.blocks[found].is_own && !profile.blocks[function].is_own)
            break;
    }
    return PROFILE_NONE;
}

static uint32_t find_child(uint32_t parent, const Frame *frame)
{
    uint32_t hash = (parent * 0x9e3779b1U >> 12) + frame->caller + frame->function;
    uint32_t *bucket = &edge_buckets[hash % EDGE_BUCKETS];
    for (const Edge *edge = &edges[*bucket]; edge != edges; edge = &edges[edge->next])
        if (edge->parent == parent && edge->caller == frame->caller &&
            edge->function == frame->function)
            return edge->child;
    if (edge_count == MOST_EDGES)
        return parent;
    uint32_t child = find_on_stack(parent, frame->function);
    if (child == PROFILE_NONE) {
        child = profile.sizes.contexts++;
        profile.contexts[child] = (ProfileContext){
            .parent = parent, .caller = frame->caller, .function = frame->function};
    }
    edges[edge_count] = (Edge){parent, frame->caller, frame->function, child, *bucket};
    *bucket = edge_count++;
    return child;
}

static ProfileContext *context_of(Frame *top)
{
    Frame *known = top;
    while (known->context == PROFILE_NONE)
        known--;
    for (; known < top; known++)
        known[1].context = find_child(known->context, known + 1);
    return &profile.contexts[top->context];
}

/* The trace */

/* Gives the frame in which the block runs, and says whether the block opened it. */
static Frame *move_stack(CallStack *calls, Frame *top, TraceEntry entry, bool *is_new)
{
    const Frame *root = calls->frames;
    while (top > root && (int32_t)(entry.value - top->stack_pointer) > 0)
        top--;
    const Traced *block = &profile.traced[entry.block];
    if (calls->previous == PROFILE_NONE || block->is_stub || top == root + MOST_FRAMES - 1)
        return top;
    if (!profile.traced[calls->previous].ends_in_call) {
        if (!block->starts_function || top == root || entry.value != top->stack_pointer ||
            is_same_place(entry.block, top->function))
            return top;
        top -= top - root > MOST_TAIL_CALLS && top[-MOST_TAIL_CALLS].stack_pointer == entry.value;
    }
    top[1] = (Frame){entry.value, calls->previous, entry.block, PROFILE_NONE};
    *is_new = true;
    return top + 1;
}

static void follow(CallStack *calls, const TraceEntry *entry, const TraceEntry *end,
                   bool is_counted)
{
    Frame *top = calls->frames + calls->depth;
    for (; entry < end; entry++) {
        Traced *block = &profile.traced[entry->block];
        bool is_new = false;
        uint64_t runs = 1;
        if (block->is_repeat)
            runs += entry->value;
        else
            top = move_stack(calls, top, *entry, &is_new);
        if (!block->is_stub)
            calls->previous = entry->block;
        if (!is_counted)
            continue;
        ProfileContext *context = context_of(top);
        block->runs += runs;
        context->instructions += runs * block->counted;
        if (is_new) {
            context->calls++;
            profile.blocks[entry->block].calls++;
        }
    }
    calls->depth = top - calls->frames;
}

void profile_catch_up(Thread *thread)
{
    if (!is_profiling)
        return;
    lock();
    follow(thread->calls, thread->trace, thread->trace + TRACE_ENTRIES + thread->trace_index,
           thread->calls->is_in_pass && !thread->slot.pauses);
    unlock();
    thread->trace_index = -TRACE_ENTRIES;
}

void profile_forget_parent(void)
{
    for (uint32_t i = 0; i < profile.sizes.blocks; i++)
        profile.traced[i].runs = profile.blocks[i].calls = 0;
    for (uint32_t i = 0; i < profile.sizes.contexts; i++)
        profile.contexts[i].calls = profile.contexts[i].instructions = 0;
}

void profile_write(void)
{
    if (is_profiling)
        profile_file_write(&profile, counts->profile_folder);
    profile_forget_parent();
}
