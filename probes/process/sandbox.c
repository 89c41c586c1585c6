#include "probes/process/sandbox.h"

#include "probes/process/landlock.h"
#include "probes/process/private_tmp.h"
#include "probes/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What any program may write to: harmless devices, accelerators, and the services that look up
 * users and hosts. The rest of /dev is hidden, since it holds the disks and the terminals. */
#define COMMON_PATHS                                                                               \
    "{/dev/{null,zero,full,random,urandom,shm,nvidia*,dri,kfd,accel,dxg,mali*},"                   \
    "/run/{nscd,systemd/resolve,systemd/userdb},/var/lib/sss/pipes/nss}"

/* The rule set that children enter. Like a working folder, it belongs to the whole process. */
static int rules_of_children = -1;

void sandbox_clear(Sandbox *sandbox)
{
    g_strfreev(sandbox->hidden);
    g_strfreev(sandbox->readable);
    g_strfreev(sandbox->writable);
}

/* Escaped, since JSON holds only UTF-8 and a path need not be that. */
static json_t *paths_to_json(GStrv paths)
{
    json_t *list = json_array();
    for (; paths && *paths; paths++) {
        g_autofree char *escaped = g_strescape(*paths, NULL);
        json_array_append_new(list, json_string(escaped));
    }
    return list;
}

static GStrv paths_from_json(const json_t *json, const char *key)
{
    const json_t *list = json_object_get(json, key);
    GStrv paths = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        paths[i] = g_strcompress(json_string_value(json_array_get(list, i)));
    return paths;
}

json_t *sandbox_to_json(const Sandbox *sandbox)
{
    if (!sandbox)
        return NULL;
    return json_pack("{so so so sb}", "hidden", paths_to_json(sandbox->hidden), "readable",
                     paths_to_json(sandbox->readable), "writable", paths_to_json(sandbox->writable),
                     "opens_sockets", sandbox->opens_sockets);
}

Sandbox sandbox_from_json(const json_t *json)
{
    return (Sandbox){paths_from_json(json, "hidden"), paths_from_json(json, "readable"),
                     paths_from_json(json, "writable"),
                     json_is_true(json_object_get(json, "opens_sockets"))};
}

const char *sandbox_problem(void)
{
    int version = landlock_version();
    if (version >= LANDLOCK_RENAMES)
        return NULL;
    if (version > 0)
        return "this kernel's Landlock lets no file move between folders; it takes Linux 5.19";
    if (errno == EOPNOTSUPP)
        return "Landlock is turned off; add landlock to the kernel's boot parameter lsm=";
    return "the kernel has no Landlock, or a container or service forbids its system calls";
}

static bool open_rules(RuleSet *rules, Rights rights, const Sandbox *sandbox,
                       const char *const *own, GError **error)
{
    if (!rule_set_open(rules, rights, sandbox->hidden, error))
        return false;
    g_ptr_array_add(rules->exceptions, g_strdup("/dev"));
    glob_t common = {0};
    glob(COMMON_PATHS, GLOB_BRACE, NULL, &common);
    rule_set_allow(rules, (const char *const *)common.gl_pathv, rights);
    globfree(&common);
    rule_set_allow(rules, (const char *const *)sandbox->writable, rights);
    rule_set_allow(rules, own, rights);
    rule_set_allow(rules, (const char *[]){private_tmp_folder(), NULL}, rights & ~RIGHT_CONNECT);
    return true;
}

/* Root could otherwise load a module, or read any process's environment. */
static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    guint32 kept = held[0].effective & (1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE |
                                        1U << CAP_FOWNER | 1U << CAP_SETGID | 1U << CAP_SETUID);
    struct __user_cap_data_struct fewer[_LINUX_CAPABILITY_U32S_3] = {{kept, kept, 0}};
    return syscall(SYS_capset, &header, fewer) == 0;
}

static bool names_a_socket(GStrv paths)
{
    struct stat status;
    for (; paths && *paths; paths++)
        if (stat(*paths, &status) == 0 && S_ISSOCK(status.st_mode))
            return true;
    return false;
}

/* Opening a file for writing is Landlock's to judge. These are the other ways to empty one. */
static int deny_truncation(scmp_filter_ctx filter)
{
    int code = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(truncate), 0) |
               seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), 0);
    for (int mode = O_RDONLY; mode <= O_ACCMODE; mode += O_ACCMODE) {
        scmp_datum_t mask = O_ACCMODE | O_TRUNC;
        code |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(open), 1,
                                 SCMP_A1(SCMP_CMP_MASKED_EQ, mask, mode | O_TRUNC)) |
                seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(openat), 1,
                                 SCMP_A2(SCMP_CMP_MASKED_EQ, mask, mode | O_TRUNC));
    }
    return code;
}

/* What an older Landlock cannot deny by path is denied everywhere. Through a socket, Docker,
 * systemd or Slurm would run anything outside the sandbox. */
static bool make_up_for_old_landlock(const Sandbox *sandbox)
{
    int version = landlock_version();
    if (version >= LANDLOCK_SOCKETS)
        return true;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    /* Its guard against speculation would slow the compiler down. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    /* Its 32-bit programs would otherwise be killed. */
    seccomp_arch_add(filter,
                     seccomp_arch_native() == SCMP_ARCH_AARCH64 ? SCMP_ARCH_ARM : SCMP_ARCH_X86);
    int code = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0);
    if (!sandbox->opens_sockets && !names_a_socket(sandbox->writable))
        code |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1,
                                 SCMP_A0(SCMP_CMP_MASKED_EQ, G_MAXUINT32, AF_UNIX));
    if (version < LANDLOCK_TRUNCATION)
        code |= deny_truncation(filter);
    bool is_loaded = code == 0 && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return is_loaded;
}

void sandbox_make_folders(const Sandbox *sandbox)
{
    for (char **path = sandbox->writable; path && *path; path++)
        g_mkdir_with_parents(*path, 0777);
}

bool sandbox_enter(const Sandbox *sandbox, const char *const *own, GError **error)
{
    if (sandbox_problem())
        return probes_fail(error, "no sandbox works on %s: %s. `sandbox: off` does without one",
                           g_get_host_name(), sandbox_problem());
    sandbox_make_folders(sandbox);
    g_auto(RuleSet) rules = {0};
    if (!open_rules(&rules, RIGHT_READ | RIGHT_WRITE | RIGHT_CONNECT, sandbox, own, error))
        return false;
    rule_set_allow(&rules, (const char *[]){"/", NULL}, RIGHT_READ);
    rule_set_allow(&rules, (const char *const *)sandbox->readable, RIGHT_READ);
    return (landlock_enforce(rules.descriptor) && drop_capabilities() &&
            make_up_for_old_landlock(sandbox)) ||
           probes_fail(error, "cannot enter the sandbox: %s", g_strerror(errno));
}

bool sandbox_narrow_for_children(const Sandbox *sandbox, const char *const *own, GError **error)
{
    g_auto(RuleSet) rules = {0};
    if (!open_rules(&rules, RIGHT_WRITE | RIGHT_CONNECT, sandbox, own, error))
        return false;
    rules_of_children = rules.descriptor;
    rules.descriptor = -1;
    return true;
}

bool sandbox_enter_as_child(void)
{
    return private_tmp_enter() && (rules_of_children < 0 || landlock_enforce(rules_of_children));
}

static bool says(const char *message, const char *pattern)
{
    return g_regex_match_simple(pattern, message, G_REGEX_RAW, 0);
}

char *sandbox_explain(const char *message)
{
    if (!message ||
        !says(message,
              "(?i)permission denied|EACCES|AccessDenied|not writable|read-only file system|"
              "(cannot|can't|could not|couldn't|unable to) (write|create)[^:]*$"))
        return g_strdup(message);
    const char *paths = strstr(message, SANDBOX_DENIALS)
                            ? ""
                            : "\nThe sandbox may have denied this. `build.writable` opens a path "
                              "for writing, and `build.readable` a hidden one for reading.";
    bool is_of_socket = says(message, "(?i)socket") && landlock_version() < LANDLOCK_SOCKETS;
    return g_strconcat(message, paths,
                       is_of_socket
                           ? "\nOn this kernel it allows no named socket, unless the config "
                             "says `build.sockets: true`."
                           : "",
                       NULL);
}
