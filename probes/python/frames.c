#include "probes/python/frames.h"

#include "probes/hooks/inside/inside.h"
#include "probes/runtime/reader.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_PLACES = 1 << 12
};

static Function *functions;
static size_t places;
static size_t used_places;
static bool has_passes;
static bool is_profiled;
static _Thread_local bool is_inside;

static Function *place_of(const Object *code)
{
    size_t place = (uintptr_t)code * GOLDEN_RATIO >> 32;
    while (functions[place & (places - 1)].code && functions[place & (places - 1)].code != code)
        place++;
    return &functions[place & (places - 1)];
}

static bool grow(void)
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
            *place_of(old[i].code) = old[i];
    if (old)
        munmap(old, old_places * sizeof *old);
    return true;
}

Function *frames_function(Object *code)
{
    if (2 * used_places >= places && !grow())
        return NULL;
    Function *function = place_of(code);
    if (!function->code) {
        Py_IncRef(function->code = code);
        used_places++;
    }
    return function;
}

/* Our own calls of Python are not counted, and leave a pending exception as it was. */
static void aside(void (*work)(const Frame *frame), const Frame *frame)
{
    is_inside = true;
    reader_pause();
    Object *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    work(frame);
    PyErr_Restore(type, value, traceback);
    reader_resume();
    is_inside = false;
}

static void learn(const Frame *frame)
{
    Object *code = python_code_of(frame);
    if (has_passes && !place_of(code)->code)
        passes_learn(frame);
    Function *function = frames_function(code);
    if (!function)
        return;
    function->has_run = true;
    if (is_profiled)
        stubs_assign(function, frame);
}

Object *frames_run(Function function, void *thread, Frame *frame, int throws)
{
    return function.stub ? stubs_run(function, thread, frame, throws)
                         : _PyEval_EvalFrameDefault(thread, frame, throws);
}

static Object *evaluate(void *thread, Frame *frame, int throws)
{
    const Function *function = place_of(python_code_of(frame));
    if (!function->has_run && !is_inside && (is_profiled || !function->code)) {
        aside(learn, frame);
        function = place_of(python_code_of(frame));
    }
    return function->sites.count ? passes_run(*function, thread, frame, throws)
                                 : frames_run(*function, thread, frame, throws);
}

/* Another library may take over later, as PyTorch does, and then calls us. */
static void take_over(const Frame *none)
{
    (void)none;
    void *interpreter = PyInterpreterState_Get();
    if (_PyInterpreterState_GetEvalFrameFunc(interpreter) == _PyEval_EvalFrameDefault)
        _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
    if (has_passes)
        passes_follow_collector();
}

static bool starts_with(const char *text, const char *start)
{
    while (*start && *text == *start)
        text++, start++;
    return !*start;
}

/* An audit hook is the one thing that may be set before the interpreter exists. */
static int audit(const char *event, Object *arguments, void *data)
{
    (void)arguments;
    (void)data;
    bool starts_program = starts_with(event, "cpython.run_");
    if (!is_inside && (starts_program || starts_with(event, "exec")))
        aside(take_over, NULL);
    if (has_passes && starts_program)
        passes_end_start_up();
    return 0;
}

__attribute__((constructor(AFTER_HOOKS_START))) static void start(void)
{
    if (!PySys_AddAuditHook)
        return;
    reader_pause();
    has_passes = passes_are_wanted();
    is_profiled = stubs_start && stubs_start();
    bool is_followed = (has_passes || is_profiled) && python_is_known() && grow();
    if (is_followed)
        PySys_AddAuditHook(audit, NULL);
    else if (has_passes)
        exchange->has_unknown_python = true;
    reader_resume();
    if (is_followed && has_passes)
        passes_begin_start_up();
}
