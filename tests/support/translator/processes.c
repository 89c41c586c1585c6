#include "scene.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Each share is 20 million instructions. */
static void share(void)
{
    spin(10000000);
}

static void *share_in_thread(void *unused)
{
    share();
    return unused;
}

static void await(pid_t child)
{
    int status;
    waitpid(child, &status, 0);
    printf("status %x\n", status);
}

static void threads(void)
{
    for (int round = 0; round < 2; round++) {
        pthread_t started[3];
        for (int i = 0; i < 3; i++)
            pthread_create(&started[i], NULL, share_in_thread, NULL);
        for (int i = 0; i < 3; i++)
            pthread_join(started[i], NULL);
    }
}

static void children(void)
{
    char *command[] = {"renamed", "share", NULL};
    share();
    pid_t child = fork();
    if (child == 0)
        exit((share(), 3));
    await(child);
    child = vfork(); // NOLINT(*.vfork, bugprone-unsafe-functions)
    if (child == 0)
        _exit(execv("/proc/self/exe", command));
    await(child);
    posix_spawn(&child, words[0], NULL, NULL, command, environ);
    await(child);
    child = fork();
    if (child == 0)
        raise((share(), SIGKILL));
    await(child);
    fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), command, environ);
}

static void show(void)
{
    for (char **word = words; *word; word++)
        printf("[%s]", *word);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    puts((const char *)getauxval(AT_EXECFN));
}

static void try_file(const char *name, const char *text, mode_t mode)
{
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, mode);
    dprintf(file, text, words[0]);
    close(file);
    pid_t child;
    int cause = posix_spawn(&child, name, NULL, NULL, (char *[]){"zero", "one two", NULL},
                            (char *[]){"LD_BIND_NOW=1", "odd", "", NULL});
    if (cause)
        printf("%s: %s\n", name, strerror(cause));
    else
        await(child);
}

static void scripts(void)
{
    try_file("./plain", "#! %s \tshow \nrest", 0700);
    try_file("./nested", "#!./plain two words\n", 0700);
    try_file("./circle", "#!./circle", 0700);
    try_file("./lost", "#!/no/such/program\n", 0700);
    try_file("./empty", "#!\n", 0700);
    try_file("./text", "echo", 0700);
    try_file("./closed", "#!%s show", 0600);
}

static void identity(void)
{
    char text[4096] = "";
    struct stat linked;
    struct stat own;
    printf("%zd ", readlink("/proc/self/exe", text, sizeof text - 1));
    stat("/proc/self/exe", &linked);
    stat(words[0], &own);
    printf("%s %d\n", text, linked.st_ino == own.st_ino);
    for (const char **name = (const char *[]){"/proc/self/cmdline", "/proc/self/comm", NULL}; *name;
         name++)
        fwrite(text, 1, read(open(*name, O_RDONLY), text, sizeof text), stdout);
}

static void hidden(void)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    printf("%lu %u %u", getauxval(AT_SYSINFO_EHDR), ebx >> 9 & 1, edx >> 4 & 1);
    printf(" %d", syscall(SYS_rseq, NULL, 0, 0, 0) < 0 && errno == ENOSYS);
    printf(" %d\n", syscall(SYS_clone3, NULL, 0) < 0 && errno == ENOSYS);
}

static void processor(void)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    printf("%x %x\n", ebx & ~(1U << 9), ecx);
    __cpuid(1, eax, ebx, ecx, edx);
    printf("%x %x %x\n", eax, ecx, edx);
}

static void copy(void)
{
    static char bytes[2][1 << 20];
    char *to = bytes[0];
    const char *from = bytes[1];
    size_t size = strtoul(words[2], NULL, 10);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static void set_gs(void)
{
    static long cell = 5;
    long value;
    syscall(SYS_arch_prctl, ARCH_SET_GS, &cell);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    printf("%ld\n", value);
}

static void read_gs(void)
{
    __asm__ volatile("mov %%gs:(%0), %0" : : "r"(words));
}

static void shadow_stack(void)
{
    syscall(SYS_arch_prctl, 0x5001, 0);
}

static void old_call(void)
{
    __asm__ volatile("int $0x80" : : "a"(20));
}

/* Its parent does not mind how the child ends. */
static void gs_in_child(void)
{
    if (fork() == 0)
        set_gs();
    wait(NULL);
}

int main(int argc, char **argv)
{
    return argc < 2 ? 1
                    : play(argv, (Scene[]){SCENE(share),
                                           SCENE(threads),
                                           SCENE(children),
                                           SCENE(show),
                                           SCENE(scripts),
                                           SCENE(identity),
                                           SCENE(hidden),
                                           SCENE(processor),
                                           SCENE(copy),
                                           SCENE(set_gs),
                                           SCENE(read_gs),
                                           SCENE(shadow_stack),
                                           SCENE(old_call),
                                           SCENE(gs_in_child),
                                           {0}});
}
