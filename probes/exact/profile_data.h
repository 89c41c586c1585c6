/* A process's profile as it grows. profile.c fills it, and profile_file.c writes it. */
#pragma once

#include "probes/exact/profile_format.h"

#include <stdbool.h>

/* What following the trace needs of a block. It is small, so that many stay in the CPU's cache. */
typedef struct {
    uint64_t runs;
    uint8_t counted; /* instructions; 0 in our own code */
    bool ends_in_call : 1;
    bool starts_function : 1;
    bool is_stub : 1; /* of the PLT */
    bool is_repeat : 1;
} Traced;

typedef struct {
    ProfileBlock *blocks; /* their runs are in `traced` */
    Traced *traced;
    ProfileContext *contexts;
    char *pool;
    ProfileHeader sizes;
} Profile;

void profile_file_write(const Profile *profile, const char *folder);
