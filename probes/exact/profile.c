#include "probes/exact/profile.h"

#include "probes/exact/counts.h"
#include "probes/exact/functions.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile_data.h"
#include "probes/exact/regions.h"
#include "probes/exact/reserve.h"

#include <limits.h>
#include <sys/mman.h>

enum {
    POOL_BYTES = 1 << 30,
    MOST_EDGES = 1 << 23, /* further calls stay in their caller's context */
    EDGE_BUCKETS = MOST_EDGES,
    SPREAD_BITS = 8, /* the calls in one context share so many buckets */
    RECENT_EDGES = 1 << 12,
    MOST_FRAMES = 1 << 22,
    MOST_TAIL_CALLS = 4, /* in a row on the stack, since an interpreter may make no end of them */
    ROOT = 0,
    OWN_STUB = 2, /* as `is_own`, where the unwind tables start no function */
};

typedef struct {
    uint32_t stack_pointer; /* at its first instruction */
    uint32_t caller;
    uint32_t function;
    uint32_t context; /* PROFILE_NONE until it is needed */
} Frame;

typedef struct CallStack {
    bool is_in_pass;
    bool is_counted; /* which of the thread's runs are in place */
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
    profile = (Profile){.blocks = reserve(0, MOST_PROFILED_BLOCKS * sizeof(ProfileBlock)),
                        .contexts = reserve_dense(0, MOST_EDGES * sizeof(ProfileContext)),
                        .pool = reserve(0, POOL_BYTES),
                        .sizes = {.blocks = 1, .contexts = 1, .bytes = sizeof ""}};
    profile.contexts[ROOT] =
        (ProfileContext){.parent = PROFILE_NONE, .caller = PROFILE_NONE, .function = PROFILE_NONE};
    edge_buckets = reserve_dense(0, EDGE_BUCKETS * sizeof *edge_buckets);
    edges = reserve_dense(0, MOST_EDGES * sizeof *edges);
}

static void move_runs(Runs *from, Runs *to)
{
    if (is_error(kernel(SYS_mremap, from, sizeof *from, sizeof *to,
                        MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to)))
        refuse("a profile needs Linux 5.7 or later");
}

/* Blocks never ask whether they count. The pages that they count in are swapped under them. */
void profile_note_pauses(Thread *thread)
{
    CallStack *calls = thread->calls;
    if (!is_profiling || calls->is_counted == (calls->is_in_pass && !thread->slot.pauses))
        return;
    lock();
    move_runs(&thread->runs, &thread->parked_runs[calls->is_counted]);
    calls->is_counted = !calls->is_counted;
    move_runs(&thread->parked_runs[calls->is_counted], &thread->runs);
    unlock();
}

void profile_begin_thread(Thread *thread)
{
    if (!is_profiling)
        return;
    if (!thread->calls)
        thread->calls = reserve(0, sizeof(CallStack));
    thread->calls->is_in_pass = !*counts->profile_pass;
    thread->calls->depth = 0;
    thread->trace_offset = -(int64_t)sizeof thread->trace;
    profile_note_pauses(thread);
}

void profile_name_pass(Thread *thread, const char *name, size_t length)
{
    const char *chosen = counts->profile_pass;
    if (is_profiling && *chosen)
        thread->calls->is_in_pass =
            name && length == strlen(chosen) && memcmp(name, chosen, length) == 0;
    profile_note_pauses(thread);
}

/* Blocks */

static char *take_from_pool(size_t size, uint32_t *place)
{
    if (profile.sizes.bytes + size > POOL_BYTES || profile.sizes.blocks == MOST_PROFILED_BLOCKS)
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

static uint32_t tag_bits(const Block *block, const Instruction *instructions)
{
    const Instruction *last = &instructions[block->instructions - 1];
    bool is_alone =
        last == instructions || (last == instructions + 1 && instructions->operation == OP_NOTHING);
    /* A stub of the PLT is passed through unseen. */
    if (is_alone && last->operation == OP_INDIRECT_JUMP && last->is_relative && !block->is_own)
        return 0;
    uint32_t bits = block->entry == BY_JUMP ? 0 : TAG_IS_TRACED;
    if (function_starts_at(block->address))
        bits |= TAG_IS_TRACED | TAG_STARTS_FUNCTION;
    if (last->operation == OP_CALL || last->operation == OP_INDIRECT_CALL)
        return bits | TAG_MAY_ENTER | TAG_CALLS;
    bool may_enter = last->operation == OP_JUMP || last->operation == OP_INDIRECT_JUMP ||
                     (last->operation == OP_BRANCH && function_starts_at(instruction_target(last)));
    return may_enter ? bits | TAG_MAY_ENTER : bits;
}

uint32_t profile_add_block(const Block *block, const Instruction *instructions)
{
    const Region *region = regions_find(block->address);
    ProfileBlock described = {.offset = block->address - region->base,
                              .module = region->module,
                              .instructions = block->instructions,
                              .is_own = block->is_own};
    if (block->is_own && !function_starts_at(block->address))
        described.is_own = OWN_STUB;
    char *lengths = take_from_pool(block->instructions, &described.lengths);
    for (int i = 0; i < block->instructions; i++)
        lengths[i] = (char)instructions[i].length;
    profile.blocks[profile.sizes.blocks] = described;
    return profile.sizes.blocks++ | tag_bits(block, instructions);
}

static bool is_same_place(uint32_t one, uint32_t other)
{
    return profile.blocks[one].offset == profile.blocks[other].offset &&
           profile.blocks[one].module == profile.blocks[other].module;
}

/* Contexts */

/* Each function of an interpreted language has a stub of ours, which our own code calls, and the
 * interpreter recurs under each. So the search for anything but a stub ends at a stub. */
static uint32_t find_on_stack(uint32_t context, uint32_t function)
{
    bool is_stub = profile.blocks[function].is_own == OWN_STUB && context != ROOT &&
                   profile.blocks[profile.contexts[context].function].is_own;
    for (; context != ROOT; context = profile.contexts[context].parent) {
        uint32_t found = profile.contexts[context].function;
        if (is_same_place(found, function))
            return context;
        if (profile.blocks[found].is_own && !is_stub)
            break;
    }
    return PROFILE_NONE;
}

static bool leads(const Edge *edge, uint32_t parent, const Frame *frame)
{
    return edge->parent == parent && edge->caller == frame->caller &&
           edge->function == frame->function;
}

static Edge find_edge(uint32_t *bucket, uint32_t parent, const Frame *frame)
{
    for (const Edge *edge = &edges[*bucket]; edge != edges; edge = &edges[edge->next])
        if (leads(edge, parent, frame))
            return *edge;
    Edge edge = {parent, frame->caller, frame->function, parent, *bucket};
    if (edge_count == MOST_EDGES)
        return edge;
    edge.child = find_on_stack(parent, frame->function);
    if (edge.child == PROFILE_NONE) {
        edge.child = profile.sizes.contexts++;
        profile.contexts[edge.child] = (ProfileContext){
            .parent = parent, .caller = frame->caller, .function = frame->function};
    }
    *bucket = edge_count;
    return edges[edge_count++] = edge;
}

static uint32_t find_child(uint32_t parent, const Frame *frame)
{
    /* There are millions of edges, and few of them are in use at a time. */
    static Edge recent[RECENT_EDGES];
    uint32_t hash = (frame->caller + frame->function) * 0x9e3779b1U;
    Edge *edge = &recent[(parent * 5 + (hash >> 16)) % RECENT_EDGES];
    /* Contexts that were made together are used together, so their buckets stay close. */
    uint32_t *bucket = &edge_buckets[(4 * parent + (hash >> (32 - SPREAD_BITS))) % EDGE_BUCKETS];
    if (!leads(edge, parent, frame))
        *edge = find_edge(bucket, parent, frame);
    return edge->child;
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

/* Whether a jump to the start of a function leaves the frame, as a tail call does. */
static bool is_tail_call(const CallStack *calls, const Frame *top, const TraceEntry *entry)
{
    return entry->caller && entry->block & TAG_STARTS_FUNCTION && top > calls->frames &&
           entry->stack_pointer == top->stack_pointer &&
           !is_same_place(entry->block & TAG_NUMBER, top->function);
}

static Frame *follow(CallStack *calls, Frame *top, const TraceEntry *entry)
{
    const Frame *root = calls->frames;
    if (calls->is_counted)
        context_of(top)->instructions += entry->instructions;
    while (top > root && (int32_t)(entry->stack_pointer - top->stack_pointer) > 0)
        top--;
    if (!(entry->caller & TAG_CALLS)) {
        if (!is_tail_call(calls, top, entry))
            return top;
        top -= top - root > MOST_TAIL_CALLS &&
               top[-MOST_TAIL_CALLS].stack_pointer == entry->stack_pointer;
    }
    top += top < root + MOST_FRAMES - 1;
    *top = (Frame){entry->stack_pointer, entry->caller & TAG_NUMBER, entry->block & TAG_NUMBER,
                   PROFILE_NONE};
    if (calls->is_counted)
        context_of(top)->calls++;
    return top;
}

uint64_t profile_catch_up(Thread *thread)
{
    if (!is_profiling)
        return 0;
    CallStack *calls = thread->calls;
    Frame *top = calls->frames + calls->depth;
    const char *end = (const char *)(thread->trace + TRACE_ENTRIES) + thread->trace_offset;
    uint64_t instructions = thread->coming.instructions;
    lock();
    for (const TraceEntry *entry = thread->trace; entry < (const TraceEntry *)end; entry++) {
        if (!thread->visit.is_under_way) /* which has another stack */
            top = follow(calls, top, entry);
        instructions += entry->instructions;
    }
    if (calls->is_counted)
        context_of(top)->instructions += thread->coming.instructions;
    unlock();
    calls->depth = top - calls->frames;
    thread->slot.cells[0] += instructions;
    thread->coming.instructions = 0;
    thread->trace_offset = -(int64_t)sizeof thread->trace;
    return calls->is_counted ? instructions : 0;
}

static Runs *counted_runs(Thread *thread)
{
    return thread->calls->is_counted ? &thread->runs : &thread->parked_runs[true];
}

void profile_forget_parent(void)
{
    for (Thread *thread = threads; thread; thread = thread->next)
        if (thread->calls)
            kernel(SYS_madvise, counted_runs(thread), sizeof(Runs), MADV_DONTNEED);
    for (uint32_t i = 0; i < profile.sizes.blocks; i++)
        profile.blocks[i].runs = profile.blocks[i].calls = 0;
    for (uint32_t i = 0; i < profile.sizes.contexts; i++)
        profile.contexts[i].calls = profile.contexts[i].instructions = 0;
}

void profile_write(void)
{
    if (!is_profiling)
        return;
    for (Thread *thread = threads; thread; thread = thread->next)
        for (uint32_t i = 0; thread->calls && i < profile.sizes.blocks; i++)
            profile.blocks[i].runs += counted_runs(thread)->of_block[i];
    for (uint32_t i = ROOT + 1; i < profile.sizes.contexts; i++)
        profile.blocks[profile.contexts[i].function].calls += profile.contexts[i].calls;
    profile_file_write(&profile, counts->profile_folder);
    profile_forget_parent();
}
