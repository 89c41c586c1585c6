/* The exchange: a file through which a compiler's processes learn where to put hooks.
 *
 * A process names the files that it has just loaded, and waits. The measuring process reads their
 * symbols and answers with sites. So the compiler loads no ELF reader, demangler or decoder, and
 * its heap stays its own. Sites, classes and texts are only added to.
 *
 * In place of a path it may name a Python function, as `mycc.Fold.run`, or a class, as
 * `mycc.Fold.`, followed by PYTHON_FILE_MARK and its file's name. */
#pragma once

#include "probes/runtime/tally.h"

#include <semaphore.h>
#include <stdbool.h>

#define EXCHANGE_VARIABLE "PASSWATCH_HOOKS" /* the file's path */
#define PYTHON_FILE_MARK "\t"

/* What a hook writes over the start of a function. */
#ifdef __aarch64__
#define JUMP_BYTES 4
#else
#define JUMP_BYTES 5
#endif

enum {
    PROLOGUE_BYTES = 224,
    PROLOGUE_FIXES = 24,
    NAME_METHODS = 2,
    EXCHANGE_FILES = 4096,
    EXCHANGE_SITES = 1 << 13,
    EXCHANGE_STRETCHES = 1 << 15,
    EXCHANGE_CLASSES = 1 << 13,
    EXCHANGE_PATH_BYTES = 1 << 19,
    EXCHANGE_TEXT_BYTES = 1 << 21,
};

/* A copy of a function's first instructions that then jumps to the rest of it. */
typedef struct {
    uint8_t original[JUMP_BYTES];
    uint8_t size;
    uint8_t fix_count;
    uint8_t code[PROLOGUE_BYTES];  /* as it would be at the function's own address */
    uint8_t fixes[PROLOGUE_FIXES]; /* where it refers to places outside it; see hook_write() */
} Prologue;

typedef enum {
    SITE_CALL,    /* the call is a pass */
    SITE_FROM,    /* a pass starts here, and outlasts the call */
    SITE_UNTIL,   /* it ends here */
    SITE_LOADER,  /* the dynamic loader has loaded or unloaded files */
    SITE_HOST,    /* it is no pass, but passes were inlined into it */
    SITE_INLINED, /* a pass that is in stretches of other functions */
} SiteKind;

typedef enum {
    NAMED_BY_TEXT,
    NAMED_AFTER_PARENT, /* the text, and then the name of the pass around it */
    NAMED_BY_CLASS,     /* of the object; by the text where that is not found */
    NAMED_BY_METHODS,
    NAMED_BY_MEMBER,
    NAMED_BY_ATTRIBUTE, /* in Python */
} NameSource;

typedef struct {
    uint8_t source;   /* NameSource */
    uint8_t argument; /* the register that points to the pass, from 0 */
    uint8_t method_count;
    uint16_t places[NAME_METHODS]; /* slots among its virtual methods, or its member's offset */
} Naming;

typedef struct {
    uint32_t first;
    uint32_t count;
} SiteRange;

/* Code of a function, or of a pass that was inlined into it. Outer ones come first. */
typedef struct {
    uint64_t address;
    uint32_t size;
    uint32_t site;
} Stretch;

typedef struct {
    uint64_t address; /* in its file */
    uint32_t text;
    uint32_t base; /* in Python, the texts of `overrides`' class and of `name_member`, or 0 */
    uint32_t attribute;
    uint8_t kind; /* SiteKind */
    _Atomic bool was_reached;
    _Atomic RowNumber row; /* of the text, once it is known */
    bool keeps_stack;      /* its language's collector reads return addresses */
    uint32_t slot;         /* as in HookRule */
    SiteRange stretches;
    Naming naming;
    Prologue prologue; /* empty for a function that is watched, and gets no jump */
} Site;

typedef struct {
    uint32_t mangled; /* texts */
    uint32_t name;
} ClassName;

typedef struct {
    sem_t asked;
    sem_t answered;
    _Atomic uint32_t question; /* its number. An asker holds a lock on the file */
    _Atomic uint32_t answer;
    _Atomic uint64_t waited; /* nanoseconds, by all askers */
    bool wants_python;
    bool has_unknown_python; /* a process of a release that cannot be hooked */
    uint32_t rehearsals;     /* that a Python compiler is to make */
    uint32_t layout;
    uint32_t file_count; /* 0 at a rehearsal's checkpoint */
    _Atomic uint32_t class_count;
    SiteRange ranges[EXCHANGE_FILES]; /* the answer for each path */
    char paths[EXCHANGE_PATH_BYTES];  /* each ends in a zero byte */
    ClassName classes[EXCHANGE_CLASSES];
    Site sites[EXCHANGE_SITES];
    Stretch stretches[EXCHANGE_STRETCHES];
    char texts[EXCHANGE_TEXT_BYTES];
} Exchange;
