/* Where each case was judged on the branch. Between two such revisions its evidence is whole.
 *
 * A case is named by pipeline and model here, whatever its definition was at the time. */
#pragma once

#include "schema/evidence.h"
#include "schema/store/store.h"

typedef struct {
    int position;  /* -1 when there is none */
    gint64 terms;  /* a mark of their digest */
    Drifted drift; /* from the baseline up to there */
    char *reason;  /* why it was not compared; NULL if it was */
} Judgement;

void judgement_clear(Judgement *judgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judgement, judgement_clear)

/* Every revision that gets judgements has to be marked so. */
void store_mark_judged(Store *store, const char *hash);
/* `case_id` is the case's under its present definition. */
void store_judge(Store *store, SeriesKey key, gint64 case_id, const char *hash,
                 const Judgement *judgement);
/* The latest at or before `position`. */
Judgement store_judgement_until(Store *store, SeriesKey key, int position);
/* The earliest at or after it; unless `terms` is 0, under those. */
Judgement store_judgement_from(Store *store, SeriesKey key, int position, gint64 terms);
/* The nearest marked position on that side of `position`, or -1. */
int store_judged_before(Store *store, int position);
int store_judged_after(Store *store, int position);
/* Those at revisions that have left the branch. */
bool store_has_departed(Store *store, SeriesKey key);
void store_forget_departed(Store *store, SeriesKey key);

/* The other cases that were judged under this definition: a pipeline and a model for each. */
GStrv store_namesakes(Store *store, SeriesKey key, const char *definition);
/* Gives a case's judgements and evidence to its new name. */
void store_rename_case(Store *store, SeriesKey from, SeriesKey to);

void store_note_made_check(Store *store, SeriesKey key, const char *name);
bool store_check_was_made(Store *store, SeriesKey key, const char *name);
