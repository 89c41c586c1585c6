/* Bisection. One walk serves every question: it halves a range, follows each case into whichever
 * halves differ for it, and so finds several culprits and measures only the cases that moved. */
#pragma once

#include "daemon/bisect/work.h"

typedef struct Question Question;

/* The range cannot be narrowed further for these cases, or there is no time left to. */
typedef bool (*Conclude)(const Question *question, Range range, bool unfinished,
                         const GPtrArray *cases, GError **error);

struct Question {
    /* Builds and measures a revision for the first time. */
    bool (*visit)(const Question *question, const char *hash, const GPtrArray *cases,
                  GError **error);
    /* False once a visit has shown that the revision cannot answer for this case. */
    bool (*is_usable)(const Question *question, Range range, const char *hash, const Case *item);
    /* Adds to `open` the cases whose cause still has to be found in the range. */
    bool (*narrow)(const Question *question, Range range, const GPtrArray *cases, GPtrArray *open,
                   GError **error);
    /* The pass whose source to suspect, to be freed; NULL for none. May itself be NULL. */
    char *(*suspect_pass)(const Question *question, Range range, const Case *item);
    Conclude conclude;
    Work *work;
    GPtrArray *found; /* the Evidence that it has concluded */
    gpointer data;
};

bool search_range(const Question *question, Range range, const GPtrArray *cases, GError **error);
/* Gives `evidence` the range, and adds it to what the question has found. */
void search_conclude(const Question *question, Range range, bool unfinished, Evidence *evidence);
