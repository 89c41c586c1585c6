/* The machine code of a profiled run, in terms of the source. It adds the functions and files that
 * it meets to a Profile. */
#pragma once

#include "probes/symbols/sources.h"
#include "schema/profile.h"

/* What the revision is, as opposed to the libraries and tools that it runs on. */
typedef struct {
    const char *build;        /* the real path of {build}, or NULL: then all but the system's is */
    const char *scratch;      /* has the produced program */
    const char *python_names; /* the file of probes/python/profile_format.h */
} Surroundings;

typedef enum {
    ROUTINE_NAMED,
    ROUTINE_NAMELESS,
    ROUTINE_PYTHON,
    ROUTINE_UNSEEN, /* passwatch's own, a linker's stub, or the interpreter of Python */
} RoutineKind;

typedef struct Module Module;

/* One function of the machine code, or of Python. */
typedef struct {
    Module *module;
    RoutineKind kind;
    char *name;
    bool is_part; /* of the function of that name, which entering it does not call */
    bool is_built;
    guint file; /* these two are a Python function's */
    int line;
    /* For whoever collects a profile: */
    double inclusive; /* in all its contexts */
    double own;
    double spent; /* in its contexts, without its callees */
    double calls;
    GHashTable *paths;
} Routine;

/* A function that an instruction is in. */
typedef struct {
    guint function;
    guint file;
    int line;
    bool is_entry; /* an inlined function starts there */
} Place;

typedef struct Code Code;

Code *code_new(Profile *profile, const Surroundings *surroundings);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

/* The routine that has the byte at `offset` in the file at `path`. */
Routine *code_routine_at(Code *code, const char *path, guint64 offset, bool is_own);
/* Declares the routine's module to be the interpreter of Python. */
void code_hide_interpreter(const Routine *routine);
/* Whether the name is one that wrappers of the allocator have, such as xmalloc or Arena::Allocate.
 */
bool code_names_allocator(const char *name);
RoutineKind code_kind_of(const Routine *routine);
/* Replaces `places` by the routine's own Place, and then those of the revision's functions that
 * were inlined there. Without `wants_lines` it reads no debug information, and gives just the
 * first. */
void code_find_places(Code *code, Routine *routine, guint64 offset, bool wants_lines,
                      GArray *places);
/* Shares out the cost of each Python function among its lines, as the samples found it. */
void code_find_python_lines(Code *code);
