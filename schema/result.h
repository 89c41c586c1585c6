/* The result document: what measuring one revision gave, case by case. */
#pragma once

#include "schema/base/json.h"

#include <stdbool.h>

/* The pass name under which a case's total is kept. */
#define TOTAL ""

/* One metric of one pass of one case. Times are seconds and sizes are bytes. */
typedef struct {
    char *pass;
    char *metric;
    GArray *values; /* double, one for each repeat; never empty */
} Series;

/* Starts the message of a check that could not be made. It is not ok, but neither has it failed. */
#define NOT_CHECKED "not checked: "

typedef struct {
    char *name;
    bool ok;
    char *message;       /* may be NULL */
    bool blames_machine; /* it could not be made for the machine's sake, not the model's */
} Check;

typedef enum {
    CASE_OK,
    CASE_CRASHED,    /* the compiler died of a signal */
    CASE_FAILED,     /* it exited with a status other than 0 */
    CASE_TIMED_OUT,  /* it ran past the pipeline's timeout */
    CASE_FLOODED,    /* it wrote past the output limit */
    CASE_UNMEASURED, /* the infrastructure failed, which says nothing of the compiler */
} CaseStatus;

typedef struct {
    char *pipeline;
    char *model;
    char *counters;   /* the counter source */
    char *definition; /* digest of the pipeline's definition and the model's bytes, or "" */
    CaseStatus status;
    char *message;     /* the cause of a failure with the end of stderr, or a remark, or NULL */
    char *failed_pass; /* the pass that was running at a failure or broke a check, or NULL */
    GPtrArray *series; /* Series, in order of first appearance */
    GHashTable *series_index;
    GPtrArray *checks;   /* Check */
    GHashTable *parents; /* pass -> the pass that ran it; NULL while there is none */
    /* The digest of what every native run wrote, or NULL. It is for counted runs, and not stored.
     */
    char *native_output;
    /* A mark of that digest, which is stored; 0 for none. For an import, that of the program whose
     * run it is. */
    gint64 output;
    /* What the compile read, as in input.h. A fresh result has the table from path to state, and
     * one from the store the id of that list. Either may be missing. */
    GHashTable *inputs;
    gint64 input_list;
} CaseResult;

typedef struct {
    char *revision; /* NULL when the tools were measured as installed */
    char *machine;
    GPtrArray *cases; /* CaseResult */
} ResultDocument;

/* Whether the row is left out of its total, and judged as PROCESS_INSTRUCTIONS: Python's imports
 * and collector.
 */
bool row_is_apart(const char *pass);

double series_mean(const Series *series);

const char *case_status_name(CaseStatus status);
bool case_status_parse(const char *name, CaseStatus *status);

CaseResult *case_result_new(const char *pipeline, const char *model, const char *counters,
                            const char *definition);
void case_result_free(CaseResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseResult, case_result_free)

/* Appends one repeat to a series, which it makes if need be. */
void case_result_add(CaseResult *result, const char *pass, const char *metric, double value);
void case_result_add_all(CaseResult *result, const char *pass, const char *metric,
                         const double *values, guint count);
Check *case_result_add_check(CaseResult *result, const char *name, bool ok, const char *message);
Check *case_result_copy_check(CaseResult *result, const Check *check);
/* A pass's figures are its own, without those of the passes that it ran. */
void case_result_set_parent(CaseResult *result, const char *pass, const char *parent);
/* NULL for a pass at the top. */
const char *case_result_parent(const CaseResult *result, const char *pass);
void case_result_set_status(CaseResult *result, CaseStatus status, const char *message,
                            const char *failed_pass);
/* An input that is given two states that clash is INPUT_UNKNOWN. */
void case_result_add_input(CaseResult *result, const char *path, const char *state);
void case_result_add_inputs(CaseResult *result, const CaseResult *more);
/* For the measuring process's answer. They are no part of a result document. */
json_t *case_result_inputs_to_json(const CaseResult *result);
void case_result_add_inputs_from_json(CaseResult *result, json_t *json);
/* Drops the rows of a native run that hold next to nothing of their totals, and rounds the others'
 * times to microseconds. Under `counters: time` they are what counts, and stay. */
void case_result_thin_out(CaseResult *result);
/* Appends the repeats of `more`, with their inputs. */
void case_result_add_figures(CaseResult *result, const CaseResult *more);
/* The same with its status and checks. The first failure stands. */
void case_result_merge(CaseResult *result, const CaseResult *more);
const Series *case_result_find(const CaseResult *result, const char *pass, const char *metric);
/* How often the total of `metric` was measured. */
guint case_result_repeats(const CaseResult *result, const char *metric);
bool check_has_failed(const Check *check);
/* Why the check could not be made; NULL if it was. */
const char *check_obstacle(const Check *check);
const Check *case_result_failed_check(const CaseResult *result);
/* Why the result does not pass, in words; NULL if it does. */
char *case_result_failure(const CaseResult *result);
/* Whether the compiler finished and every check held. */
bool case_result_passes(const CaseResult *result);

ResultDocument *result_document_new(const char *revision, const char *machine);
void result_document_free(ResultDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultDocument, result_document_free)

/* The same for documents with the same content in the same order, and different for others. */
char *result_document_digest(const ResultDocument *document);

/* Appends JSON with a line for each case, in which every value reads back exactly. */
void result_document_write(GString *out, const ResultDocument *document);
/* The same for a list. */
char *result_documents_to_text(const GPtrArray *documents);
json_t *result_document_to_json(const ResultDocument *document);
/* An error names the place, as in `cases[2].total.instructions[0]`. */
ResultDocument *result_document_from_json(json_t *json, GError **error);
