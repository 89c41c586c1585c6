/* A process's profile as it grows. profile.c fills it, and profile_file.c writes it. */
#pragma once

#include "probes/exact/profile_format.h"

typedef struct {
    ProfileBlock *blocks; /* the first is not used */
    ProfileContext *contexts;
    char *pool;
    ProfileHeader sizes;
} Profile;

void profile_file_write(const Profile *profile, const char *folder);
