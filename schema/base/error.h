/* Failures, sorted by who has to act. Errors of any other domain count as infrastructure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PASSWATCH_ERROR g_quark_from_static_string("passwatch")

typedef enum {
    ERROR_INPUT,          /* the user has to change a file or an argument */
    ERROR_INFRASTRUCTURE, /* the machine, the network or a counter failed */
    ERROR_INTERRUPTED,    /* the job stepped aside, and goes on later */
} ErrorCode;

typedef enum {
    EXIT_CLEAN = 0,
    EXIT_REGRESSION = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_INFRASTRUCTURE = 3,
} ExitStatus;

/* Sets `error` and yields false, for `return fail(...)`. */
#define fail(error, code, ...) (g_set_error(error, PASSWATCH_ERROR, code, __VA_ARGS__), false)

static inline bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, PASSWATCH_ERROR, (int)code);
}
