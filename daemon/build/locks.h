/* Locks between passwatch's processes. The kernel frees a lock when its holder dies. */
#pragma once

#include "daemon/config/config.h"

/* A held lock, or -1. Closing it lets go. */
typedef int Lock;

void lock_release(Lock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Lock, lock_release, -1)

/* The slots of one state folder. A job that a command waits for has the slot LOCK_JOBS + its id. */
enum {
    LOCK_DAEMON,
    LOCK_WORKER,
    LOCK_OUTBOX,
    LOCK_JOBS,
};

/* -1 without an error when someone else holds it. */
Lock lock_try(const Config *config, gint64 slot, GError **error);
/* Waits until it is free, or until this process is asked to stop. */
Lock lock_wait(const Config *config, gint64 slot, GError **error);
bool lock_is_held(const Config *config, gint64 slot);

/* Waits for this user's lock on the machine. Builds share it, and a measurement has it alone.
 * Those who wait take turns. */
Lock lock_machine(bool alone, GError **error);

typedef struct {
    void (*note)(gpointer data, const char *text); /* may be NULL */
    gpointer data;
} Narrator;

/* Sets who hears of each wait of this thread. Standard error hears of the first alone. */
void lock_narrate(Narrator own);
