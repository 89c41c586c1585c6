/* The sandbox around other people's code, on Landlock.
 *
 * Inside it a process reads every file but the hidden ones, and writes only the writable ones. It
 * cannot look into a process outside, nor ask a local service to act for it, and root keeps only
 * its rights over files. Descendants inherit all of that, and nothing lifts it. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Absolute paths, of files or folders. Any list may be NULL. */
typedef struct {
    GStrv hidden;
    GStrv readable; /* although hidden */
    GStrv writable;
    bool opens_sockets; /* all named ones, where Landlock cannot tell them apart */
} Sandbox;

void sandbox_clear(Sandbox *sandbox);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sandbox, sandbox_clear)
/* NULL for NULL. */
json_t *sandbox_to_json(const Sandbox *sandbox);
Sandbox sandbox_from_json(const json_t *json);

/* Why no sandbox works on this machine; NULL if one does. */
const char *sandbox_problem(void);
/* Makes the writable folders that do not exist. */
void sandbox_make_folders(const Sandbox *sandbox);
/* Confines this process, which has one thread. It may also write to `own`, which may be NULL. */
bool sandbox_enter(const Sandbox *sandbox, const char *const *own, GError **error);
/* Inside a sandbox: what process_run() starts from now on may write to `own` in place of ours. */
bool sandbox_narrow_for_children(const Sandbox *sandbox, const char *const *own, GError **error);
/* For process_run(), between fork and exec. Sets errno. */
bool sandbox_enter_as_child(void);

/* Heads a list of them in a failure's message. */
#define SANDBOX_DENIALS "The sandbox denied:"
/* A failure's message, with a word on the sandbox where that may be the cause. */
char *sandbox_explain(const char *message);
