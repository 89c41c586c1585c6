/* GPtrArrays without an index. */
#pragma once

#include <glib.h>

/* Declares `Type *item` for each element in turn. The array holds no NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH(Type, item, array)                                                                \
    for (Type * item, **item##_at = (Type **)(array)->pdata;                                       \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at);   \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* A list of the same elements that does not own them. */
static inline GPtrArray *list_borrow(const GPtrArray *list)
{
    GPtrArray *copy = g_ptr_array_sized_new(list->len);
    g_ptr_array_extend(copy, (GPtrArray *)list, NULL, NULL);
    return copy;
}
