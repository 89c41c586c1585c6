/* The translator's own memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeros that cost nothing until they are touched; anywhere if `address` is 0. */
void *reserve(uint64_t address, size_t size);
/* The same in huge pages, for what fills from its start. */
void *reserve_dense(uint64_t address, size_t size);
