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

#define STRIDE (JUMP_REACH / 256)

Exchange *exchange;

static char exchange_path[PATH_MAX]; /* a copy, since the compiler may change its environment */
static const void *known[EXCHANGE_FILES]; /* each file's dynamic section, in the loader's order */
static size_t known_count;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static bool is_in_reach(const void *memory, size_t size, uintptr_t place)
{
    return labs((long)((uintptr_t)memory - place)) + (long)size < JUMP_REACH;
}

/* Below it if possible, and else far above: a program's heap grows just behind it. */
static char *map_near(uintptr_t place, size_t size)
{
    for (long step = 0; step < 2 * JUMP_REACH; step += STRIDE) {
        long distance = step < JUMP_REACH ? -step : 2 * JUMP_REACH - step;
        if ((long)place + distance < STRIDE)
            continue;
        char *memory = mmap((void *)page_of(place + distance), size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return NULL;
        if (is_in_reach(memory, size, place))
            return memory;
        munmap(memory, size);
    }
    return NULL;
}

/* The pages are never writable and executable at once, which the counters could not follow. */
static bool write_jump(uint8_t *function, const Hook *hook)
{
    void *page = (void *)page_of((uintptr_t)function);
    size_t size = function + JUMP_BYTES - (uint8_t *)page;
    if (memcmp(function, hook->site->prologue.original, JUMP_BYTES) != 0 ||
        mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    hook_write_jump(function, hook);
    __builtin___clear_cache((char *)function, (char *)function + JUMP_BYTES);
    return mprotect(page, size, PROT_READ | PROT_EXEC) == 0;
}

static bool turn_on(const Hook *hook)
{
    const Site *site = hook->site;
    if (site->prologue.size == 0) {
        if (site->kind != SITE_INLINED)
            hook_watch(hook);
        return true;
    }
    /* The jump out of the function counts in place of its first instruction, so that a profile
     * still sees the function called. */
    reader_disown(hook->prologue, 1);
    reader_disown((const uint8_t *)hook->prologue + site->prologue.size - JUMP_BYTES, 1);
    return write_jump((uint8_t *)hook->function, hook);
}

/* As many sites in a row as can jump to one block of hooks, and then the rest. */
static bool hook_file(uintptr_t base, SiteRange range)
{
    Site *sites = exchange->sites + range.first;
    size_t size = range.count * (sizeof(Hook) + PROLOGUE_BYTES);
    Hook *hooks = (Hook *)map_near(base + sites->address, size);
    if (!hooks)
        return false;
    uint8_t *copy = (uint8_t *)(hooks + range.count);
    uint32_t count = 0;
    for (; count < range.count && is_in_reach(hooks, size, base + sites[count].address); count++) {
        const void *function = (const void *)(base + sites[count].address);
        hooks[count] = (Hook){{0},      &hooks[count], hook_entry, &sites[count],
                              function, copy,          hook_stubs, hook_visited};
        hook_write(&hooks[count], copy);
        copy += sites[count].prologue.size;
    }
    __builtin___clear_cache((char *)hooks, (char *)copy);
    if (mprotect(hooks, size, PROT_READ | PROT_EXEC) != 0)
        return false;
    reader_disown(hooks, count * sizeof(Hook));
    for (uint32_t i = 0; i < count; i++)
        if (!turn_on(&hooks[i]))
            return false;
    return count == range.count ||
           hook_file(base, (SiteRange){range.first + count, range.count - count});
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
