/* A saved cache: what one process has translated, for later ones of the same program to start from.
 *
 * A translation depends only on its region and the bytes there, and no address is random. So a
 * process takes a saved cache over as soon as its regions are those that the cache was made from,
 * which is once the hooks are in. A library that is loaded later may still be missing then. If
 * other code is mapped in its place, the cache is flushed.
 *
 * Nothing is mapped or kept open for this, since the program could see that. A file that does not
 * fit, or cannot be read or written, only costs time. All of this needs the lock. */
#pragma once

#include <stdint.h>

/* For Region.origin. */
uint64_t saved_origin_of(long file, uint64_t base);

void saved_start(void);
/* Comes after any change to regions with code. */
void saved_follow_regions(void);
/* Comes before the process ends or unmaps code. It writes only a cache that has outgrown the saved
 * one. */
void saved_write(void);
