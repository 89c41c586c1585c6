/* Landlock's rule sets, which can only allow. "All but this file" is said by allowing each sibling
 * of the file and of the folders above it, so what is made there later is not allowed either. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The versions of the kernel's interface that brought what the sandbox needs. */
enum {
    LANDLOCK_RENAMES = 2,    /* Linux 5.19 */
    LANDLOCK_TRUNCATION = 3, /* 6.2 */
    LANDLOCK_SIGNALS = 6,    /* 6.12 */
    LANDLOCK_SOCKETS = 9,    /* 7.1 */
};

enum {
    RIGHT_READ = 1,
    RIGHT_WRITE = 2,
    RIGHT_CONNECT = 4, /* to a named socket */
};
typedef guint Rights;

typedef struct {
    int descriptor;
    guint64 handled;
    GPtrArray *exceptions; /* real paths */
} RuleSet;

/* -1, with errno, where the kernel offers none. */
int landlock_version(void);
/* Denies `rights` everywhere. No rule for a folder allows the `exceptions` beneath it. */
bool rule_set_open(RuleSet *rules, Rights rights, GStrv exceptions, GError **error);
void rule_set_close(RuleSet *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RuleSet, rule_set_close)
/* Paths that do not exist are passed over. `paths` may be NULL. */
void rule_set_allow(const RuleSet *rules, const char *const *paths, Rights rights);
/* For the calling thread and what it starts. Async-signal-safe, and sets errno. */
bool landlock_enforce(int descriptor);
