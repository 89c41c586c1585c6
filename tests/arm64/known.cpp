// known SCENE MODEL: passes of known lengths, which the probe marks or `functions` can name.
#include "passwatch_probe.h"

#include <csetjmp>
#include <cstdio>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define PASS extern "C" __attribute__((noipa))

static inline void burn(long instructions)
{
    long rounds = instructions / 2;
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
}

static void marked(const char *name, long instructions)
{
    passwatch_pass_begin(name);
    burn(instructions);
    passwatch_pass_end();
}

static std::jmp_buf way_out;
long twenty = 20;

PASS void pass_inner()
{
    burn(2000000);
}

PASS double pass_outer(double half, long, long, long, long, long, long, long, long, long on_stack)
{
    burn(4000000);
    pass_inner();
    return half + on_stack;
}

PASS void pass_tail()
{
    burn(3000000);
    pass_inner();
}

PASS void pass_throws()
{
    burn(5000000);
    throw 7;
}

PASS void pass_jumps()
{
    burn(6000000);
    std::longjmp(way_out, 1);
}

PASS void pass_short()
{
    burn(200);
}

// Functions that start with each kind of instruction that cannot simply be copied.
__asm__(".macro function name\n.globl \\name\n.type \\name, %function\n.size \\name, "
        "12\n\\name:\n.endm\n"
        ".text\n"
        "function pass_adrp; adrp x0, twenty; ldr x0, [x0, :lo12:twenty]; ret\n"
        "function pass_adr; adr x0, pass_adrp; ret; nop\n"
        "function pass_cbz; cbz x0, 1f; mov x0, 5; 1: ret\n"
        "function pass_tbz; tbz x0, 1, 1f; mov x0, 6; 1: ret\n"
        "function pass_b; b pass_adrp; nop; nop\n");
extern "C" long pass_adrp(), pass_adr(), pass_cbz(long), pass_tbz(long), pass_b();

// Loops that go back to the first instruction: a plain one, one with ways out and an address, and
// one too long to move.
__asm__(".macro loop name\n.globl \\name\n.type \\name, %function\n\\name:\n.endm\n"
        "loop pass_loop; subs x0, x0, 1; b.ne pass_loop; ret; .size pass_loop, . - pass_loop\n"
        "loop pass_exits; 0: cbz x0, 1f; adrp x17, twenty; ldr x17, [x17, :lo12:twenty]\n"
        "sub x0, x0, 1; b 0b; 1: mov x0, x17; ret; .size pass_exits, . - pass_exits\n"
        "loop pass_long; 0: .fill 100, 4, 0xd503201f; subs x0, x0, 1; b.ne 0b; ret\n"
        ".size pass_long, . - pass_long\n");
extern "C" long pass_loop(long), pass_exits(long), pass_long(long);

static bool call_hooked()
{
    bool is_right = pass_outer(0.5, 0, 0, 0, 0, 0, 0, 0, 0, 9) == 9.5;
    pass_tail();
    try {
        pass_throws();
    } catch (int seven) {
        is_right &= seven == 7;
    }
    burn(10000000);
    if (!setjmp(way_out))
        pass_jumps();
    burn(10000000);
    for (int i = 0; i < 1000; i++)
        pass_short();
    is_right &= pass_loop(1000000) == 0 && pass_exits(1000000) == 20 && pass_long(1000) == 0;
    return is_right && pass_adrp() == 20 && pass_adr() == (long)pass_adrp && pass_b() == 20 &&
           pass_cbz(0) == 0 && pass_cbz(1) == 5 && pass_tbz(1) == 1 && pass_tbz(2) == 6;
}

static void move_to(int core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

// A system monitor, which takes every counter whenever a line comes, until the next.
static void monitor()
{
    for (char line[8]; std::fgets(line, sizeof line, stdin);) {
        perf_event_attr event = {};
        event.type = PERF_TYPE_HARDWARE;
        event.size = sizeof event;
        event.config = PERF_COUNT_HW_INSTRUCTIONS;
        event.pinned = 1;
        for (int i = 0; i < 6 && *line == '+'; i++)
            syscall(SYS_perf_event_open, &event, -1L, 0L, -1L, 0L);
        if (*line == '-')
            close_range(3, ~0U, 0);
    }
}

static void tell_monitor(const char *line)
{
    int pipe = open("/dev/shm/monitor", O_WRONLY);
    (void)!write(pipe, line, 2);
    usleep(5000);
}

static void in_child(void (*work)())
{
    if (fork() == 0) {
        work();
        _exit(0);
    }
    wait(nullptr);
}

int main(int, char **words)
{
    std::string scene = words[1];
    if (scene == "hooked")
        return !call_hooked();
    if (scene == "monitor")
        monitor();
    marked("first", 20000000);
    // A scene such as rows_moves has its mishap only in the run for rows.
    if (scene.rfind("rows_", 0) == 0)
        scene = getenv("PASSWATCH_TALLY") ? scene.substr(5) : "plain";
    if (scene == "family") {
        std::thread([] { marked("thread", 3000000); }).join();
        in_child([] { marked("child", 5000000); });
    } else if (scene == "short") {
        for (int i = 0; i < 10000; i++)
            marked("short", 200);
    } else if (scene == "closes") {
        close_range(3, ~0U, 0);
        marked("second", 20000000);
    } else if (scene == "moves") {
        move_to(1 - sched_getcpu());
        marked("second", 20000000);
    } else if (scene == "strays") {
        passwatch_pass_begin("second");
        move_to(1 - sched_getcpu());
        burn(20000000);
        move_to(1 - sched_getcpu());
        passwatch_pass_end();
    } else if (scene == "displaced") {
        in_child([] {
            tell_monitor("+\n");
            burn(20000000);
            tell_monitor("-\n");
        });
    }
}
