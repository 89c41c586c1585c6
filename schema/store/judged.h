/* The judged marks: the revisions of the branch up to which each case has been compared.
 *
 * A case is named by pipeline and model here, whatever its definition was at the time. Positions
 * are the branch's, and NOWHERE stands for none. */
#pragma once

#include "schema/series_key.h"
#include "schema/store/store.h"

/* Every revision at which some case is judged has to be marked so. */
void store_mark_judged(Store *store, const char *hash);
/* `case_id` is the case's under its present definition, and `reason` says why it was not compared,
 * or is NULL. An earlier mark at that revision stays. */
void store_judge(Store *store, SeriesKey key, gint64 case_id, const char *hash, const char *reason);
/* The case's latest mark at or before `position`, and its earliest at or after it. */
int store_judged_until(Store *store, SeriesKey key, int position);
int store_judged_from(Store *store, SeriesKey key, int position);
char *store_judged_reason(Store *store, SeriesKey key, const char *hash);
/* The same for the marks of any case. */
int store_any_judged_until(Store *store, int position);
int store_any_judged_from(Store *store, int position);
/* Of its marks on revisions that have left the branch. */
bool store_has_marks_off_branch(Store *store, SeriesKey key);
void store_forget_marks_off_branch(Store *store, SeriesKey key);

/* The other cases that were judged under this definition: a pipeline and a model for each. */
GStrv store_namesakes(Store *store, SeriesKey key, const char *definition);
/* Gives a case's marks, findings and acceptances to its new name. */
void store_rename_case(Store *store, SeriesKey from, SeriesKey to);

void store_note_made_check(Store *store, SeriesKey key, const char *name);
bool store_check_was_made(Store *store, SeriesKey key, const char *name);
