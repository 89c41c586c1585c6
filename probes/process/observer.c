#include "probes/process/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Newer than the headers that distributions ship. */
#define FILTER_WAITS_KILLABLY (1UL << 5)
#define LISTENER_SET_FLAGS SECCOMP_IOW(4, __u64)
#define LISTENER_STAYS_ON_CORE 1UL

enum {
    NONE = -1,
    SMALLEST_PAGE = 4096,
    MOST_PATHS = 1000000,
};

/* The numbers are those of arguments. A folder's descriptor, if any, comes just before the path. */
typedef struct {
    const char *name;
    PathUse use;
    int path;
    bool has_folder;
    int flags; /* of open(2) for USE_OPENED, and of fstatat(2) for USE_LOOKED_UP */
} Call;

static const Call CALLS[] = {
    {"openat", USE_OPENED, 1, true, 2},        {"open", USE_OPENED, 0, false, 1},
    {"openat2", USE_OPENED, 1, true, NONE},    {"newfstatat", USE_LOOKED_UP, 1, true, 3},
    {"fstatat64", USE_LOOKED_UP, 1, true, 3},  {"statx", USE_LOOKED_UP, 1, true, 2},
    {"stat", USE_LOOKED_UP, 0, false, NONE},   {"stat64", USE_LOOKED_UP, 0, false, NONE},
    {"lstat", USE_LOOKED_UP, 0, false, NONE},  {"lstat64", USE_LOOKED_UP, 0, false, NONE},
    {"access", USE_LOOKED_UP, 0, false, NONE}, {"faccessat", USE_LOOKED_UP, 1, true, NONE},
    {"faccessat2", USE_LOOKED_UP, 1, true, 3}, {"execve", USE_LOOKED_UP, 0, false, NONE},
    {"execveat", USE_LOOKED_UP, 1, true, 4},   {"creat", USE_WRITTEN, 0, false, NONE},
    {"mkdir", USE_WRITTEN, 0, false, NONE},    {"mkdirat", USE_WRITTEN, 1, true, NONE},
    {"unlink", USE_WRITTEN, 0, false, NONE},   {"unlinkat", USE_WRITTEN, 1, true, NONE},
    {"rename", USE_WRITTEN, 1, false, NONE},   {"renameat", USE_WRITTEN, 3, true, NONE},
    {"renameat2", USE_WRITTEN, 3, true, NONE}, {"link", USE_WRITTEN, 1, false, NONE},
    {"linkat", USE_WRITTEN, 3, true, NONE},    {"symlink", USE_WRITTEN, 1, false, NONE},
    {"symlinkat", USE_WRITTEN, 2, true, NONE},
};

struct Observer {
    struct sock_fprog filter;
    guint32 architectures[2]; /* this one, and its 32-bit form */
    int numbers[2][G_N_ELEMENTS(CALLS)];
    int ours, childs; /* the sockets over which a child hands in its listener */
    GThread *thread;
    GHashTable *uses;
    GHashTable *starting; /* the processes whose last call was to start a program */
    bool is_blind;
    atomic_uint calls;
};

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Parcel;

/* libseccomp cannot load a filter between fork and exec, so it only writes this one. */
static void write_filter(Observer *observer)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    observer->architectures[0] = seccomp_arch_native();
    observer->architectures[1] =
        seccomp_arch_native() == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : SCMP_ARCH_X86;
    seccomp_arch_add(filter, observer->architectures[1]);
    for (guint i = 0; i < G_N_ELEMENTS(CALLS); i++) {
        const Call *call = &CALLS[i];
        /* With AT_EMPTY_PATH, a call is about a file that is open already. */
        struct scmp_arg_cmp has_path = {call->flags, SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, 0};
        seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(call->name),
                               call->use == USE_LOOKED_UP && call->flags != NONE, &has_path);
        for (int kind = 0; kind < 2; kind++)
            observer->numbers[kind][i] =
                seccomp_syscall_resolve_name_arch(observer->architectures[kind], call->name);
    }
    int file = memfd_create("filter", MFD_CLOEXEC);
    seccomp_export_bpf(filter, file);
    seccomp_release(filter);
    gsize size = MAX(lseek(file, 0, SEEK_CUR), 0);
    observer->filter.filter = g_malloc(size);
    observer->filter.len =
        MAX(pread(file, observer->filter.filter, size, 0), 0) / sizeof(struct sock_filter);
    close(file);
}

static int load_filter(const Observer *observer, unsigned long flags)
{
    /* The guard against speculation would slow the program down. */
    flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &observer->filter);
}

void observer_enter_as_child(const Observer *observer)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int listener = load_filter(observer, FILTER_WAITS_KILLABLY);
    if (listener < 0)
        listener = load_filter(observer, 0);
    Parcel parcel = {.header = {CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&parcel.header), &listener, sizeof listener);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = listener < 0 ? 0 : sizeof parcel};
    sendmsg(observer->childs, &message, MSG_NOSIGNAL);
}

/* False once the observer is finished. */
static bool receive_listener(Observer *observer, int *listener)
{
    Parcel parcel;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = sizeof parcel};
    if (*listener >= 0)
        close(*listener);
    *listener = -1;
    if (recvmsg(observer->ours, &message, MSG_CMSG_CLOEXEC) <= 0)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(listener, CMSG_DATA(&parcel.header), sizeof *listener);
    observer->is_blind |= *listener < 0;
    ioctl(*listener, LISTENER_SET_FLAGS, LISTENER_STAYS_ON_CORE);
    return true;
}

/* Page by page, since the text may end just before one that is not mapped. */
static bool read_path(Observer *observer, pid_t process, guint64 address, char path[PATH_MAX])
{
    for (gsize done = 0; done < PATH_MAX;) {
        gsize size = MIN(SMALLEST_PAGE - (address + done) % SMALLEST_PAGE, PATH_MAX - done);
        struct iovec theirs = {GSIZE_TO_POINTER(address + done), size}; // NOLINT(*-int-to-ptr)
        if (process_vm_readv(process, &(struct iovec){path + done, size}, 1, &theirs, 1, 0) < 0) {
            observer->is_blind |= errno != EFAULT && errno != ESRCH;
            return false;
        }
        if (memchr(path + done, 0, size))
            return *path;
        done += size;
    }
    return false;
}

static char *read_process_link(pid_t process, const char *name)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/%s", process, name);
    return g_file_read_link(link, NULL);
}

void observer_add_use(GHashTable *uses, char *path, PathUse use)
{
    use |= GPOINTER_TO_UINT(g_hash_table_lookup(uses, path));
    g_hash_table_insert(uses, path, GUINT_TO_POINTER(use)); // NOLINT(*-int-to-ptr)
}

/* Takes `path`, which may be NULL. */
static void add_use(Observer *observer, char *path, PathUse use)
{
    observer->is_blind |= g_hash_table_size(observer->uses) >= MOST_PATHS;
    if (path && *path == '/' && !observer->is_blind)
        observer_add_use(observer->uses, path, use);
    else
        g_free(path);
}

static char *make_absolute(pid_t process, int descriptor, const char *path)
{
    if (*path == '/')
        return g_strdup(path);
    g_autofree char *name =
        descriptor == AT_FDCWD ? g_strdup("cwd") : g_strdup_printf("fd/%d", descriptor);
    g_autofree char *folder = read_process_link(process, name);
    return folder ? g_build_filename(folder, path, NULL) : NULL;
}

static void note(Observer *observer, const Call *call, pid_t process, const __u64 *arguments)
{
    /* The kernel itself opens a script's interpreter. */
    gpointer key = GINT_TO_POINTER(process); // NOLINT(*-int-to-ptr)
    if (g_str_has_prefix(call->name, "exec"))
        g_hash_table_add(observer->starting, key);
    else if (g_hash_table_remove(observer->starting, key))
        add_use(observer, read_process_link(process, "exe"), USE_LOOKED_UP);

    PathUse use = call->use;
    guint64 flags = use == USE_OPENED && call->flags != NONE ? arguments[call->flags] : 0;
    if (flags & (O_ACCMODE | O_CREAT))
        use = USE_WRITTEN;
    else if (flags & O_PATH)
        use = USE_LOOKED_UP;
    char path[PATH_MAX];
    int folder = call->has_folder ? (int)arguments[call->path - 1] : AT_FDCWD;
    if (read_path(observer, process, arguments[call->path], path))
        add_use(observer, make_absolute(process, folder, path), use);
}

static void answer(Observer *observer, int listener)
{
    struct seccomp_notif asked = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &asked) != 0)
        return;
    const int *numbers = observer->numbers[asked.data.arch != observer->architectures[0]];
    for (guint i = 0; i < G_N_ELEMENTS(CALLS); i++)
        if (numbers[i] == asked.data.nr)
            note(observer, &CALLS[i], (pid_t)asked.pid, asked.data.args);
    observer->calls++;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = asked.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

static gpointer serve(gpointer data)
{
    Observer *observer = data;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct pollfd polled[] = {{observer->ours, POLLIN, 0}, {-1, POLLIN, 0}};
    for (;;) {
        poll(polled, G_N_ELEMENTS(polled), -1);
        if (polled[0].revents) {
            if (!receive_listener(observer, &polled[1].fd))
                return NULL;
        } else if (polled[1].revents & POLLIN) {
            answer(observer, polled[1].fd);
        } else if (polled[1].revents & POLLHUP) {
            close(polled[1].fd);
            polled[1].fd = -1;
        }
    }
}

Observer *observer_start(void)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return NULL;
    Observer *observer = g_new0(Observer, 1);
    observer->ours = pair[0];
    observer->childs = pair[1];
    observer->uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    observer->starting = g_hash_table_new(NULL, NULL);
    write_filter(observer);
    observer->thread = g_thread_new("observer", serve, observer);
    return observer;
}

guint observer_calls(const Observer *observer)
{
    return observer->calls;
}

GHashTable *observer_finish(Observer *observer)
{
    if (!observer)
        return NULL;
    shutdown(observer->childs, SHUT_WR);
    g_thread_join(observer->thread);
    close(observer->ours);
    close(observer->childs);
    GHashTable *uses = observer->uses;
    if (observer->is_blind)
        g_clear_pointer(&uses, g_hash_table_unref);
    g_hash_table_unref(observer->starting);
    g_free(observer->filter.filter);
    g_free(observer);
    return uses;
}
