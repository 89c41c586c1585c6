#include "schema/result.h"

#include "schema/base/each.h"
#include "schema/counters.h"
#include "schema/input.h"
#include "schema/metric.h"

#include <math.h>

#define THINNEST_ROW 0.005

/* 2^64 over the golden ratio, the multiplier of Fibonacci hashing. */
#define GOLDEN_RATIO 0x9E3779B97F4A7C15U

static const char *const STATUS_NAMES[] = {
    [CASE_OK] = "ok",           [CASE_CRASHED] = "crashed",
    [CASE_FAILED] = "failed",   [CASE_TIMED_OUT] = "timed_out",
    [CASE_FLOODED] = "flooded", [CASE_UNMEASURED] = "unmeasured",
};

const char *case_status_name(CaseStatus status)
{
    return STATUS_NAMES[status];
}

bool case_status_parse(const char *name, CaseStatus *status)
{
    for (guint i = 0; i < G_N_ELEMENTS(STATUS_NAMES); i++) {
        if (g_strcmp0(name, STATUS_NAMES[i]) == 0) {
            *status = i;
            return true;
        }
    }
    return false;
}

bool row_is_apart(const char *pass)
{
    return g_str_equal(pass, "(imports)") || g_str_equal(pass, "(collector)");
}

double series_mean(const Series *series)
{
    double sum = 0;
    for (guint i = 0; i < series->values->len; i++)
        sum += g_array_index(series->values, double, i);
    return sum / series->values->len;
}

/* Eight bytes at a time, since names of passes are long and every sample is looked up by one. */
static guint64 mix_text(guint64 hash, const char *text)
{
    size_t length = strlen(text);
    guint64 word = 0;
    for (; length >= sizeof word; length -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word ^ (hash >> 32)) * GOLDEN_RATIO;
    }
    for (word = 0; *text; text++)
        word = word << 8 | (guchar)*text;
    return (hash ^ word ^ (hash >> 32)) * GOLDEN_RATIO;
}

static guint series_hash(gconstpointer key)
{
    const Series *series = key;
    return mix_text(mix_text(0, series->pass), series->metric) >> 32;
}

static gboolean series_equal(gconstpointer left, gconstpointer right)
{
    const Series *a = left;
    const Series *b = right;
    return g_str_equal(a->pass, b->pass) && g_str_equal(a->metric, b->metric);
}

static void series_free(gpointer data)
{
    Series *series = data;
    g_array_unref(series->values);
    g_free(series);
}

static void check_free(gpointer data)
{
    Check *check = data;
    g_free(check->name);
    g_free(check->message);
    g_free(check);
}

CaseResult *case_result_new(const char *pipeline, const char *model, const char *counters,
                            const char *definition)
{
    CaseResult *result = g_new0(CaseResult, 1);
    result->pipeline = g_strdup(pipeline);
    result->model = g_strdup(model);
    result->counters = g_strdup(counters);
    result->definition = g_strdup(definition);
    result->series = g_ptr_array_new_with_free_func(series_free);
    result->series_index = g_hash_table_new(series_hash, series_equal);
    result->checks = g_ptr_array_new_with_free_func(check_free);
    return result;
}

void case_result_free(CaseResult *result)
{
    if (!result)
        return;
    g_free(result->pipeline);
    g_free(result->model);
    g_free(result->counters);
    g_free(result->definition);
    g_free(result->message);
    g_free(result->failed_pass);
    g_hash_table_unref(result->series_index);
    g_ptr_array_unref(result->series);
    g_ptr_array_unref(result->checks);
    g_free(result->native_output);
    g_clear_pointer(&result->inputs, g_hash_table_unref);
    g_clear_pointer(&result->parents, g_hash_table_unref);
    g_free(result);
}

const Series *case_result_find(const CaseResult *result, const char *pass, const char *metric)
{
    Series key = {.pass = (char *)pass, .metric = (char *)metric};
    return g_hash_table_lookup(result->series_index, &key);
}

guint case_result_repeats(const CaseResult *result, const char *metric)
{
    const Series *total = case_result_find(result, TOTAL, metric);
    return total ? total->values->len : 0;
}

/* The names share the series' block, since a run has series by the hundred thousand. */
static Series *series_new(const char *pass, const char *metric, guint repeats)
{
    Series *series = g_malloc(sizeof *series + strlen(pass) + strlen(metric) + 2);
    series->pass = (char *)(series + 1);
    series->metric = g_stpcpy(series->pass, pass) + 1;
    g_stpcpy(series->metric, metric);
    series->values = g_array_sized_new(FALSE, FALSE, sizeof(double), repeats);
    return series;
}

void case_result_add_all(CaseResult *result, const char *pass, const char *metric,
                         const double *values, guint count)
{
    if (count == 0)
        return;
    Series *series = (Series *)case_result_find(result, pass, metric);
    if (!series) {
        series = series_new(pass, metric, count);
        g_ptr_array_add(result->series, series);
        g_hash_table_add(result->series_index, series);
    }
    g_array_append_vals(series->values, values, count);
}

void case_result_add(CaseResult *result, const char *pass, const char *metric, double value)
{
    case_result_add_all(result, pass, metric, &value, 1);
}

Check *case_result_add_check(CaseResult *result, const char *name, bool ok, const char *message)
{
    Check *check = g_new(Check, 1);
    *check = (Check){.name = g_strdup(name), .ok = ok, .message = g_strdup(message)};
    g_ptr_array_add(result->checks, check);
    return check;
}

void case_result_set_parent(CaseResult *result, const char *pass, const char *parent)
{
    if (!parent)
        return;
    if (!result->parents)
        result->parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(result->parents, g_strdup(pass), g_strdup(parent));
}

const char *case_result_parent(const CaseResult *result, const char *pass)
{
    return result->parents ? g_hash_table_lookup(result->parents, pass) : NULL;
}

void case_result_set_status(CaseResult *result, CaseStatus status, const char *message,
                            const char *failed_pass)
{
    result->status = status;
    g_free(result->message);
    result->message = g_strdup(message);
    g_free(result->failed_pass);
    result->failed_pass = g_strdup(failed_pass);
}

void case_result_add_input(CaseResult *result, const char *path, const char *state)
{
    if (!result->inputs)
        result->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *known = g_hash_table_lookup(result->inputs, path);
    if (known && input_states_clash(known, state))
        state = INPUT_UNKNOWN;
    if (!known || !g_str_equal(state, INPUT_PRESENT))
        g_hash_table_insert(result->inputs, g_strdup(path), g_strdup(state));
}

void case_result_add_inputs(CaseResult *result, const CaseResult *more)
{
    if (!result->input_list)
        result->input_list = more->input_list;
    if (!more->inputs)
        return;
    GHashTableIter each;
    gpointer path;
    gpointer state;
    for (g_hash_table_iter_init(&each, more->inputs); g_hash_table_iter_next(&each, &path, &state);)
        case_result_add_input(result, path, state);
}

void case_result_add_figures(CaseResult *result, const CaseResult *more)
{
    case_result_add_inputs(result, more);
    FOR_EACH (const Series, series, more->series) {
        case_result_add_all(result, series->pass, series->metric,
                            (const double *)series->values->data, series->values->len);
        case_result_set_parent(result, series->pass, case_result_parent(more, series->pass));
    }
}

void case_result_thin_out(CaseResult *result)
{
    if (!counters_count_instructions(result->counters))
        return;
    for (guint i = result->series->len; i-- > 0;) {
        Series *series = result->series->pdata[i];
        const Metric *metric = metric_find(series->metric);
        const Series *total = case_result_find(result, TOTAL, series->metric);
        if (!metric->is_native || !total || total == series)
            continue;
        FOR_EACH_VALUE (double, value, series->values)
            *value = round(*value * 1e6) / 1e6;
        if (series_mean(series) > THINNEST_ROW * series_mean(total))
            continue;
        g_hash_table_remove(result->series_index, series);
        g_ptr_array_remove_index(result->series, i);
    }
}

Check *case_result_copy_check(CaseResult *result, const Check *check)
{
    Check *copy = case_result_add_check(result, check->name, check->ok, check->message);
    copy->blames_machine = check->blames_machine;
    return copy;
}

void case_result_merge(CaseResult *result, const CaseResult *more)
{
    if (result->status == CASE_OK &&
        (more->status != CASE_OK || (!result->failed_pass && (more->message || more->failed_pass))))
        case_result_set_status(result, more->status, more->message, more->failed_pass);
    case_result_add_figures(result, more);
    if (more->checks->len == 0 || case_result_failed_check(result))
        return;
    g_ptr_array_set_size(result->checks, 0);
    FOR_EACH (const Check, check, more->checks)
        case_result_copy_check(result, check);
}

const char *check_obstacle(const Check *check)
{
    bool is_unmade = !check->ok && check->message && g_str_has_prefix(check->message, NOT_CHECKED);
    return is_unmade ? check->message + strlen(NOT_CHECKED) : NULL;
}

bool check_has_failed(const Check *check)
{
    return !check->ok && !check_obstacle(check);
}

const Check *case_result_failed_check(const CaseResult *result)
{
    FOR_EACH (const Check, check, result->checks)
        if (check_has_failed(check))
            return check;
    return NULL;
}

char *case_result_failure(const CaseResult *result)
{
    if (result->status != CASE_OK)
        return g_strdup(result->message ? result->message : case_status_name(result->status));
    const Check *check = case_result_failed_check(result);
    return check ? g_strjoin(": ", check->name, check->message, NULL) : NULL;
}

bool case_result_passes(const CaseResult *result)
{
    return result->status == CASE_OK && !case_result_failed_check(result);
}

ResultDocument *result_document_new(const char *revision, const char *machine)
{
    ResultDocument *document = g_new(ResultDocument, 1);
    document->revision = g_strdup(revision);
    document->machine = g_strdup(machine);
    document->cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_result_free);
    return document;
}

void result_document_free(ResultDocument *document)
{
    if (!document)
        return;
    g_free(document->revision);
    g_free(document->machine);
    g_ptr_array_unref(document->cases);
    g_free(document);
}

static void digest_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

static void digest_number(GChecksum *sum, guint32 number)
{
    g_checksum_update(sum, (const guchar *)&number, sizeof number);
}

static void digest_case(GChecksum *sum, const CaseResult *result)
{
    const char *texts[] = {result->pipeline, result->model,       result->counters,
                           result->message,  result->failed_pass, result->definition};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        digest_text(sum, texts[i]);
    digest_text(sum, case_status_name(result->status));
    digest_number(sum, result->checks->len);
    FOR_EACH (const Check, check, result->checks) {
        digest_text(sum, check->name);
        digest_text(sum, check->message);
        digest_number(sum, check->ok);
    }
    digest_number(sum, result->series->len);
    FOR_EACH (const Series, series, result->series) {
        digest_text(sum, series->pass);
        digest_text(sum, series->metric);
        digest_number(sum, series->values->len);
        g_checksum_update(sum, (const guchar *)series->values->data,
                          (gssize)(series->values->len * sizeof(double)));
    }
}

char *result_document_digest(const ResultDocument *document)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    digest_text(sum, document->revision);
    digest_text(sum, document->machine);
    FOR_EACH (const CaseResult, result, document->cases)
        digest_case(sum, result);
    return g_strdup(g_checksum_get_string(sum));
}
