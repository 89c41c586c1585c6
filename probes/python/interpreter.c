#include "probes/python/interpreter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAIN "__main__"

enum {
    OLDEST = 9,
    REFERENCE_TAGS = 3,
};

/* Where a frame has them, in bytes. */
typedef struct {
    int code;
    int globals;
    int locals;
    int position; /* a pointer, but a number before 3.11 */
} Layout;

static const Layout LAYOUTS[] = {{32, 48, 360, 104}, {32, 48, 352, 96}, {32, 8, 72, 56},
                                 {0, 24, 72, 56},    {0, 24, 72, 56},   {0, 24, 80, 56}};

static int release; /* 11 for 3.11 */
static Layout layout;
static PythonName main_name;

bool python_is_known(void)
{
    const char *version = Py_GetVersion();
    release = strncmp(version, "3.", 2) == 0 ? (int)strtol(version + 2, NULL, 10) : 0;
    if ((size_t)(release - OLDEST) >= sizeof LAYOUTS / sizeof *LAYOUTS || _Py_DecRefShared)
        return false;
    layout = LAYOUTS[release - OLDEST];
    return true;
}

static Object *object_at(const Frame *frame, size_t offset)
{
    return (Object *)(*(const uintptr_t *)((const char *)frame + offset) & ~REFERENCE_TAGS);
}

Object *python_code_of(const Frame *frame)
{
    return object_at(frame, layout.code);
}

Object *python_globals_of(const Frame *frame)
{
    return object_at(frame, layout.globals);
}

int python_offset_of(const Frame *frame)
{
    const void *position = (const char *)frame + layout.position;
    if (release < 11)
        return *(const int *)position * (release == 10 ? 2 : 1);
    /* The instructions follow the fixed part of their code object. */
    return (int)(*(const char *const *)position - (const char *)python_code_of(frame) -
                 PyCode_Type.basic_size);
}

Object *python_member(Object *object, const char *name)
{
    Object *member = object ? PyObject_GetAttrString(object, name) : NULL;
    if (!member)
        PyErr_Clear();
    if (member && member->references > 1) /* else it was made for us, and is left to leak */
        Py_DecRef(member);
    return member;
}

long python_number(Object *object, const char *name)
{
    Object *number = PyObject_GetAttrString(object, name);
    long value = number ? PyLong_AsLong(number) : 0;
    Py_DecRef(number);
    return value;
}

static const char *text_of(Object *object)
{
    const char *text = object ? PyUnicode_AsUTF8(object) : NULL;
    if (!text)
        PyErr_Clear();
    return text ? text : "";
}

const char *python_text(Object *object, const char *name)
{
    return text_of(python_member(object, name));
}

/* A parameter that an inner function uses moves into a cell. */
Object *python_argument_of(const Frame *frame, int index)
{
    Object *code = python_code_of(frame);
    if (index >= python_number(code, "co_argcount") + python_number(code, "co_kwonlyargcount"))
        return NULL;
    Object *value = object_at(frame, layout.locals + index * sizeof value);
    if (!value && release < 11) {
        ssize_t cell = PySequence_Index(python_member(code, "co_cellvars"),
                                        PyTuple_GetItem(python_member(code, "co_varnames"), index));
        size_t place = python_number(code, "co_nlocals") + cell;
        value = cell < 0 ? NULL : object_at(frame, layout.locals + place * sizeof value);
    }
    if (value && value->type == &PyCell_Type)
        Py_DecRef(value = PyCell_Get(value));
    return value;
}

void python_name_module(PythonName name, const Frame *frame)
{
    Object *globals = python_globals_of(frame);
    const char *own = text_of(PyDict_GetItemString(globals, "__name__"));
    if (strcmp(own, MAIN) == 0 && !*main_name) {
        const char *imported = python_text(PyDict_GetItemString(globals, "__spec__"), "name");
        const char *file = basename(text_of(PyDict_GetItemString(globals, "__file__")));
        snprintf(main_name, sizeof main_name, "%.*s",
                 (int)(*imported ? strlen(imported) : strcspn(file, ".")),
                 *imported ? imported : file);
    }
    snprintf(name, LONGEST_PYTHON_NAME, "%s",
             strcmp(own, MAIN) == 0 && *main_name ? main_name : own);
}

void python_name_class(PythonName name, Object *class)
{
    const char *module = python_text(class, "__module__");
    if (snprintf(name, LONGEST_PYTHON_NAME, "%s.%s",
                 strcmp(module, MAIN) == 0 && *main_name ? main_name : module,
                 python_text(class, "__qualname__")) > 0)
        python_drop_locals(name);
}

Object *python_class_of(Object *object)
{
    return PyType_IsSubtype(object->type, &PyType_Type) ? object : object->type;
}

const char *python_name_of_code(Object *code)
{
    return python_text(code, release < 11 ? "co_name" : "co_qualname");
}

void python_drop_locals(char *name)
{
    for (char *at; (at = strstr(name, "<locals>."));) {
        const char *rest = at + strlen("<locals>.");
        memmove(at, rest, strlen(rest) + 1);
    }
}
