#include "daemon/build/locks.h"

#include "probes/process/supervise.h"
#include "schema/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    RETRY_MICROSECONDS = 20000,
    /* The slots in this user's scratch folder. */
    MACHINE = 0,
    MACHINE_GATE = 1,
};

static _Thread_local Narrator narrator;

void lock_narrate(Narrator own)
{
    narrator = own;
}

static void say_waiting(void)
{
    static gint has_printed;
    const char *text = "Waiting for another passwatch to finish with this machine";
    if (narrator.note)
        narrator.note(narrator.data, text);
    if (g_atomic_int_compare_and_exchange(&has_printed, false, true))
        fprintf(stderr, "%s\n", text);
}

void lock_release(Lock lock)
{
    if (lock >= 0)
        close(lock);
}

static int open_locks(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "locks", NULL);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        files_fail(error, "open", path);
    return file;
}

static Lock take(const char *folder, gint64 slot, short type, GError **error)
{
    int file = open_locks(folder, error);
    struct flock range = {.l_type = type, .l_start = slot, .l_len = 1};
    if (file < 0 || fcntl(file, F_OFD_SETLK, &range) == 0)
        return file;
    if (errno != EAGAIN)
        files_fail(error, "take a lock in", folder);
    close(file);
    return -1;
}

Lock lock_try(const Config *config, gint64 slot, GError **error)
{
    return take(config->state, slot, F_WRLCK, error);
}

bool lock_is_held(const Config *config, gint64 slot)
{
    g_auto(Lock) file = open_locks(config->state, NULL);
    struct flock range = {.l_type = F_WRLCK, .l_start = slot, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

static Lock wait_for(const char *folder, gint64 slot, short type, GError **error)
{
    for (bool has_said = false; supervise_may_go_on(error); has_said = true) {
        g_autoptr(GError) problem = NULL;
        Lock lock = take(folder, slot, type, &problem);
        if (lock >= 0)
            return lock;
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            break;
        }
        if (!has_said)
            say_waiting();
        g_usleep(RETRY_MICROSECONDS);
    }
    return -1;
}

Lock lock_wait(const Config *config, gint64 slot, GError **error)
{
    return wait_for(config->state, slot, F_WRLCK, error);
}

/* Whoever waits holds the gate, so one that has just had its turn cannot take the next too. */
Lock lock_machine(bool alone, GError **error)
{
    g_autofree char *root = files_scratch_root(error);
    g_auto(Lock) gate = root ? wait_for(root, MACHINE_GATE, F_WRLCK, error) : -1;
    return gate < 0 ? -1 : wait_for(root, MACHINE, alone ? F_WRLCK : F_RDLCK, error);
}
