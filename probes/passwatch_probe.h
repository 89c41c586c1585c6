/* Marks a compiler's passes for passwatch. Copy this header; there is nothing to link.
 *
 *     passwatch_pass_begin("cse");
 *     run_cse(function);
 *     passwatch_pass_end();
 *
 * With these two, a finding can tell the pass that makes more code from those that pay for it, and
 * name the function of the input that got dearer. Their arguments are only evaluated while a
 * finding is explained, and that work is not counted.
 *
 *     PASSWATCH_UNIT(function->name);
 *     PASSWATCH_SIZE("instructions", count_instructions(function));
 *
 * Pairs nest, and any thread may call them. Without passwatch they do nothing.
 * passwatch preloads the code behind them, so the compiler must be linked dynamically.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PASSWATCH_PROBE_H
#define PASSWATCH_PROBE_H

#include <dlfcn.h>
#include <string.h>

struct PasswatchCourse {
    void (*unit)(const char *name, size_t length);
    void (*size)(const char *measure, size_t count);
    void (*pause)(void); /* the count, until `resume` */
    void (*resume)(void);
};

#ifndef PASSWATCH_TYPES_ONLY

static const struct PasswatchCourse *passwatch_course; /* NULL unless a finding is explained */
static void (*passwatch_begin_hook)(const char *name, size_t length);
static void (*passwatch_end_hook)(void);

__attribute__((constructor(101))) static void passwatch_find_hooks(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    *(void **)&passwatch_begin_hook = dlsym(program, "passwatch_runtime_begin");
    *(void **)&passwatch_end_hook = dlsym(program, "passwatch_runtime_end");
    const struct PasswatchCourse *(*find_course)(void);
    *(void **)&find_course = dlsym(program, "passwatch_runtime_course");
    passwatch_course = find_course ? find_course() : NULL;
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

static inline void passwatch_tell_unit(const char *name)
{
    passwatch_course->unit(name ? name : "", name ? strlen(name) : 0);
}

#define PASSWATCH_UNCOUNTED(call)                                                                  \
    (passwatch_course ? (passwatch_course->pause(), call, passwatch_course->resume()) : (void)0)

/* From here to the end of the open pass, the work is on this function of the input. NULL is the
 * whole program. */
#define PASSWATCH_UNIT(name) PASSWATCH_UNCOUNTED(passwatch_tell_unit(name))

/* How large that unit is now, in one of up to four measures, which is named by a plural. Call it at
 * the end of a pass or just after it, since that pass answers for what has changed. */
#define PASSWATCH_SIZE(measure, count) PASSWATCH_UNCOUNTED(passwatch_course->size(measure, count))

#endif

#endif
