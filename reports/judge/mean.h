/* A pipeline's geometric mean, as one more track. Its points follow from those of its cases, and it
 * goes through the same steps and books as they do.
 *
 * Measuring a mean takes the whole corpus. So where it has moved, a sample goes ahead: the mean of
 * a few cheap cases that moved at least as much. The sample is bisected and confirmed, and nobody
 * is told of it. The mean follows it to the culprit, as any case follows those ahead of it. */
#pragma once

#include "reports/judge/step.h"

/* Adds a mean for each pipeline with enough tracks. `selection` names the part of the corpus that
 * the job is limited to, or is NULL. Call it before line_set_told(). */
void means_add(Line *line, const char *selection);
/* Gives each mean the points that its cases have now. */
void means_update(Line *line);
/* The tracks that have to be run for the want: a mean stands for its cases. */
GPtrArray *means_cases_for(const Want *want);
/* Adds the rows of the case that shows a mean's step best, since profiles need a real one. */
void mean_add_example(const Step *step, GPtrArray *rows);
