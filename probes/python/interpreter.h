/* What our code inside a compiler uses of CPython 3.9 to 3.14, without its headers.
 *
 * The symbols are weak, and null in a program that has no Python. The interpreter's lock guards all
 * state in this folder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define WEAK __attribute__((weak, visibility("default")))

typedef struct Object Object;
typedef struct Frame Frame;
typedef Object *Evaluate(void *thread, Frame *frame, int throws);

typedef struct {
    const char *name;
    Object *(*call)(Object *self, Object *arguments);
    int flags;
    const char *help;
} Method;

// NOLINTBEGIN(bugprone-reserved-identifier): Python's own names
WEAK extern Object _Py_NoneStruct;
WEAK Evaluate _PyEval_EvalFrameDefault;
WEAK Evaluate *_PyInterpreterState_GetEvalFrameFunc(void *interpreter);
WEAK void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, Evaluate *evaluate);
WEAK void _Py_DecRefShared(Object *object); /* only without the lock */
// NOLINTEND(bugprone-reserved-identifier)
WEAK extern Object PyBaseObject_Type, PyCell_Type, PyType_Type;
WEAK extern struct Type PyCode_Type;
WEAK const char *Py_GetVersion(void);
WEAK void Py_IncRef(Object *object);
WEAK void Py_DecRef(Object *object);
WEAK Object *PyCell_Get(Object *cell);
WEAK Object *PyCFunction_NewEx(Method *method, Object *self, Object *module);
WEAK int PyCode_Addr2Line(Object *code, int offset);
WEAK Object *PyDict_GetItemString(Object *dictionary, const char *key);
WEAK void PyErr_Clear(void);
WEAK void PyErr_Fetch(Object **type, Object **value, Object **traceback);
WEAK void PyErr_Restore(Object *type, Object *value, Object *traceback);
WEAK Object *PyImport_ImportModule(const char *name);
WEAK void *PyInterpreterState_Get(void);
WEAK Object *PyList_GetItem(Object *list, ssize_t index);
WEAK ssize_t PyList_Size(Object *list);
WEAK long PyLong_AsLong(Object *number);
WEAK int PyMapping_HasKeyString(Object *mapping, const char *key);
WEAK Object *PyObject_CallMethod(Object *object, const char *name, const char *format, ...);
WEAK Object *PyObject_GetAttrString(Object *object, const char *name);
WEAK void *PyObject_Malloc(size_t size);
WEAK Object *PyObject_Str(Object *object);
WEAK ssize_t PySequence_Index(Object *sequence, Object *item);
WEAK int PySys_AddAuditHook(int (*hook)(const char *event, Object *arguments, void *data),
                            void *data);
WEAK Object *PyTuple_GetItem(Object *tuple, ssize_t index);
WEAK ssize_t PyTuple_Size(Object *tuple);
WEAK unsigned long PyType_GetFlags(Object *type);
WEAK void PyType_Modified(Object *type);
WEAK int PyType_IsSubtype(Object *type, Object *base);
WEAK const char *PyUnicode_AsUTF8(Object *text);

struct Object {
    ssize_t references;
    Object *type;
};

struct Type {
    Object object;
    ssize_t size;
    const char *name;
    ssize_t basic_size;
};

enum {
    LONGEST_PYTHON_NAME = 512
};
typedef char PythonName[LONGEST_PYTHON_NAME];

/* False for a Python whose frames we cannot read. Comes before the rest. */
bool python_is_known(void);

/* These three call nothing, so they cost the compiler nothing. Objects are borrowed. */
Object *python_code_of(const Frame *frame);
Object *python_globals_of(const Frame *frame);
/* The offset in bytes of the instruction that the frame is at. */
int python_offset_of(const Frame *frame);

/* The rest may leave an error set. */

/* The value of the function's parameter `index`, or NULL. Borrowed. */
Object *python_argument_of(const Frame *frame, int index);
/* An attribute that `object` keeps alive, or NULL. */
Object *python_member(Object *object, const char *name);
long python_number(Object *object, const char *name);
/* A text that `object` keeps alive, or "". */
const char *python_text(Object *object, const char *name);
/* As in mycc.passes. The main script is named after its file. */
void python_name_module(PythonName name, const Frame *frame);
/* As in mycc.passes.Fold. */
void python_name_class(PythonName name, Object *class);
/* The class of an object, or a class itself. */
Object *python_class_of(Object *object);
/* As in Fold.run from Python 3.11 on, and run before it. */
const char *python_name_of_code(Object *code);
/* Drops each `<locals>.` from a name. */
void python_drop_locals(char *name);
