/* A profile: where one pass of one case spends its instructions, or else its bytes, page faults or
 * nanoseconds. And the difference of two. */
#pragma once

#include "schema/base/json.h"

#include <stdbool.h>

#define NO_FILE G_MAXUINT

typedef struct {
    guint file; /* its place among the profile's files, or NO_FILE */
    int line;
    double own;
    double in_libraries; /* what its calls of library code cost */
} ProfileLine;

/* A function of the source, whether it was inlined or not. */
typedef struct {
    char *name;
    bool is_library; /* the revision's build did not make it from the revision's sources */
    double calls;    /* 0 when not known */
    /* Its own instructions and those of the library code that it called. A library's function has
     * only those that no other function answers for. */
    double cost;
    GArray *lines; /* ProfileLine */
} ProfileFunction;

/* A function on one stack. */
typedef struct {
    guint parent; /* an earlier frame; the first is the root, which has no function */
    guint function;
    double own;
    double calls;
} ProfileFrame;

/* What a sampled profile tells of the whole pass. */
enum {
    PART_PASSING, /* bytes that the pass freed again */
    PART_WAITING,
    PART_KERNEL,
    PART_FAULTS,
    PARTS,
};

typedef struct {
    GPtrArray *files;     /* relative to the build where they lie in it */
    GPtrArray *functions; /* ProfileFunction */
    GArray *frames;       /* ProfileFrame */
    char *advice;         /* what to build with, when names or lines are missing; else NULL */
    double parts[PARTS];
} Profile;

/* It has just the root frame. */
Profile *profile_new(void);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
ProfileFunction *profile_add_function(Profile *profile, const char *name, bool is_library);
ProfileFrame *profile_frame(const Profile *profile, guint index);
ProfileFunction *profile_function_of(const Profile *profile, guint frame);
/* For each frame, its instructions with those of the frames that it called. */
double *profile_inclusive(const Profile *profile);

json_t *profile_to_json(const Profile *profile);
Profile *profile_from_json(const json_t *json, GError **error);

/* The lines of one function that ran. It borrows its texts. */
typedef struct {
    const char *name;
    const char *file; /* NULL without debug information */
    int first, last;
    double cost; /* with what it calls */
} FunctionSpan;

/* One function at two revisions. */
typedef struct {
    char *name;
    char *former_name; /* or NULL */
    double before;     /* with what was since inlined into it, and without what was split off */
    double after;
    double calls_before; /* each 0 when not known */
    double calls_after;
    char *caller;    /* whose calls of it gained most, or NULL */
    char *library;   /* the library function in which most of its gain lies, or NULL */
    char *file;      /* NULL without debug information */
    int line;        /* that gained most */
    bool is_touched; /* the change added or rewrote that line */
    bool is_edited;  /* or any other within the function */
    char *link;      /* to the line on the forge, or NULL */
} FunctionChange;

/* A frame at two revisions, with the frames that it called. */
typedef struct {
    guint depth; /* from 1. It is called by the last frame before it that is less deep */
    char *name;
    double before;
    double after;
} FrameChange;

typedef struct {
    char *pipeline;
    char *model;
    char *pass;
    char *metric;  /* whose unit the figures have */
    char *nature;  /* of a gain in memory or time, from reports/profiles/nature.h; or NULL */
    double before; /* of the whole pass; NAN for a profile of one revision */
    double after;
    char *advice;
    GPtrArray *functions; /* FunctionChange, largest gain first */
    GPtrArray *frames;    /* FrameChange; empty unless they were asked for */
} ProfileDifference;

ProfileDifference *profile_difference_new(void);
void profile_difference_free(ProfileDifference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProfileDifference, profile_difference_free)

/* {"functions", "profile"}, as a finding has them. Without the frames. */
json_t *profile_difference_to_json(const ProfileDifference *difference);
/* From any object with those members; NULL without them. */
ProfileDifference *profile_difference_from_json(const json_t *json);
json_t *profile_frames_to_json(const ProfileDifference *difference);
void profile_frames_from_json(ProfileDifference *difference, const json_t *json);
