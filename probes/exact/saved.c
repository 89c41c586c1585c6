#include "probes/exact/saved.h"

#include "probes/exact/cache.h"
#include "probes/exact/counts.h"
#include "probes/exact/exec.h"
#include "probes/exact/kernel.h"
#include "probes/exact/profile.h"
#include "probes/exact/regions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
    MOST_SOURCES = 1 << 12,
    MOST_GENERATED_BYTES = 16 << 20, /* more is a JIT's, and the next case will not make it again */
    WORTHY_GROWTH = 16,              /* as one part in so many blocks */
};

/* A region that the cache was translated from. */
typedef struct {
    Region region;
    uint64_t contents;
} Source;

/* A file is a Header, its sources, and the cache. */
typedef struct {
    CacheSizes sizes;
    uint64_t source_count;
    uint64_t digest; /* of the sources */
} Header;

typedef enum {
    FIT_NOT,
    FIT_LATER,
    FIT_NOW,
} Fit;

static Header header; /* without sources, once there is nothing to follow */
static Source sources[MOST_SOURCES];
static unsigned taken_in; /* the generation of the cache that started as the saved one */

static uint64_t digest(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i += sizeof hash) {
        uint64_t word = 0;
        if (size - i >= sizeof word)
            __builtin_memcpy(&word, (const char *)bytes + i, sizeof word);
        else
            memcpy(&word, (const char *)bytes + i, size - i);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

uint64_t saved_origin_of(long file, uint64_t base)
{
    struct stat status;
    if (kernel(SYS_fstat, file, &status) != 0)
        return 0;
    uint64_t facts[] = {status.st_dev,         status.st_ino,          status.st_size,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec, base};
    return digest(facts, sizeof facts);
}

/* Code that may be overwritten checks itself, and a file's is known by its origin. */
static uint64_t generated_bytes(const Region *region)
{
    return region->origin || region_is_writable(region) ? 0 : region->end - region->start;
}

static uint64_t contents_of(const Region *region)
{
    return digest((const void *)region->start, generated_bytes(region));
}

static Fit fit_of(const Region *saved)
{
    const Region *now = regions_find(saved->start);
    if (now && now->start == saved->start && now->end == saved->end &&
        now->protection == saved->protection && now->origin == saved->origin &&
        now->is_shared == saved->is_shared && now->is_own == saved->is_own &&
        now->is_watched == saved->is_watched)
        return FIT_NOW;
    for (now = regions_next(saved->start); now && now->start < saved->end;
         now = regions_next(now->end))
        if (now->protection & PROT_EXEC)
            return FIT_NOT;
    return saved->origin && saved->is_as_mapped ? FIT_LATER : FIT_NOT;
}

static void name_file(char *path, const char *prefix)
{
    put_number(put_text(put_text(put_text(path, counts->saved_folder), "/"), prefix),
               digest(program_path, strlen(program_path)));
}

static bool read_sources(long file, Header *found)
{
    return transfer(SYS_read, file, found, sizeof *found) && found->source_count <= MOST_SOURCES &&
           transfer(SYS_read, file, sources, found->source_count * sizeof *sources);
}

static long open_saved(void)
{
    char path[COUNTS_TEXT_BYTES + 32];
    name_file(path, "");
    return kernel(SYS_open, path, O_RDONLY | O_NONBLOCK);
}

static bool is_wanted(void)
{
    return *counts->saved_folder && !is_profiling;
}

void saved_start(void)
{
    long file = is_wanted() ? open_saved() : -1;
    if (file < 0)
        return;
    if (!read_sources(file, &header))
        header = (Header){0};
    kernel(SYS_close, file);
    saved_follow_regions();
}

static bool take_over(void)
{
    long file = open_saved();
    Header found;
    bool is_taken = read_sources(file, &found) && memcmp(&found, &header, sizeof found) == 0 &&
                    cache_read(file, header.sizes);
    kernel(SYS_close, file);
    taken_in = cache_generation;
    return is_taken;
}

static bool all_fit(void)
{
    const Source *end = sources + header.source_count;
    for (const Source *source = sources; source < end; source++)
        if (fit_of(&source->region) == FIT_NOT)
            return false;
    for (const Source *source = sources; source < end && !taken_in; source++)
        if (contents_of(&source->region) != source->contents)
            return false;
    return true;
}

void saved_follow_regions(void)
{
    if (header.source_count == 0 || (taken_in && taken_in != cache_generation))
        return;
    if (!all_fit()) {
        if (taken_in)
            cache_flush();
    } else if (!taken_in && !take_over()) {
        header = (Header){0};
    } else {
        for (const Source *source = sources; source < sources + header.source_count; source++)
            if (fit_of(&source->region) == FIT_NOW)
                regions_find(source->region.start)->read_in = cache_generation;
    }
}

/* The sources that never came are kept, since the cache still has their code. */
static bool list_sources(void)
{
    uint64_t count = 0;
    uint64_t generated = 0;
    for (uint64_t i = 0; taken_in == cache_generation && i < header.source_count; i++)
        if (fit_of(&sources[i].region) == FIT_LATER)
            sources[count++] = sources[i];
    for (const Region *region = regions_next(0); region; region = regions_next(region->end)) {
        if (region->read_in != cache_generation)
            continue;
        generated += generated_bytes(region);
        if (count == MOST_SOURCES || generated > MOST_GENERATED_BYTES)
            return false;
        sources[count++] = (Source){*region, contents_of(region)};
    }
    header = (Header){cache_sizes(), count, digest(sources, count * sizeof *sources)};
    return true;
}

/* A larger file would end the program with a signal. */
static bool is_within_limit(void)
{
    struct rlimit limit = {0};
    kernel(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    return limit.rlim_cur >= sizeof header + sizeof sources + cache_bytes(header.sizes);
}

static void write_file(void)
{
    char path[COUNTS_TEXT_BYTES + 32];
    name_file(path, SAVED_ANEW);
    kernel(SYS_unlink, path);
    long file = kernel(SYS_open, path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (file < 0)
        return;
    if (!transfer(SYS_write, file, &header, sizeof header) ||
        !transfer(SYS_write, file, sources, header.source_count * sizeof *sources) ||
        !cache_write(file))
        kernel(SYS_unlink, path);
    kernel(SYS_close, file);
}

void saved_write(void)
{
    /* A thread that ran on meanwhile would count more than otherwise. */
    if (!is_wanted() || !cache_is_idle() ||
        cache_sizes().blocks <= header.sizes.blocks + header.sizes.blocks / WORTHY_GROWTH)
        return;
    if (list_sources() && is_within_limit())
        write_file();
    header.source_count = 0;
}
