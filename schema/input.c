#include "schema/input.h"

#include <stdint.h>

char *input_stamp(const struct stat *status)
{
    return g_strdup_printf("%jd@%jd.%09ld", (intmax_t)status->st_size,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

bool input_states_clash(const char *one, const char *other)
{
    if (g_str_equal(one, INPUT_PRESENT) || g_str_equal(other, INPUT_PRESENT))
        return g_str_equal(one, INPUT_ABSENT) || g_str_equal(other, INPUT_ABSENT);
    return !g_str_equal(one, other);
}
