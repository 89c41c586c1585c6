/* Marks a compiler's passes for passwatch. Copy this header; there is nothing to link.
 *
 *     passwatch_pass_begin("cse");
 *     run_cse(function);
 *     passwatch_pass_end();
 *
 * Pairs nest, and any thread may call them. Without passwatch they do nothing.
 * passwatch preloads the code behind them, so the compiler must be linked dynamically.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PASSWATCH_PROBE_H
#define PASSWATCH_PROBE_H

#include <dlfcn.h>
#include <string.h>

static void (*passwatch_begin_hook)(const char *name, size_t length);
static void (*passwatch_end_hook)(void);

__attribute__((constructor(101))) static void passwatch_find_hooks(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    *(void **)&passwatch_begin_hook = dlsym(program, "passwatch_runtime_begin");
    *(void **)&passwatch_end_hook = dlsym(program, "passwatch_runtime_end");
    dlerror(); /* a failed look-up must not show up in the compiler's next dlerror() */
}

/* For a name that does not end in a zero byte. The name is copied. */
static inline void passwatch_pass_begin_n(const char *name, size_t length)
{
    if (passwatch_begin_hook)
        passwatch_begin_hook(name, length);
}

static inline void passwatch_pass_begin(const char *name)
{
    passwatch_pass_begin_n(name, strlen(name));
}

/* Ends the pass that this thread began last. */
static inline void passwatch_pass_end(void)
{
    if (passwatch_end_hook)
        passwatch_end_hook();
}

#endif
