#include "probes/exact/kernel.h"

#include "probes/exact/switch.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

enum {
    UNLOCKED,
    LOCKED,
    AWAITED
};
static _Atomic int lock_state;

void lock(void)
{
    int expected = UNLOCKED;
    if (!atomic_compare_exchange_strong(&lock_state, &expected, LOCKED))
        while (atomic_exchange(&lock_state, AWAITED) != UNLOCKED)
            kernel(SYS_futex, &lock_state, FUTEX_WAIT_PRIVATE, AWAITED);
}

void unlock(void)
{
    if (atomic_exchange(&lock_state, UNLOCKED) == AWAITED)
        kernel(SYS_futex, &lock_state, FUTEX_WAKE_PRIVATE, 1);
}

char *put_text(char *end, const char *text)
{
    size_t length = strlen(text);
    memcpy(end, text, length + 1);
    return end + length;
}

char *put_number(char *end, uint64_t number)
{
    if (number >= 10)
        end = put_number(end, number / 10);
    return put_text(end, (char[]){(char)('0' + number % 10), 0});
}

bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text);
    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

void read_link(long folder, const char *link, char *path)
{
    long length = kernel(SYS_readlinkat, folder, link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = 0;
}

void path_of_descriptor(long descriptor, char *path)
{
    char link[64];
    put_number(put_text(link, "/proc/thread-self/fd/"), (uint32_t)descriptor);
    read_link(AT_FDCWD, link, path);
}

enum {
    VECTOR_PARTS = 0xe7,
    XSAVE_HEADER = 512,
    XSAVE_HEADER_BYTES = 64,
};

void vectors_save(Vectors *vectors)
{
    memset(vectors->bytes + XSAVE_HEADER, 0, XSAVE_HEADER_BYTES);
    __asm__ volatile("xsave64 %0" : "+m"(*vectors) : "a"(VECTOR_PARTS), "d"(0) : "memory");
    /* Marks the x87 and SSE parts as in use, so that a handler's change to them is restored. */
    vectors->bytes[XSAVE_HEADER] |= 3;
}

void vectors_restore(const Vectors *vectors)
{
    __asm__ volatile("xrstor64 %0" : : "m"(*vectors), "a"(VECTOR_PARTS), "d"(0) : "memory");
}

void vectors_reset(void)
{
    /* The header says that all is unused, and only the SSE control word is read. */
    static const Vectors INITIAL = {.bytes[24] = 0x80, .bytes[25] = 0x1f};
    vectors_restore(&INITIAL);
}

size_t careful_copy_text(char *to, const char *from, size_t room)
{
    enum {
        PIECE = 128 /* aligned, so that it lies within one page */
    };
    for (size_t size = 0; size < room;) {
        size_t end = size + PIECE - (uint64_t)(from + size) % PIECE;
        end = end < room ? end : room;
        if (!careful_copy(to + size, from + size, end - size))
            break;
        while (size < end)
            if (!to[size++])
                return size;
    }
    return 0;
}
