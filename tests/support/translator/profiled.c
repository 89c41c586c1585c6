/* Calls of each kind that a profile has to place, inside and outside the pass "chosen". */
#include "probes/passwatch_probe.h"
#include "scene.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/wait.h>

static jmp_buf top;

NOINLINE void leaf(void)
{
    spin(50000);
}

NOINLINE void by_tail_call(void)
{
    leaf();
}

NOINLINE void recursive(int depth)
{
    if (depth > 0)
        recursive(depth - 1);
    spin(50000);
}

NOINLINE void abandoned(void)
{
    longjmp(top, 1);
}

NOINLINE void *pass(void *unused)
{
    passwatch_pass_begin("chosen");
    if (!setjmp(top))
        abandoned();
    by_tail_call();
    passwatch_pass_begin("nested");
    leaf();
    passwatch_pass_end();
    recursive(4);
    passwatch_pass_end();
    return unused;
}

int main(void)
{
    pthread_t thread;
    leaf();
    pass(NULL);
    pthread_create(&thread, NULL, pass, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        pass(NULL);
    wait(NULL);
    return 0;
}
