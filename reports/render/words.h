/* The words that every format uses for a finding or a verdict. They hold foreign text as it came;
 * each format makes that safe in its own way. Every result is the caller's to free. */
#pragma once

#include "reports/views/finding.h"
#include "reports/views/profile.h"
#include "reports/views/report.h"

/* "1 case", "2 cases" */
char *words_count(guint count, const char *noun);
/* A hash cut short. The name of an imported revision, or of a folder, stays whole. */
char *words_revision(const char *name);
/* "slowdown", "broken build" */
char *words_kind(const Finding *finding);
/* "Slowdown at 1a2b3c: cse +25.0% instructions in O2 on a.bc" */
char *words_headline(const Finding *finding);
/* "fixed by 1a2b3c", "accepted: why", and the like; NULL when there is nothing to add. */
char *words_state(const Finding *finding);
/* "Tail Duplication leaves 40 times the edges; 11 later passes pay for them", or NULL. */
char *words_cause(const Finding *finding);
/* "Cause" or "Probable cause". Not to be freed. */
const char *words_cause_label(const Finding *finding);
#define UNIT_LABEL "The input's function that gained most"
/* That of a failure, what a note means, or what experiments showed; or NULL. Not to be freed. */
const char *words_message(const Finding *finding);
/* What there is to add to the headline, in lines: its cause, top functions and message; or NULL. */
char *words_detail(const Finding *finding);
/* The command that reproduces it, or NULL. */
char *words_reproduce(const Finding *finding);
/* What to do about an open finding; or NULL. */
char *words_next(const Finding *finding);
/* The address of its page under a daemon's `url`; NULL without one. */
char *words_link(const char *url, const Finding *finding);

/* "Finding #4 is fixed", "Finding #4 is not fixed: why"; NULL unless the job was asked that. */
char *words_fix(const Report *report);
/* "38 cases compared, 1 not" */
char *words_compared(guint compared, guint uncompared);
/* What a gate compared, unless that was its base and its head; or NULL. It holds no foreign text.
 */
char *words_basis(const Verdict *verdict);
/* "A slowdown of 0.40% in a case's total would have shown", or NULL. Nor does this. */
char *words_resolution(const Verdict *verdict);
/* A line for each pipeline's first metric, and for each other one in which a case moved. */
GStrv words_means(const Verdict *verdict);
/* "No output changed", "2 outputs changed"; NULL when none was compared. */
char *words_outputs(const Verdict *verdict);
/* "O2 on a.c, first at gvn" */
char *words_output(const ChangedOutput *output);
/* The two, in lines. */
char *words_output_list(const Verdict *verdict);
/* A verdict in one line, for a commit's status: what it covered comes first, since it may be cut.
 */
char *words_verdict(const Report *report);

/* "Where cse gained on a.bc (1.00 M → 1.30 M instructions)" */
char *words_profile(const ProfileDifference *profile);
/* "called 40 times as often by lookup", "each call is 35% dearer, much of it in malloc", or "". */
char *words_factors(const FunctionChange *function);
/* "src/table.c:41", or NULL. */
char *words_place(const FunctionChange *function);
/* What the change did there: "changed line", "changed function", or NULL. Not to be freed. */
const char *words_touch(const FunctionChange *function);

/* One series as the cells of a table. */
#define SERIES_HEADINGS "pipeline|model|pass|metric|>before|>after|>change|>±|>of total"
enum {
    SERIES_NAME_COLUMNS = 3,
    SERIES_CHANGE_COLUMN = 6,
};
GStrv words_series(const Change *row);
