/* Arrays without an index. */
#pragma once

#include <glib.h>

/* Declares `Type *item` for each element in turn. The array holds no NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH(Type, item, array)                                                                \
    for (Type * item, **item##_at = (Type **)(array)->pdata;                                       \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at);   \
         item##_at++)

/* The same for a GArray, with a pointer to each value. */
#define FOR_EACH_VALUE(Type, item, array)                                                          \
    for (Type *item = (Type *)(array)->data; item && item < (Type *)(array)->data + (array)->len;  \
         item++)

/* Moves each element for which `condition` holds, as `item`, from `list` to the end of `taken`. */
#define MOVE_IF(Type, item, list, taken, condition)                                                \
    for (guint item##_index = 0; item##_index < (list)->len; item##_index++)                       \
        for (Type *item = (list)->pdata[item##_index]; item && (condition); item = NULL)           \
    g_ptr_array_add(taken, g_ptr_array_steal_index(list, item##_index--))
// NOLINTEND(bugprone-macro-parentheses)

/* A list of the same elements that does not own them. */
static inline GPtrArray *list_borrow(const GPtrArray *list)
{
    GPtrArray *copy = g_ptr_array_sized_new(list->len);
    g_ptr_array_extend(copy, (GPtrArray *)list, NULL, NULL);
    return copy;
}
