#include "probes/python/frames.h"

#include "probes/hooks/inside/inside.h"
#include "probes/runtime/reader.h"

#include <string.h>

static bool has_passes;
static bool is_profiled;
static _Thread_local bool is_inside;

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
    if (has_passes && !functions_find(code)->code)
        passes_learn(frame);
    Function *function = functions_add(code);
    if (!function)
        return;
    function->has_run = true;
    if (is_profiled)
        stubs_assign(function, frame);
}

static Object *evaluate(void *thread, Frame *frame, int throws)
{
    const Function *function = functions_find(python_code_of(frame));
    if (!function->has_run && !is_inside && (is_profiled || !function->code)) {
        aside(learn, frame);
        function = functions_find(python_code_of(frame));
    }
    return function->sites.count ? passes_run(*function, thread, frame, throws)
                                 : functions_run(*function, thread, frame, throws);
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
    bool is_followed = (has_passes || is_profiled) && python_is_known() && functions_grow();
    if (is_followed)
        PySys_AddAuditHook(audit, NULL);
    else if (has_passes)
        exchange->has_unknown_python = true;
    reader_resume();
    if (is_followed && has_passes)
        passes_begin_start_up();
}
