/* The course of one compile: its passes in the order in which they ran, with what each cost, which
 * function of the input it worked on, and how it changed that function's size. */
#pragma once

#include "schema/base/json.h"

enum {
    MOST_MEASURES = 4,
    WHOLE_PROGRAM = 0, /* as a unit */
};

/* A pass's own work on one unit, from one boundary to the next. */
typedef struct {
    guint pass;
    guint unit;
    gboolean starts; /* the pass's work on the unit; otherwise it goes on after a nested pass */
    double cost;     /* instructions */
    gint64 growth[MOST_MEASURES];
} Slice;

/* Names by their number, and the other way round. */
typedef struct {
    GPtrArray *list;
    GHashTable *numbers;
} Names;

typedef struct {
    Names passes;
    Names units;    /* the first is "" */
    Names measures; /* plurals, such as "edges"; none when the compiler tells no sizes */
    GArray *slices; /* Slice */
} Course;

#define NO_NAME G_MAXUINT

/* Adds it if it is new. */
guint names_add(Names *names, const char *name);
guint names_find(const Names *names, const char *name);
const char *names_at(const Names *names, guint number);

Course *course_new(void);
void course_free(Course *course);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Course, course_free)
Slice *course_slice(const Course *course, guint index);
Slice *course_add_slice(Course *course, Slice slice);

/* Only carries it out of the measuring process. */
json_t *course_to_json(const Course *course);
/* NULL for anything else. */
Course *course_from_json(const json_t *json);
