/* Runs inside the compiler; see stubs.h. Python 3.9 and later let a library take over the entry
 * into each frame (PEP 523). The interpreter's lock guards all state here. In a program that has
 * no Python, the weak symbols are null and nothing happens. */
#include "probes/profile/python/stubs.h"

#include "probes/runtime/own_code.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WEAK __attribute__((weak, visibility("default")))
#define TEXT(macro) QUOTED(macro)
#define QUOTED(words) #words

typedef void *Evaluate(void *thread, void *frame, int throws);
typedef void *Stub(void *thread, void *frame, int throws, Evaluate *evaluate);

// NOLINTBEGIN(bugprone-reserved-identifier): Python's own names
WEAK extern const unsigned long Py_Version;
WEAK Evaluate _PyEval_EvalFrameDefault;
WEAK void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, Evaluate *evaluate);
// NOLINTEND(bugprone-reserved-identifier)
WEAK int PySys_AddAuditHook(int (*hook)(const char *event, void *arguments, void *data),
                            void *data);
WEAK void *PyInterpreterState_Get(void);
WEAK void *PyFrame_GetCode(void *frame);
WEAK void *PyUnstable_InterpreterFrame_GetCode(void *frame);
WEAK void *PyObject_GetAttrString(void *object, const char *name);
WEAK const char *PyUnicode_AsUTF8(void *text);
WEAK long PyLong_AsLong(void *number);
WEAK void Py_IncRef(void *object);
WEAK void Py_DecRef(void *object);
WEAK void PyErr_Clear(void);

// clang-format off
__asm__(".pushsection .text\n"
        ".balign " TEXT(PYTHON_STUB_BYTES) "\n"
        ".type " PYTHON_STUBS_SYMBOL ", @function\n"
        ".globl " PYTHON_STUBS_SYMBOL "\n"
        PYTHON_STUBS_SYMBOL ":\n"
        ".cfi_startproc\n"
        ".cfi_def_cfa_offset 16\n" /* as it is during the call, for whoever unwinds through it */
        ".rept " TEXT(PYTHON_STUBS) "\n"
        "push %rax; call *%rcx; pop %rcx; ret\n"
        ".balign " TEXT(PYTHON_STUB_BYTES) "\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".size " PYTHON_STUBS_SYMBOL ", . - " PYTHON_STUBS_SYMBOL "\n"
        ".popsection");
// clang-format on
extern char passwatch_python_stubs[];

enum {
    SLOTS = 2 * PYTHON_STUBS,
    CODE_IN_A_FRAME_OF_3_11 = 4, /* in pointers. That release alone has no function for it */
};

static struct {
    void *code;
    Stub *stub; /* NULL when none was left */
} slots[SLOTS];
static unsigned used_slots;
static char *names_path;

/* Borrowed from the frame. */
static void *code_of(void *frame)
{
    if (&Py_Version && !PyUnstable_InterpreterFrame_GetCode)
        return ((void **)frame)[CODE_IN_A_FRAME_OF_3_11];
    void *code = &Py_Version ? PyUnstable_InterpreterFrame_GetCode(frame) : PyFrame_GetCode(frame);
    Py_DecRef(code);
    return code;
}

static void copy_text(char *to, size_t size, void *code, const char *attribute)
{
    void *value = PyObject_GetAttrString(code, attribute);
    const char *text = value ? PyUnicode_AsUTF8(value) : NULL;
    if (text)
        memcpy(to, text, strnlen(text, size - 1));
    Py_DecRef(value);
}

/* All processes append to the one file, so a record's place in it is its stub's number. */
static Stub *new_stub(void *code)
{
    PythonFunction function = {0};
    copy_text(function.name, sizeof function.name, code, &Py_Version ? "co_qualname" : "co_name");
    copy_text(function.file, sizeof function.file, code, "co_filename");
    void *line = PyObject_GetAttrString(code, "co_firstlineno");
    function.line = line ? (int)PyLong_AsLong(line) : 0;
    Py_DecRef(line);
    PyErr_Clear();
    int file = open(names_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    size_t count = write(file, &function, sizeof function) == sizeof function
                       ? lseek(file, 0, SEEK_CUR) / sizeof function
                       : 0;
    close(file);
    return count > 0 && count <= PYTHON_STUBS
               ? (Stub *)(passwatch_python_stubs + (count - 1) * PYTHON_STUB_BYTES)
               : NULL;
}

static void *evaluate(void *thread, void *frame, int throws)
{
    void *code = code_of(frame);
    size_t slot = (uintptr_t)code / 16 % SLOTS;
    while (slots[slot].code && slots[slot].code != code)
        slot = (slot + 1) % SLOTS;
    if (!slots[slot].code && !throws && used_slots < PYTHON_STUBS) {
        used_slots++;
        Py_IncRef(code); /* so that no other gets its address */
        slots[slot].code = code;
        slots[slot].stub = new_stub(code);
    }
    return slots[slot].stub ? slots[slot].stub(thread, frame, throws, _PyEval_EvalFrameDefault)
                            : _PyEval_EvalFrameDefault(thread, frame, throws);
}

/* An audit hook is the one thing that may be set before the interpreter exists. */
static int take_over(const char *event, void *arguments, void *data)
{
    (void)arguments;
    (void)data;
    if (event[0] == 'e' && strcmp(event, "exec") == 0)
        _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate);
    return 0;
}

__attribute__((constructor)) static void start(void)
{
    names_path = getenv(PYTHON_NAMES_VARIABLE);
    if (names_path && PySys_AddAuditHook && _PyInterpreterState_SetEvalFrameFunc)
        PySys_AddAuditHook(take_over, NULL);
}
