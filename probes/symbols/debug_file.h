/* elfutils before 0.189 passes over debug sections that are compressed with zstd. */
#pragma once

/* A descriptor of a copy of the file in which they are not. -1 if none is needed or can be made. */
int debug_file_unpack(const char *path);
