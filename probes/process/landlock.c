#include "probes/process/landlock.h"

#include "probes/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the headers that distributions ship. */
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)
#define ACCESS_CONNECT (1ULL << 16)
#define SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS 3ULL

typedef struct {
    guint64 files;
    guint64 network;
    guint64 scopes;
} Handled;

#define ACCESS_TO_A_FILE                                                                           \
    (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE |              \
     ACCESS_CONNECT)
#define ACCESS_TO_WRITE                                                                            \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                               \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |  \
     LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM |   \
     LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK | ACCESS_REFER |                 \
     ACCESS_TRUNCATE)

int landlock_version(void)
{
    return (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

static guint64 access_of(Rights rights)
{
    return (rights & RIGHT_READ ? LANDLOCK_ACCESS_FS_READ_FILE : 0) |
           (rights & RIGHT_WRITE ? ACCESS_TO_WRITE : 0) |
           (rights & RIGHT_CONNECT ? ACCESS_CONNECT : 0);
}

/* The last part need not exist yet. NULL when its folder does not either. */
static char *real_path(const char *path)
{
    char *whole = realpath(path, NULL);
    if (whole)
        return whole;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    return real_folder ? g_build_filename(real_folder, name, NULL) : NULL;
}

bool rule_set_open(RuleSet *rules, Rights rights, GStrv exceptions, GError **error)
{
    int version = landlock_version();
    guint64 unknown = (version < LANDLOCK_TRUNCATION ? ACCESS_TRUNCATE : 0) |
                      (version < LANDLOCK_SOCKETS ? ACCESS_CONNECT : 0);
    Handled handled = {.files = access_of(rights) & ~unknown,
                       .scopes =
                           version < LANDLOCK_SIGNALS ? 0 : SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS};
    *rules = (RuleSet){(int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                       handled.files, g_ptr_array_new_with_free_func(g_free)};
    if (rules->descriptor < 0)
        return probes_fail(error, "cannot make a sandbox: %s", g_strerror(errno));
    for (; exceptions && *exceptions; exceptions++) {
        char *real = real_path(*exceptions);
        if (real)
            g_ptr_array_add(rules->exceptions, real);
    }
    return true;
}

void rule_set_close(RuleSet *rules)
{
    if (rules->exceptions && rules->descriptor >= 0)
        close(rules->descriptor);
    g_clear_pointer(&rules->exceptions, g_ptr_array_unref);
}

/* A link gets no rule: what it leads to has its own. */
static void allow_whole(const RuleSet *rules, const char *path, guint64 access)
{
    int file = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return;
    if (fstat(file, &status) == 0 && !S_ISLNK(status.st_mode)) {
        struct landlock_path_beneath_attr rule = {
            S_ISDIR(status.st_mode) ? access : access & ACCESS_TO_A_FILE, file};
        syscall(SYS_landlock_add_rule, rules->descriptor, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    }
    close(file);
}

/* The entries of `folder` that are or hold an exception, and for each whether it is one. */
static GHashTable *entries_with_exceptions(const RuleSet *rules, const char *folder)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *start = g_strconcat(folder, folder[1] ? "/" : "", NULL);
    for (guint i = 0; i < rules->exceptions->len; i++) {
        const char *exception = rules->exceptions->pdata[i];
        if (!g_str_has_prefix(exception, start))
            continue;
        const char *rest = exception + strlen(start);
        char *name = g_strndup(rest, strcspn(rest, "/"));
        bool is_exception = !strchr(rest, '/') || g_hash_table_lookup(entries, name);
        g_hash_table_insert(entries, name, is_exception ? (gpointer)exception : NULL);
    }
    return entries;
}

static void allow(const RuleSet *rules, const char *path, guint64 access)
{
    g_autoptr(GHashTable) special = entries_with_exceptions(rules, path);
    if (g_hash_table_size(special) == 0) {
        allow_whole(rules, path, access);
        return;
    }
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (!g_hash_table_contains(special, name))
            allow_whole(rules, entry, access);
    }

    /* By name, since a folder such as /home may be one that cannot be listed. */
    GHashTableIter each;
    gpointer name;
    gpointer is_exception;
    for (g_hash_table_iter_init(&each, special);
         g_hash_table_iter_next(&each, &name, &is_exception);) {
        g_autofree char *deeper = g_build_filename(path, name, NULL);
        if (!is_exception)
            allow(rules, deeper, access);
    }
}

void rule_set_allow(const RuleSet *rules, const char *const *paths, Rights rights)
{
    for (; paths && *paths; paths++) {
        g_autofree char *real = realpath(*paths, NULL);
        if (real)
            allow(rules, real, access_of(rights) & rules->handled);
    }
}

bool landlock_enforce(int descriptor)
{
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, descriptor, 0) == 0;
}
