/* What a reader does unless it defines these itself. Only the translator takes profiles. */
#include "probes/runtime/reader.h"

__attribute__((weak)) void reader_calibrate(void (*empty_stretch)(void))
{
    (void)empty_stretch;
}

__attribute__((weak)) void reader_close(void)
{
}

__attribute__((weak)) void reader_pause(void)
{
}

__attribute__((weak)) void reader_resume(void)
{
}

__attribute__((weak)) void reader_disown(const void *code, size_t size)
{
    (void)code;
    (void)size;
}

__attribute__((weak)) void reader_name_pass(const char *name, size_t length)
{
    (void)name;
    (void)length;
}

__attribute__((weak)) bool reader_charge_rest(unsigned row, uint64_t charged)
{
    (void)row;
    (void)charged;
    return false;
}

__attribute__((weak)) bool reader_watch(const void *code, size_t size, ReaderVisitor *visitor)
{
    (void)code;
    (void)size;
    (void)visitor;
    return false;
}
