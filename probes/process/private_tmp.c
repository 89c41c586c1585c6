#include "probes/process/private_tmp.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TMP "/tmp"

/* Like a working folder, it belongs to the whole process. */
static struct {
    char *folder;
    GHashTable *kept; /* names */
    int users, mounts;
} own_tmp;

static bool is_in_tmp(const char *path)
{
    return g_str_has_prefix(path, TMP "/");
}

static bool is_named(const char *words, const char *path)
{
    for (const char *at = words; (at = strstr(at, path)); at++)
        if (!g_ascii_isalnum(at[strlen(path)]))
            return true;
    return false;
}

static GHashTable *keep_entries(const char *folder, GArray *zones, const char *words)
{
    GHashTable *kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) all = g_string_new(words);
    for (guint i = 0; i < zones->len; i++)
        g_string_append_printf(all, "\n%s", g_array_index(zones, Zone, i).path);
    g_autoptr(GDir) entries = g_dir_open(TMP, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(TMP, name, NULL);
        if (!is_named(all->str, path))
            continue;
        g_autofree char *target = g_file_read_link(path, NULL);
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *real = realpath(path, NULL);
        if (real && !zones_find(zones, real))
            zones_add(zones, (const char *[]){real, NULL}, ZONE_READABLE);
        if (!target || symlink(target, link) == 0)
            g_hash_table_add(kept, g_strdup(name));
    }
    return kept;
}

static bool restrict_mount(int mount, guint64 attributes)
{
    struct mount_attr change = {.attr_set = attributes};
    return syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | AT_RECURSIVE, &change,
                   sizeof change) == 0;
}

static int copy_mount(const char *path, guint64 attributes)
{
    int mount = (int)syscall(SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | AT_RECURSIVE);
    return restrict_mount(mount, attributes) ? mount : -1;
}

static int empty_mount(void)
{
    int system = (int)syscall(SYS_fsopen, "tmpfs", 0);
    syscall(SYS_fsconfig, system, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
    return (int)syscall(SYS_fsmount, system, 0, 0);
}

/* Not even root can open a device on a mount that allows none. */
static int mount_for(const Zone *zone, bool is_folder)
{
    if (zone->kind == ZONE_HIDDEN)
        return is_folder ? empty_mount()
                         : copy_mount("/dev/null", MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY);
    return copy_mount(zone->path, zone->kind == ZONE_READABLE ? MOUNT_ATTR_RDONLY : 0);
}

static bool attach(int mount, const char *path, bool is_folder)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(is_folder ? path : parent, 0777);
    if (!is_folder)
        mknod(path, S_IFREG | 0666, 0);
    return syscall(SYS_move_mount, mount, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

static bool mount_all(const char *folder, const GArray *zones)
{
    const Zone *zone = (const Zone *)zones->data;
    g_autofree int *mounts = g_new(int, zones->len);
    g_autofree bool *is_folder = g_new(bool, zones->len);
    for (guint i = 0; i < zones->len; i++) {
        is_folder[i] = g_file_test(zone[i].path, G_FILE_TEST_IS_DIR);
        mounts[i] = is_in_tmp(zone[i].path) ? mount_for(&zone[i], is_folder[i]) : -1;
    }
    bool is_done = attach(copy_mount(folder, 0), TMP, true);
    for (guint i = 0; i < zones->len; i++)
        is_done &= !is_in_tmp(zone[i].path) || attach(mounts[i], zone[i].path, is_folder[i]);
    /* Last, since what shows through an empty folder needed a place in it. */
    struct mount_attr closed = {.attr_set = MOUNT_ATTR_RDONLY};
    for (guint i = 0; i < zones->len; i++)
        if (mounts[i] >= 0 && zone[i].kind == ZONE_HIDDEN)
            is_done &= syscall(SYS_mount_setattr, mounts[i], "", AT_EMPTY_PATH, &closed,
                               sizeof closed) == 0;
    return is_done;
}

static bool write_setting(pid_t helper, const char *name, const char *text)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", helper, name);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool is_written = write(file, text, strlen(text)) > 0;
    close(file);
    return is_written;
}

/* Everybody stays who they are. Only root may say that of others than itself. */
static bool map_ids(pid_t helper, const char *name, guint own)
{
    g_autofree char *path = g_strconcat("/proc/self/", name, NULL);
    g_autofree char *ranges = NULL;
    g_file_get_contents(path, &ranges, NULL, NULL);
    g_autoptr(GRegex) range = g_regex_new("(\\d+) +\\d+ +(\\d+)", 0, 0, NULL);
    g_autofree char *all =
        g_regex_replace(range, ranges ? ranges : "", -1, 0, "\\1 \\1 \\2", 0, NULL);
    g_autofree char *self = g_strdup_printf("%u %u 1", own, own);
    return write_setting(helper, name, all) ||
           (write_setting(helper, "setgroups", "deny") && write_setting(helper, name, self));
}

static int open_namespace(pid_t helper, const char *kind)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/%s", helper, kind);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The two processes take turns, and one that gives up closes its socket. */
static bool hand_over(int socket)
{
    return send(socket, "", 1, MSG_NOSIGNAL) == 1 && read(socket, &(char){0}, 1) == 1;
}

/* A helper makes the namespaces, so that this process stays outside. */
static bool make_namespaces(const char *folder, const GArray *zones)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    pid_t helper = fork();
    close(pair[helper != 0]);
    int socket = pair[helper == 0];
    if (helper == 0)
        _exit(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && hand_over(socket) &&
              mount_all(folder, zones) && hand_over(socket));
    bool is_made = helper > 0 && read(socket, &(char){0}, 1) == 1 &&
                   map_ids(helper, "uid_map", geteuid()) && map_ids(helper, "gid_map", getegid()) &&
                   hand_over(socket) && (own_tmp.users = open_namespace(helper, "user")) >= 0 &&
                   (own_tmp.mounts = open_namespace(helper, "mnt")) >= 0;
    close(socket);
    if (helper > 0)
        waitpid(helper, NULL, 0);
    return is_made;
}

bool private_tmp_make(const char *folder, GArray *zones, const char *words)
{
    /* Whoever names /tmp itself, or a folder above it, means the real one. */
    if (zones_find(zones, TMP) || g_file_test(TMP, G_FILE_TEST_IS_SYMLINK))
        return false;
    own_tmp.kept = keep_entries(folder, zones, words);
    if (make_namespaces(folder, zones))
        own_tmp.folder = g_strdup(folder);
    return own_tmp.folder;
}

const char *private_tmp_folder(void)
{
    return own_tmp.folder;
}

bool private_tmp_keeps(const char *name)
{
    return g_hash_table_contains(own_tmp.kept, name);
}

/* Entering gives every capability, and leaves the working folder. */
bool private_tmp_enter(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    char here[PATH_MAX] = "/";
    if (!own_tmp.folder)
        return true;
    syscall(SYS_getcwd, here, sizeof here);
    return syscall(SYS_capget, &header, held) == 0 && setns(own_tmp.users, CLONE_NEWUSER) == 0 &&
           setns(own_tmp.mounts, CLONE_NEWNS) == 0 && syscall(SYS_capset, &header, held) == 0 &&
           (chdir(here) == 0 || chdir("/") == 0);
}
