/* Code that moves or changes, and stacks that do. */
#include "scene.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef long (*Function)(void);

static uint8_t *new_page(int protection)
{
    return mmap(NULL, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void write_function(uint8_t *code, int value)
{
    code[0] = 0xb8; /* mov eax, value; ret */
    memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3;
}

static long rewrite(uint8_t *page, int value)
{
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
    write_function(page, value);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    return ((Function)page)();
}

static void protect(void)
{
    uint8_t *page = new_page(PROT_NONE);
    for (int i = 0; i < 3; i++)
        printf("%ld\n", rewrite(page, i));
}

static void reload(void)
{
    for (char **path = words + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        printf("%ld\n", ((Function)dlsym(library, "value"))());
        dlclose(library);
    }
}

static void overwrite(void)
{
    uint8_t *page = new_page(PROT_READ | PROT_WRITE | PROT_EXEC);
    long sum = 0;
    for (int i = 0; i < 3000; i++) {
        write_function(page, i / 2);
        sum += ((Function)page)();
    }
    /* inc byte [rip + 1], which is in the next instruction */
    memcpy(page, (uint8_t[]){0xfe, 0x05, 1, 0, 0, 0}, 6);
    write_function(page + 6, 0);
    for (int i = 0; i < 3; i++)
        printf("%ld %ld\n", sum, ((Function)page)());
}

static void two_views(void)
{
    int file = memfd_create("code", 0);
    ftruncate(file, 4096);
    uint8_t *written = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0);
    Function run = (Function)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    for (int i = 0; i < 3; i++) {
        write_function(written, i);
        printf("%ld\n", run());
    }
}

/* Has its data within it, so that it runs wherever it is copied. */
__asm__(".text; movable: push %rbp; mov $3, %esi; mov $4, %edi; mov $5, %ebp\n"
        "add 3f(%rip), %rsi; imul $7, 3f(%rip), %rdi; lea 2f(%rip), %r9; movq 3f(%rip), %xmm6\n"
        ".byte 0x49; add 3f(%rip), %eax; movq %xmm6, %rax; push 3f(%rip); pop %r8\n"
        "call 2f; call *%r9; lea 1f(%rip), %r9; jmp *%r9\n"
        "1: add %r8, %rax; add %rbp, %rax; pop %rbp; ret\n"
        "2: add %rsi, %rax; add %rdi, %rax; ret\n"
        "3: .quad 1000; movable_end:");
__asm__("movable_avx: mov $3, %esi; mov $4, %edi; andn 1f(%rip), %rsi, %rdi\n"
        "vmovq 1f(%rip), %xmm7; vpaddq 1f(%rip), %xmm7, %xmm6; vmovq %xmm6, %rax\n"
        "add %rsi, %rax; add %rdi, %rax; ret; 1: .quad 1023, 0; movable_avx_end:");
extern const char movable[], movable_end[], movable_avx[], movable_avx_end[];

static void run_far(const char *start, const char *end)
{
    uint8_t *page = new_page(PROT_READ | PROT_WRITE);
    memcpy(page, start, end - start);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    printf("%d %ld %ld\n", (uint64_t)page >> 32 > 0, ((Function)page)(), ((Function)page)());
}

static void far(void)
{
    run_far(movable, movable_end);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        run_far(movable_avx, movable_avx_end);
}

static atomic_int is_done;

static int by_value(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void *sort_and_print(void *unused)
{
    long wrong = 0;
    while (!is_done) {
        int values[50];
        char text[32];
        for (int i = 0; i < 50; i++)
            values[i] = i * 7 % 50;
        qsort(values, 50, sizeof *values, by_value);
        snprintf(text, sizeof text, "%d %.2f", values[17], values[49] / 4.0);
        wrong += strcmp(text, "17 12.25") != 0;
    }
    return wrong ? &is_done : unused;
}

/* Threads translate the same code at once, while each change takes it away from under them. */
static void race(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, sort_and_print, NULL);
    uint8_t *page = new_page(PROT_NONE);
    long sum = 0;
    for (int i = 0; i < 100; i++) {
        sum += rewrite(page, i);
        spin(200000);
    }
    is_done = 1;
    for (int i = 0; i < 3; i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        printf("%ld %p\n", sum, wrong);
    }
}

static ucontext_t contexts[2];

static NOINLINE int yield_from(int depth)
{
    if (depth == 0)
        return swapcontext(&contexts[1], &contexts[0]);
    return printf("%d", yield_from(depth - 1) + depth);
}

static void coroutine(void)
{
    for (int depth = 0; depth < 4; depth++)
        yield_from(depth);
}

static void coroutines(void)
{
    static char stack[1 << 16];
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], coroutine, 0);
    for (int i = 0; i < 5; i++)
        printf("(%d)", swapcontext(&contexts[0], &contexts[1]) + i);
}

static jmp_buf top;

static NOINLINE void sink(int depth)
{
    if (depth == 0)
        longjmp(top, 1);
    if (depth > 0)
        sink(depth - 1);
    puts("returned");
}

static void skip_frames(void)
{
    for (volatile int depth = 0; depth < 4; depth++)
        if (setjmp(top))
            printf("%d\n", depth);
        else
            sink(depth);
}

int main(int argc, char **argv)
{
    return argc < 2 ? 1
                    : play(argv, (Scene[]){SCENE(protect),
                                           SCENE(reload),
                                           SCENE(overwrite),
                                           SCENE(two_views),
                                           SCENE(far),
                                           SCENE(race),
                                           SCENE(coroutines),
                                           SCENE(skip_frames),
                                           {0}});
}
