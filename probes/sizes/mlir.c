/* The sizer for MLIR. Its tools are linked statically and often stripped, so there is nothing to
 * call, and this walks the operations by their layout. Each step down is checked against the link
 * back up, so another layout gives no sizes and not wrong ones. */
#include "probes/runtime/own_code.h"
#include "probes/runtime/sizer.h"

#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 256,
    MOST_PROPERTY_WORDS = 260,
    FLAG_BITS = 7, /* in the low bits of a pointer */
};

typedef struct Link {
    const void *previous;
    const struct Link *next;
} Link;

typedef struct {
    Link link;
    const struct Block *block;
    const void *location;
    uint32_t order, results, successors;
    uint32_t regions : 23;
    const void *name, *attributes;
    const void *trailing[]; /* its operands' storage, properties, successors and regions */
} Operation;

typedef struct {
    Link blocks;
    const Operation *owner;
} Region;

typedef struct Block {
    const void *first_use;
    Link link;
    uintptr_t region;
    Link operations; /* one word further on in releases that number their blocks */
} Block;

typedef struct {
    const void *kind, *type;
    const char *text;
    size_t length;
} StringAttribute;

typedef struct {
    size_t operations, blocks, edges;
    bool is_unknown;
} Size;

static const Region *region_of(const Block *block)
{
    return (const Region *)(block->region & ~(uintptr_t)FLAG_BITS);
}

static const Link *operations_of(const Block *block)
{
    const Link *list = &block->operations;
    bool links_back = ((uintptr_t)list->next->previous & ~(uintptr_t)FLAG_BITS) == (uintptr_t)list;
    return links_back ? list : (const Link *)&list->next;
}

static const Block *block_at(const Link *link)
{
    return (const Block *)((const char *)link - offsetof(Block, link));
}

/* What lies before them differs by operation and by release. */
static const Region *regions_of(const Operation *operation)
{
    for (int word = 0; operation->regions && word < MOST_PROPERTY_WORDS; word++) {
        const Region *region = (const Region *)(operation->trailing + word);
        if (region->owner == operation)
            return operation->successors ? NULL : region;
    }
    return NULL;
}

typedef void Visit(const Operation *operation, void *data);

/* False when the layout is not as expected. */
static bool visit_children(const Operation *parent, Visit *visit, void *data, size_t *blocks)
{
    const Region *regions = regions_of(parent);
    for (const Region *region = regions; region && region < regions + parent->regions; region++) {
        for (const Link *at = region->blocks.next; at != &region->blocks; at = at->next) {
            const Block *block = block_at(at);
            if (region_of(block) != region)
                return false;
            ++*blocks;
            const Link *list = operations_of(block);
            for (const Link *in = list->next; in != list; in = in->next) {
                if (((const Operation *)in)->block != block)
                    return false;
                visit((const Operation *)in, data);
            }
        }
    }
    return true;
}

static void add_size(const Operation *operation, void *data)
{
    Size *size = data;
    size->operations++;
    size->edges += operation->successors;
    if (!visit_children(operation, add_size, size, &size->blocks))
        size->is_unknown = true;
}

static bool peek(void *copy, const void *address, size_t size)
{
    return process_vm_readv(getpid(), &(struct iovec){copy, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* A symbol's name is the first string among its properties. Yields its length, or 0. */
static size_t read_name(const Operation *operation, char *name)
{
    const void *const *end = (const void *const *)regions_of(operation);
    for (const void *const *word = operation->trailing; end && word < end; word++) {
        StringAttribute string;
        if (!*word || !peek(&string, *word, sizeof string) || string.length >= LONGEST_NAME ||
            !peek(name, string.text, string.length + 1))
            continue;
        size_t length = 0;
        while (length < string.length && isgraph((unsigned char)name[length]))
            length++;
        if (length > 0 && length == string.length && !name[length])
            return length;
    }
    return 0;
}

static void tell_size(const struct PasswatchCourse *course, const Operation *operation,
                      const char *name, size_t length)
{
    Size size = {0};
    add_size(operation, &size);
    if (size.is_unknown)
        return;
    course->unit(name, length);
    course->size("operations", size.operations);
    course->size("blocks", size.blocks);
    course->size("edges", size.edges);
}

static void tell_symbol(const Operation *operation, void *course)
{
    char name[LONGEST_NAME];
    size_t length = read_name(operation, name);
    if (length > 0)
        tell_size(course, operation, name, length);
}

static const Operation *parent_of(const Operation *operation)
{
    const Region *region = operation->block ? region_of(operation->block) : NULL;
    return region ? region->owner : NULL;
}

/* The units are the symbols of the top operation. */
void passwatch_sizer(const struct PasswatchCourse *course, const SizedPass *pass, bool has_run)
{
    (void)has_run;
    const Operation *unit = pass->arguments[1];
    if (!pass->is_call)
        return;
    while (parent_of(unit) && parent_of(parent_of(unit)))
        unit = parent_of(unit);
    if (parent_of(unit)) {
        tell_symbol(unit, (void *)course);
    } else {
        visit_children(unit, tell_symbol, (void *)course, &(size_t){0});
        tell_size(course, unit, "", 0);
    }
}
