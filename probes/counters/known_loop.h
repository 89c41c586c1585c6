/* A loop whose number of instructions is known, whatever compiles it. */
#pragma once

enum {
    KNOWN_LOOP_INSTRUCTIONS = 4000000 /* starting and stopping the counters is a thousandth of it */
};

static inline void run_known_loop(void)
{
    long rounds = KNOWN_LOOP_INSTRUCTIONS / 2;
#if defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__riscv)
    __asm__ volatile("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(rounds));
#else
    (void)rounds; /* no counter can be proven here, so none is believed */
#endif
}
