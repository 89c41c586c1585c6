/* Where functions start, by the unwinding table that even a stripped file has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False too where there is no such table. Needs the lock. */
bool function_starts_at(uint64_t address);
