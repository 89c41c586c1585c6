/* What the translator has in place of a C library.
 *
 * While the program runs, the vector registers and thread-local storage are the program's, and the
 * C library would change both. So the translator is built to use neither, and calls the kernel
 * itself. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

/* Gives the result, or an errno's negative. */
#define kernel(...) KERNEL_WITH_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_WITH_SIX(number, a, b, c, d, e, f, ...)                                             \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

static inline bool is_error(long result)
{
    return result < 0 && result > -4096;
}

/* Reads or writes, by the call's number. False unless all of it was. */
static inline bool transfer(long number, long file, const void *bytes, size_t size)
{
    return kernel(number, file, bytes, size) == (long)size;
}

/* One lock guards all that threads share. None holds it while it runs the program. */
void lock(void);
void unlock(void);

/* Each gives the new end of the text. */
char *put_text(char *end, const char *text);
char *put_number(char *end, uint64_t number);
bool ends_with(const char *text, const char *ending);
/* Fills PATH_MAX bytes with where a link leads, or "". */
void read_link(long folder, const char *link, char *path);
void path_of_descriptor(long descriptor, char *path);

/* The x87, SSE, AVX and AVX-512 registers, as XSAVE lays them out. */
typedef struct {
    _Alignas(64) uint8_t bytes[2688];
} Vectors;

void vectors_save(Vectors *vectors);
void vectors_restore(const Vectors *vectors);
/* To the state in which a program or a signal handler starts. */
void vectors_reset(void);

/* Copies a text that the program gave. Gives its size with the zero byte, or 0 if it faults or
 * does not fit. */
size_t careful_copy_text(char *to, const char *from, size_t room);
