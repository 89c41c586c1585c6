/* The reader of each format, and what they share. An error starts with its place in the file. */
#pragma once

#include "schema/base/error.h"
#include "schema/formats/import.h"

typedef struct {
    GPtrArray *documents; /* ResultDocument, in order of first appearance */
    GHashTable *known;    /* the documents and their cases, by key */
    GStringChunk *keys;
    const char *revision; /* of what is being read; NULL or "" where the file does not say */
    const char *machine;
} Import;

typedef bool ReadJson(Import *import, json_t *json, GError **error);

ReadJson read_result_document;
ReadJson read_lnt_1;
ReadJson read_lnt_2;
ReadJson read_lit;
ReadJson read_google_benchmark;
ReadJson read_pytest_benchmark;
ReadJson read_hyperfine;
bool read_csv(Import *import, const char *text, GError **error);

/* Each finds the current revision's and machine's document or case, or makes it. */
ResultDocument *import_document(Import *import);
CaseResult *import_case(Import *import, const char *pipeline, const char *model,
                        const char *counters, const char *definition);
/* Whether another tool's model has a figure yet. */
bool import_has_model(const Import *import, const char *model);
/* Adds `result`, or its repeats if the case is known, and owns it from here on. */
void import_take_case(Import *import, CaseResult *result);

/* Reads each item of the list called `name`. */
bool read_each(Import *import, json_t *list, const char *name, ReadJson *read, GError **error);
/* The member's text, or NULL with an error. */
const char *read_name(json_t *object, const char *member, GError **error);

/* A number, which LNT may write as text; NAN for anything else. */
double read_figure(const json_t *value);

/* Where another tool's figures go. */
typedef struct {
    const char *pipeline;
    const char *model;
    const char *metric;
    double unit; /* in seconds or bytes */
} Total;

/* Adds the number or the list of numbers called `name` to a total. A null is absent. */
bool read_total(Import *import, json_t *values, const char *name, Total total, GError **error);
/* Notes the `hash` of the program whose run is the model's "execution", if both are there. */
void read_program_hash(Import *import, const char *model, const json_t *hash);
