/* What is known of each code object, by its address. */
#include "probes/python/frames.h"

#include "probes/runtime/runtime.h"

#include <sys/mman.h>

enum {
    FIRST_PLACES = 1 << 12
};

static Function *functions;
static size_t places;
static size_t used_places;

Function *functions_find(const Object *code)
{
    size_t place = (uintptr_t)code * GOLDEN_RATIO >> 32;
    while (functions[place & (places - 1)].code && functions[place & (places - 1)].code != code)
        place++;
    return &functions[place & (places - 1)];
}

bool functions_grow(void)
{
    Function *old = functions;
    size_t old_places = places;
    size_t wanted = places ? 2 * places : FIRST_PLACES;
    void *room = mmap(NULL, wanted * sizeof *old, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    functions = room;
    places = wanted;
    for (size_t i = 0; i < old_places; i++)
        if (old[i].code)
            *functions_find(old[i].code) = old[i];
    if (old)
        munmap(old, old_places * sizeof *old);
    return true;
}

Function *functions_add(Object *code)
{
    if (2 * used_places >= places && !functions_grow())
        return NULL;
    Function *function = functions_find(code);
    if (!function->code) {
        Py_IncRef(function->code = code);
        used_places++;
    }
    return function;
}

Object *functions_run(Function function, void *thread, Frame *frame, int throws)
{
    return function.stub ? stubs_run(function, thread, frame, throws)
                         : _PyEval_EvalFrameDefault(thread, frame, throws);
}
