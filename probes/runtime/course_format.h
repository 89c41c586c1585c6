/* The course's file: what every thread of a compile did, pass by pass. It exists only while a
 * finding is explained, under the exact counter. Events are only appended, and nothing is locked.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define COURSE_VARIABLE "PASSWATCH_COURSE" /* the file's path */
#define SIZER_VARIABLE "PASSWATCH_SIZER"   /* a library of probes/sizes/ */

enum {
    COURSE_BYTES = 1 << 29,
    COURSE_LONGEST_TEXT = 1024,
};

typedef enum {
    COURSE_LOST,  /* its thread ended before it was written */
    COURSE_BEGIN, /* the text names a pass; "" is a part of the one that is open */
    COURSE_END,
    COURSE_UNIT, /* the text names a function of the input; "" is the whole program */
    COURSE_SIZE, /* the text names a measure */
} CourseEventKind;

typedef struct {
    uint64_t value; /* the thread's instructions so far, or the size */
    uint32_t thread;
    uint32_t depth; /* how many passes are open after a begin or an end */
    uint32_t kind;
    uint32_t length;
    char text[];
} CourseEvent;

typedef struct {
    _Atomic uint64_t used; /* beyond COURSE_BYTES when they did not all fit */
    char events[COURSE_BYTES];
} CourseFile;

static inline uint64_t course_event_bytes(uint64_t length)
{
    return sizeof(CourseEvent) + (length + 7) / 8 * 8;
}
