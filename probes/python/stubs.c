/* Python's functions in a profile; see profile_format.h. */
#include "probes/python/frames.h"

#include "probes/python/profile_format.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/runtime.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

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
    SAMPLE_TRIES = 64
};

typedef struct {
    const Frame *frame;
    Stub *stub;
} Running;

static PythonProfile *profile;
static const char *build;
/* The innermost function of the build. */
static _Thread_local const Running *volatile running;

static void sample(uint64_t instructions)
{
    const Running *now = running;
    int offset = now ? python_offset_of(now->frame) : -1;
    if (offset < 0)
        return;
    uint64_t stub = ((char *)now->stub - passwatch_python_stubs) / PYTHON_STUB_BYTES;
    uint64_t place = (stub + 1) << 32 | offset;
    for (unsigned step = 0; step < SAMPLE_TRIES; step++) {
        PythonSample *kept =
            &profile->samples[((place * GOLDEN_RATIO >> 32) + step) % PYTHON_SAMPLES];
        uint64_t found = kept->place;
        if (!found && atomic_compare_exchange_strong(&kept->place, &found, place)) {
            reader_pause();
            kept->line = PyCode_Addr2Line(python_code_of(now->frame), offset);
            reader_resume();
        }
        if (kept->place == place) {
            kept->instructions += instructions;
            return;
        }
    }
}

bool stubs_start(void)
{
    build = getenv(PYTHON_BUILD_VARIABLE);
    profile = runtime_map(PYTHON_NAMES_VARIABLE, sizeof *profile);
    if (profile && build)
        reader_sample(sample);
    return profile;
}

#define COPY(field, text) memcpy(field, text, strnlen(text, sizeof(field) - 1))

static void name_base(PythonFunction *described, const Frame *frame)
{
    Object *self = python_argument_of(frame, 0);
    Object *classes = self ? python_member(python_class_of(self), "__mro__") : NULL;
    const char *method = python_text(python_code_of(frame), "co_name");
    for (ssize_t i = classes ? PyTuple_Size(classes) : 0; i-- > 0;) {
        Object *class = PyTuple_GetItem(classes, i);
        if (PyMapping_HasKeyString(python_member(class, "__dict__"), method)) {
            PythonName name;
            python_name_class(name, class);
            COPY(described->base, name);
            return;
        }
    }
}

void stubs_assign(Function *function, const Frame *frame)
{
    size_t number = ++profile->count; /* the first would pass for the start of a function */
    if (number >= PYTHON_STUBS)
        return;
    PythonFunction *described = &profile->functions[number];
    PythonName module;
    python_name_module(module, frame);
    COPY(described->module, module);
    COPY(described->name, python_name_of_code(function->code));
    const char *given = python_text(function->code, "co_filename");
    char real[PATH_MAX];
    const char *file = realpath(given, real) ? real : given;
    COPY(described->file, file);
    described->line = (int)python_number(function->code, "co_firstlineno");
    name_base(described, frame);
    function->is_built = build && strncmp(file, build, strlen(build)) == 0;
    function->stub = (Stub *)(passwatch_python_stubs + number * PYTHON_STUB_BYTES);
}

/* The stub is called, since a jump would open no node of the call tree. */
Object *stubs_run(Function function, void *thread, Frame *frame, int throws)
{
    const Running *outer = running;
    Running own = {frame, function.stub};
    if (function.is_built)
        running = &own;
    Object *result = function.stub(thread, frame, throws, _PyEval_EvalFrameDefault);
    running = outer;
    return result;
}
