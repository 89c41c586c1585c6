/* Puts hooks into each file that the compiler loads, before that file's code runs.
 *
 * The loader's own function for debuggers is hooked too, which is how dlopen() is seen. It is
 * called under the loader's lock, so one thread at a time is here. */
#include "probes/hooks/inside/inside.h"
#include "probes/runtime/clock.h"
#include "probes/runtime/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096UL
#define REACH (1L << 30) /* half of what a jump can, which leaves the rest for the file's size */
#define STRIDE (16L << 20)

Exchange *exchange;

static char exchange_path[PATH_MAX]; /* a copy, since the compiler may change its environment */
static const void *known[EXCHANGE_FILES]; /* each file's dynamic section, in the loader's order */
static size_t known_count;

static uintptr_t page_of(uintptr_t address)
{
    return address & -PAGE;
}

static char *map_near(uintptr_t place, size_t size)
{
    for (long distance = 0; distance < REACH; distance += STRIDE) {
        /* Far above a program that lies low, since its heap grows just behind it. */
        uintptr_t hint =
            page_of(place > REACH ? place - distance : place + REACH - distance - PAGE);
        char *memory =
            mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        if (labs((long)((uintptr_t)memory - place)) < REACH)
            return memory;
        munmap(memory, size);
    }
    return NULL;
}

static void write_distance(uint8_t *field, const void *target)
{
    int32_t distance = (int32_t)((const uint8_t *)target - (field + sizeof distance));
    memcpy(field, &distance, sizeof distance);
}

static void write_hook(Hook *hook, Site *site, const uint8_t *function, uint8_t *copy)
{
    /* push [rip + ...], and jmp [rip + ...] */
    *hook = (Hook){{0xff, 0x35, 0, 0, 0, 0, 0xff, 0x25}, hook, hook_entry, site, function, copy};
    write_distance(hook->code + 2, (const void *)&hook->self);
    write_distance(hook->code + 8, (const void *)&hook->entry);

    memcpy(copy, site->prologue.code, site->prologue.size);
    for (int i = 0; i < site->prologue.fix_count; i++) {
        int32_t distance;
        memcpy(&distance, copy + site->prologue.fixes[i], sizeof distance);
        distance -= (int32_t)(copy - function);
        memcpy(copy + site->prologue.fixes[i], &distance, sizeof distance);
    }
}

/* The pages are never writable and executable at once, which the counters could not follow. */
static bool write_jump(uint8_t *function, const Hook *hook)
{
    void *page = (void *)page_of((uintptr_t)function);
    size_t size = function + JUMP_BYTES - (uint8_t *)page;
    if (memcmp(function, hook->site->prologue.original, JUMP_BYTES) != 0 ||
        mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    function[0] = 0xe9;
    write_distance(function + 1, hook);
    return mprotect(page, size, PROT_READ | PROT_EXEC) == 0;
}

static bool hook_file(uintptr_t base, SiteRange range)
{
    Site *sites = exchange->sites + range.first;
    size_t size = range.count * (sizeof(Hook) + PROLOGUE_BYTES);
    Hook *hooks = (Hook *)map_near(base + sites->address, size);
    if (!hooks)
        return false;
    uint8_t *copy = (uint8_t *)(hooks + range.count);
    for (uint32_t i = 0; i < range.count; copy += sites[i++].prologue.size)
        write_hook(&hooks[i], &sites[i], (uint8_t *)(base + sites[i].address), copy);
    if (mprotect(hooks, size, PROT_READ | PROT_EXEC) != 0)
        return false;
    reader_disown(hooks, range.count * sizeof(Hook));
    for (uint32_t i = 0; i < range.count; i++) {
        if (sites[i].prologue.size == 0) {
            if (sites[i].kind != SITE_INLINED)
                hook_watch(&hooks[i]);
            continue;
        }
        const uint8_t *end = (const uint8_t *)hooks[i].prologue + sites[i].prologue.size;
        /* The jump out of the function counts in place of its first instruction, so that a profile
         * still sees the function called. */
        reader_disown(hooks[i].prologue, 1);
        reader_disown(end - JUMP_BYTES, 1);
        if (!write_jump((uint8_t *)hooks[i].function, &hooks[i]))
            return false;
    }
    return true;
}

static void wait_for_answer(void)
{
    uint64_t start = nanoseconds(CLOCK_MONOTONIC);
    uint32_t question = ++exchange->question;
    sem_post(&exchange->asked);
    while (exchange->answer != question)
        sem_wait(&exchange->answered);
    exchange->waited += nanoseconds(CLOCK_MONOTONIC) - start;
}

/* A lock of an open file keeps out other threads as well as other processes. */
bool hook_ask(const char *paths, size_t bytes, size_t count, SiteRange *answers)
{
    int lock = open(exchange_path, O_RDWR | O_CLOEXEC);
    if (lock < 0)
        return false;
    bool is_locked = TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0;
    if (is_locked) {
        memcpy(exchange->paths, paths, bytes);
        exchange->file_count = count;
        wait_for_answer();
        memcpy(answers, exchange->ranges, count * sizeof *answers);
        flock(lock, LOCK_UN); /* a child that was forked meanwhile would keep it */
    }
    close(lock);
    return is_locked;
}

static bool hook_files(const struct link_map *const *files, size_t count)
{
    static char paths[EXCHANGE_PATH_BYTES];
    static SiteRange ranges[EXCHANGE_FILES];
    char *path = paths;
    for (size_t i = 0; i < count; i++, path += strlen(path) + 1) {
        if (path + PATH_MAX > paths + sizeof paths)
            return false;
        const char *name = *files[i]->l_name ? files[i]->l_name : "/proc/self/exe";
        if (!realpath(name, path))
            *path = '\0';
    }
    bool is_done = hook_ask(paths, path - paths, count, ranges);
    for (size_t i = 0; is_done && i < count; i++)
        is_done = ranges[i].count == 0 || hook_file(files[i]->l_addr, ranges[i]);
    return is_done;
}

/* The loader adds files at the end of its list, and keeps the order of those that stay. */
static size_t list_new_files(const struct link_map **files)
{
    const struct link_map *file = _r_debug.r_map;
    size_t count = 0;
    for (size_t i = 0; file && i < known_count; i++) {
        if (known[i] == file->l_ld) {
            known[count++] = file->l_ld;
            file = file->l_next;
        }
    }
    for (known_count = count, count = 0; file; file = file->l_next) {
        if (known_count == EXCHANGE_FILES) {
            runtime_fail(TALLY_NOT_PATCHED);
            break;
        }
        known[known_count++] = file->l_ld;
        files[count++] = file;
    }
    return count;
}

void hook_new_files(void)
{
    static const struct link_map *files[EXCHANGE_FILES];
    size_t count = _r_debug.r_state == RT_CONSISTENT ? list_new_files(files) : 0;
    if (count == 0)
        return;
    if (runtime_top())
        runtime_settle(true);
    if (!hook_files(files, count))
        runtime_fail(TALLY_NOT_PATCHED);
    if (runtime_top())
        runtime_settle(false);
}

__attribute__((constructor(HOOKS_START))) static void start(void)
{
    if (!runtime_start() || !runtime_enter())
        return;
    const char *path = getenv(EXCHANGE_VARIABLE);
    if (path && (exchange = runtime_map(EXCHANGE_VARIABLE, sizeof(Exchange)))) {
        strncpy(exchange_path, path, sizeof exchange_path - 1);
        hook_check_processor();
        hook_new_files();
    }
    runtime_leave();
}
