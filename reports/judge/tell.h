/* What there is to tell: the difference between the books and what people were told. */
#pragma once

#include "reports/judge/step.h"

typedef struct {
    Told *told;        /* as it is to be stored; its finding's id is 0 if it is new */
    const Told *known; /* as it was, or NULL */
    bool is_news;      /* it is new, or has another state, range or case */
} Telling;

/* A Telling for each finding that the Books have anything on, in the order of history. `shown`
 * stands for the range of every finding of a gate, and is otherwise NULL. */
GPtrArray *tell(const Line *line, const GPtrArray *books, const Finding *shown);
