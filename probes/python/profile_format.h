/* How Python's functions get into a profile. In a profiled run, the interpreter enters each through
 * a stub of its own, so that the call tree has a node for it. A file that all processes map says
 * which function each stub stands for, and at which lines the translator's samples found it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define PYTHON_NAMES_VARIABLE "PASSWATCH_PYTHON_NAMES" /* the path of that file */
#define PYTHON_BUILD_VARIABLE                                                                      \
    "PASSWATCH_PYTHON_BUILD" /* the folder whose functions get samples                             \
                              */
#define PYTHON_STUBS_SYMBOL "passwatch_python_stubs"
#define PYTHON_STUBS 65536
#define PYTHON_STUB_BYTES 8
#define PYTHON_SAMPLES (1 << 17)

/* A longer text is cut. */
typedef struct {
    char name[252];
    char module[256];
    char base[256]; /* of a method: the most basic class that has one of its name */
    char file[768];
    int line;
} PythonFunction;

/* What one instruction of a function cost, with the library code that it called. */
typedef struct {
    _Atomic uint64_t place; /* 1 + the stub's number << 32 | the offset; 0 while it is free */
    _Atomic uint64_t instructions;
    int line;
} PythonSample;

typedef struct {
    _Atomic uint32_t count;
    PythonSample samples[PYTHON_SAMPLES];
    PythonFunction functions[PYTHON_STUBS]; /* from 1 up to `count` */
} PythonProfile;
