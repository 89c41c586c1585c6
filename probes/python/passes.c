/* Python functions as passes. Their names go through the exchange as files do, so the same rules
 * match them. */
#include "probes/python/frames.h"

#include "probes/hooks/inside/inside.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    IS_FUNCTION = 1, /* among a code's flags; the body of a class or a module lacks it */
    TAKES_A_TUPLE = 1,
    UNNAMED_ROW = TALLY_ROWS + 1, /* for a pass that is named otherwise */
    BATCH = 256,
    KNOWN_CLASSES = 1021,
};

/* Functions whose sites are yet to be asked for. */
typedef struct {
    const char *file;
    size_t count;
    size_t bytes;
    Object *codes[BATCH];
    char names[BATCH * 2 * LONGEST_PYTHON_NAME];
} Batch;

typedef struct {
    const Site *site;
    Object *class;
    RowNumber row;
} KnownClass;

static RowNumber imports_row;
static RowNumber collector_row;
static const char start_up, collection; /* as the origins of open passes */

bool passes_are_wanted(void)
{
    return exchange && exchange->wants_python;
}

/* Names */

static void ask(Batch *batch)
{
    SiteRange answers[BATCH] = {0};
    hook_ask(batch->names, batch->bytes, batch->count, answers);
    for (size_t i = 0; i < batch->count; i++) {
        Function *function = functions_add(batch->codes[i]);
        if (function)
            function->sites = answers[i];
    }
    batch->count = batch->bytes = 0;
}

static void add_with_inner(Batch *batch, Object *code, const char *scope, const char *own)
{
    PythonName name;
    bool is_module = strcmp(own, "<module>") == 0;
    if (snprintf(name, sizeof name, is_module ? "%s" : "%s.%s", scope, own) < 0)
        return;
    python_drop_locals(name);
    if (strchr(own, '<') && !strstr(own, "<locals>")) {
        functions_add(code); /* a lambda or a comprehension is a part of its function */
    } else {
        bool is_class = !(python_number(code, "co_flags") & IS_FUNCTION);
        batch->bytes += 1 + sprintf(batch->names + batch->bytes, "%s%s" PYTHON_FILE_MARK "%.255s",
                                    name, is_class ? "." : "", batch->file);
        batch->codes[batch->count++] = code;
    }
    if (batch->count == BATCH)
        ask(batch);
    Object *constants = python_member(code, "co_consts");
    for (ssize_t i = 0; constants && i < PyTuple_Size(constants); i++) {
        Object *inner = PyTuple_GetItem(constants, i);
        if (inner->type == &PyCode_Type.object)
            add_with_inner(batch, inner, name, python_text(inner, "co_name"));
    }
}

void passes_learn(const Frame *frame)
{
    static Batch batch;
    Object *code = python_code_of(frame);
    PythonName module;
    python_name_module(module, frame);
    batch.file = basename(python_text(code, "co_filename"));
    add_with_inner(&batch, code, module, python_name_of_code(code));
    if (batch.count > 0)
        ask(&batch);
}

/* Rows */

static bool derives(Object *class, const char *base)
{
    Object *classes = python_member(class, "__mro__");
    for (ssize_t i = 0; classes && i < PyTuple_Size(classes); i++) {
        PythonName name;
        python_name_class(name, PyTuple_GetItem(classes, i));
        if (strcmp(name, base) == 0)
            return true;
    }
    return false;
}

/* The row for the object's class. NO_ROW unless that derives from the site's base. */
static RowNumber row_of_class(const Site *site, Object *object)
{
    static KnownClass known_classes[KNOWN_CLASSES];
    Object *class = python_class_of(object);
    KnownClass *known = &known_classes[((uintptr_t)class + (uintptr_t)site) % KNOWN_CLASSES];
    if (known->site == site && known->class == class)
        return known->row;
    Py_IncRef(class);
    PythonName name;
    python_name_class(name, class);
    *known = (KnownClass){site, class, NO_ROW};
    if (derives(class, exchange->texts + site->base))
        known->row = site->naming.source == NAMED_BY_CLASS ? runtime_row_named(name) : UNNAMED_ROW;
    return known->row;
}

/* `path` is attributes with dots between them. An empty one means the object itself. */
static RowNumber row_of_attribute(Object *object, const char *path)
{
    char *rest = strdupa(path);
    Py_IncRef(object);
    for (const char *name; object && (name = strsep(&rest, "."));) {
        Object *outer = object;
        if (*name) {
            object = PyObject_GetAttrString(outer, name);
            Py_DecRef(outer);
        }
    }
    Object *text = object && object != &_Py_NoneStruct ? PyObject_Str(object) : NULL;
    const char *name = text ? PyUnicode_AsUTF8(text) : NULL;
    RowNumber row = name && *name ? runtime_row_named(name) : NO_ROW;
    Py_DecRef(text);
    Py_DecRef(object);
    return row;
}

static RowNumber row_of(Site *site, const Frame *frame)
{
    if (site->base) {
        Object *self = python_argument_of(frame, 0);
        RowNumber row = self ? row_of_class(site, self) : NO_ROW;
        if (row == NO_ROW || site->naming.source == NAMED_BY_CLASS)
            return row;
    }
    Object *named = site->naming.source == NAMED_BY_ATTRIBUTE
                        ? python_argument_of(frame, site->naming.argument)
                        : NULL;
    RowNumber row = named ? row_of_attribute(named, exchange->texts + site->attribute) : NO_ROW;
    return row != NO_ROW ? row : hook_row_of_text(site);
}

/* Passes */

/* What runs while a module is imported is part of that. */
static bool is_importing(void)
{
    return runtime_top() && runtime_top()->row == imports_row;
}

static OpenPass *open_for(const void *origin, RowNumber row, Ending ending)
{
    OpenPass *pass = runtime_open(row, ending);
    if (pass)
        pass->origin = origin;
    return pass;
}

static void close_started(void)
{
    if (runtime_top() && runtime_top()->ending == ENDS_AT_PYTHON_UNTIL)
        runtime_close(runtime_top());
}

/* The pass that ends with this call, or NULL. */
static const OpenPass *reach(SiteRange range, const Frame *frame)
{
    for (Site *site = exchange->sites + range.first; range.count-- > 0; site++) {
        if (site->kind == SITE_UNTIL) {
            close_started();
            continue;
        }
        RowNumber row = row_of(site, frame);
        if (row == NO_ROW)
            continue;
        site->was_reached = true;
        if (exchange->rehearsals && row != imports_row)
            rehearsals_make();
        if (site->kind == SITE_FROM) {
            open_for(site, row, ENDS_AT_PYTHON_UNTIL);
            return NULL;
        }
        return runtime_top() && runtime_top()->row == row ? NULL
                                                          : open_for(frame, row, ENDS_IN_PYTHON);
    }
    return NULL;
}

/* Greenlets switch stacks, and so end passes out of turn. */
static void leave(const OpenPass *pass, RowNumber row, const Frame *frame, bool has_raised)
{
    if (!runtime_top() || pass > runtime_top() || pass->origin != frame) {
        runtime_doubt(row);
        return;
    }
    for (const OpenPass *inner = runtime_top(); inner > pass; inner--)
        if (inner->ending == ENDS_IN_PYTHON)
            runtime_doubt(inner->row);
    if (has_raised && row != imports_row)
        runtime_break_off(pass);
    else
        runtime_close(pass);
}

Object *passes_run(Function function, void *thread, Frame *frame, int throws)
{
    if (is_importing() || !runtime_enter())
        return functions_run(function, thread, frame, throws);
    Object *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const OpenPass *pass = reach(function.sites, frame);
    RowNumber row = pass ? pass->row : NO_ROW;
    PyErr_Restore(type, value, traceback);
    runtime_leave();
    Object *result = functions_run(function, thread, frame, throws);
    if (pass && runtime_enter()) {
        leave(pass, row, frame, !result);
        runtime_leave();
    }
    return result;
}

/* Start-up and the collector */

void passes_begin_start_up(void)
{
    if (!runtime_enter())
        return;
    imports_row = runtime_row_named(IMPORTS_ROW);
    collector_row = runtime_row_named(COLLECTOR_ROW);
    /* A program that embeds Python does not say when its start-up is over. */
    if (strncmp(program_invocation_short_name, "python", strlen("python")) == 0)
        open_for(&start_up, imports_row, ENDS_IN_PYTHON);
    runtime_leave();
}

static void close_if_of(const void *origin)
{
    if (!runtime_top() || runtime_top()->origin != origin || !runtime_enter())
        return;
    runtime_close(runtime_top());
    runtime_leave();
}

void passes_end_start_up(void)
{
    close_if_of(&start_up);
}

static Object *begin_freeing(Object *self, Object *arguments)
{
    (void)arguments;
    if (!is_importing() && runtime_enter()) {
        open_for(self ? &collection : NULL, collector_row, ENDS_IN_PYTHON);
        runtime_leave();
    }
    Py_IncRef(&_Py_NoneStruct);
    return &_Py_NoneStruct;
}

/* Is called before and after each collection. */
static Object *note_collection(Object *self, Object *arguments)
{
    if (!runtime_top() || runtime_top()->origin != &collection)
        return begin_freeing(self, arguments);
    close_if_of(&collection);
    Py_IncRef(&_Py_NoneStruct);
    return &_Py_NoneStruct;
}

static bool hand_to(Object *taker, const char *verb, Method *method, Object *self)
{
    Object *function = taker ? PyCFunction_NewEx(method, self, NULL) : NULL;
    return function && PyObject_CallMethod(taker, verb, "O", function);
}

/* The first function that is registered for the exit runs last, just before all is freed. */
void passes_follow_collector(void)
{
    static Method around = {"passwatch", note_collection, TAKES_A_TUPLE, NULL};
    static Method at_exit = {"passwatch", begin_freeing, TAKES_A_TUPLE, NULL};
    static bool is_done;
    Object *collector = is_done ? NULL : PyImport_ImportModule("gc");
    if (collector && hand_to(python_member(collector, "callbacks"), "append", &around, collector)) {
        hand_to(PyImport_ImportModule("atexit"), "register", &at_exit, NULL);
        is_done = true;
    }
}
