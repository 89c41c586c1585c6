/* The hardware counts our own work too. So a thread's counts are the sums of the stretches between
 * reader_resume() and reader_pause(), each less what an empty stretch costs. */
#include "probes/runtime/reader.h"
#include "probes/runtime/runtime.h"

#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EMPTY_STRETCHES = 8
};

typedef struct {
    int event_set;
    int events; /* 0 while it is not open */
    int pauses;
    bool is_opening;
    bool has_failed;
    long long resumed[TALLY_EVENTS];
    long long empty[TALLY_EVENTS];
    uint64_t sums[TALLY_EVENTS];
} Counters;

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t library_process;
static _Thread_local Counters own;

/* PAPI calls strtok(), in the middle of which the compiler may be: over its list of passes, say. */
EXPORTED char *next_token(char *text, const char *separators) __asm__("strtok");
char *next_token(char *text, const char *separators)
{
    static char *compilers_rest;
    static _Thread_local char *own_rest;
    return strtok_r(text, separators, own.is_opening ? &own_rest : &compilers_rest);
}

/* A later thread may get this one's id, and would find its counters still running. */
void reader_close(void)
{
    if (own.events <= 0)
        return;
    own.events = 0;
    PAPI_stop(own.event_set, NULL);
    PAPI_cleanup_eventset(own.event_set);
    PAPI_destroy_eventset(&own.event_set);
    PAPI_unregister_thread();
}

static void forget_parent(void)
{
    own.events = 0;
}

static bool start_library(void)
{
    if (library_process == getpid())
        return true;
    if (!library_process)
        pthread_atfork(NULL, NULL, forget_parent);
    library_process = getpid();
    return PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT &&
           PAPI_thread_init(pthread_self) == PAPI_OK;
}

static int start_events(const char *events)
{
    own.event_set = PAPI_NULL;
    if (PAPI_create_eventset(&own.event_set) != PAPI_OK)
        return -1;
    char *rest = NULL;
    for (char *name = strtok_r(strdupa(events), "\n", &rest); name;
         name = strtok_r(NULL, "\n", &rest))
        if (PAPI_add_named_event(own.event_set, name) != PAPI_OK)
            return -1;
    return PAPI_start(own.event_set) == PAPI_OK ? PAPI_num_events(own.event_set) : -1;
}

void reader_pause(void)
{
    if (own.pauses++ > 0 || own.events <= 0)
        return;
    long long now[TALLY_EVENTS];
    own.has_failed |= PAPI_read(own.event_set, now) != PAPI_OK;
    for (int i = 0; i < own.events && !own.has_failed; i++)
        if (now[i] - own.resumed[i] > own.empty[i])
            own.sums[i] += now[i] - own.resumed[i] - own.empty[i];
}

void reader_resume(void)
{
    if (--own.pauses == 0 && own.events > 0)
        own.has_failed |= PAPI_read(own.event_set, own.resumed) != PAPI_OK;
}

void reader_calibrate(void (*empty_stretch)(void))
{
    if (own.events <= 0)
        return;
    long long least[TALLY_EVENTS] = {0};
    memset(own.empty, 0, sizeof own.empty);
    for (int round = 0; round < EMPTY_STRETCHES; round++) {
        memset(own.sums, 0, sizeof own.sums);
        empty_stretch();
        for (int i = 0; i < own.events; i++)
            if (round == 0 || (long long)own.sums[i] < least[i])
                least[i] = (long long)own.sums[i];
    }
    memcpy(own.empty, least, own.events * sizeof *least);
}

int reader_open(const char *events)
{
    pthread_mutex_lock(&library_lock);
    own.is_opening = true;
    own.events = start_library() ? start_events(events) : -1;
    own.is_opening = false;
    pthread_mutex_unlock(&library_lock);
    return own.events;
}

bool reader_read(uint64_t *counts)
{
    memcpy(counts, own.sums, sizeof own.sums);
    return !own.has_failed;
}
