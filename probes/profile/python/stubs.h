/* How Python's functions get into a profile. passwatch-python.so is preloaded into a profiled run,
 * and has the interpreter enter each Python function through a stub of its own. So the call tree
 * has a node for it, and a file says which function each stub stands for. */
#pragma once

#define PYTHON_LIBRARY "passwatch-python.so"
#define PYTHON_NAMES_VARIABLE "PASSWATCH_PYTHON_NAMES" /* the path of that file */
#define PYTHON_STUBS_SYMBOL "passwatch_python_stubs"
#define PYTHON_STUBS 16384
#define PYTHON_STUB_BYTES 16

/* The file has one for each stub in use, in their order. A longer text is cut. */
typedef struct {
    char name[252];
    char file[768];
    int line;
} PythonFunction;
