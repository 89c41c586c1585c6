#include "daemon/executors/slurm/batch.h"

#include "daemon/build/toolchain.h"
#include "probes/process/supervise.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/store/jobs.h"

#include <glib/gstdio.h>

#define LOG "log"

enum {
    LOG_CHARACTERS = 1000
};

static char *path_of(const Config *config, const char *kind, const char *name)
{
    return g_build_filename(config->state, "slurm", kind, name, NULL);
}

static char *answers_of(const Config *config, gint64 job)
{
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, job);
    return path_of(config, "answers", name);
}

static json_t *load_json(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_load_file(path, 0, NULL);
}

static gint64 job_of(const Batch *batch)
{
    return json_integer_value(json_object_get(batch->request, "job"));
}

void batch_free(gpointer data)
{
    Batch *batch = data;
    slurm_job_clear(&batch->slurm);
    g_free(batch->folder);
    json_decref(batch->request);
    g_free(batch->ending);
    node_clear(&batch->node);
    g_free(batch);
}

static Batch *add_batch(GPtrArray *batches, const char *folder, json_t *request)
{
    Batch batch = {.slurm.name = g_path_get_basename(folder),
                   .folder = g_strdup(folder),
                   .request = json_incref(request)};
    g_ptr_array_add(batches, g_memdup2(&batch, sizeof batch));
    return batches->pdata[batches->len - 1];
}

GPtrArray *batches_load(const Config *config)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func(batch_free);
    g_autofree char *root = path_of(config, "batches", NULL);
    g_autoptr(GDir) entries = g_dir_open(root, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *folder = g_build_filename(root, name, NULL);
        g_autoptr(json_t) request = load_json(folder, REQUEST);
        add_batch(batches, folder, request);
    }
    return batches;
}

GStrv batch_keys(const Batch *batch)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    size_t i;
    json_t *task;
    json_array_foreach (json_object_get(batch->request, "tasks"), i, task)
        g_strv_builder_add(keys, json_get_text(task, "key"));
    return g_strv_builder_end(keys);
}

/* The log is not left to --output, which reads a % in the path as a pattern. */
static char *script_of(const Batch *batch)
{
    g_autofree char *program = toolchain_self();
    g_autofree char *quoted_program = g_shell_quote(program);
    g_autofree char *folder = g_shell_quote(batch->folder);
    return g_strdup_printf("#!/bin/sh\nexec %s node %s >>%s/" LOG " 2>&1\n", quoted_program, folder,
                           folder);
}

/* Answers hold output from before its secrets are masked. */
static bool make_private(const char *folder, GError **error)
{
    return g_mkdir_with_parents(folder, 0700) == 0 || files_fail(error, "create", folder);
}

bool batches_submit(const Config *config, GPtrArray *batches, json_t *request, Placement placement,
                    const char *host, GError **error)
{
    gint64 job = json_integer_value(json_object_get(request, "job"));
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strdup_printf("passwatch-%" G_GINT64_FORMAT "-%.13s", job, unique);
    g_autofree char *folder = path_of(config, "batches", name);
    g_autofree char *answers = answers_of(config, job);
    g_autofree char *path = g_build_filename(folder, REQUEST, NULL);
    g_autofree char *text = json_to_text(request);
    if (!make_private(answers, error) || !make_private(folder, error) ||
        !g_file_set_contents_full(path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, error))
        return false;
    Batch *batch = add_batch(batches, folder, request);
    g_autofree char *script = script_of(batch);
    batch->is_refused = !slurm_submit(config, &batch->slurm, placement, host, script, error);
    return !batch->is_refused;
}

static bool reports_success(json_t *answer)
{
    g_auto(Outcome) outcome = {0};
    if (!node_read_answer(answer, &outcome, NULL) || !outcome_succeeded(&outcome))
        return false;
    g_autoptr(json_t) json = json_loads(outcome.output->str, 0, NULL);
    g_autoptr(ResultDocument) document = json ? result_document_from_json(json, NULL) : NULL;
    return !document || case_result_passes(document->cases->pdata[0]);
}

/* Slurm's signals and memory limit reach the compiler too, so a failure counts only in a job that
 * ran to its end. */
static void keep_answers(const Config *config, const Batch *batch)
{
    g_auto(GStrv) keys = batch_keys(batch);
    g_autoptr(json_t) last = *keys ? load_json(batch->folder, keys[g_strv_length(keys) - 1]) : NULL;
    bool is_whole = last && (batch->slurm.phase == SLURM_UNLISTED ||
                             g_str_equal(batch->slurm.state, "COMPLETED"));
    g_autofree char *answers = answers_of(config, job_of(batch));
    for (char **key = keys; *key; key++) {
        g_autoptr(json_t) answer = is_whole ? NULL : load_json(batch->folder, *key);
        g_autofree char *from = g_build_filename(batch->folder, *key, NULL);
        g_autofree char *to = g_build_filename(answers, *key, NULL);
        if (is_whole || reports_success(answer))
            g_rename(from, to);
    }
}

static char *describe_ending(const Config *config, const Batch *batch)
{
    const SlurmJob *job = &batch->slurm;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Slurm job %s ", job->id ? job->id : job->name);
    if (job->phase == SLURM_ENDED)
        g_string_append_printf(text, "ended as %s", job->state);
    else
        g_string_append(text, "is no longer known");
    g_autofree char *path = g_build_filename(batch->folder, LOG, NULL);
    g_autofree char *log = NULL;
    if (!g_file_get_contents(path, &log, NULL, NULL) && g_strcmp0(job->state, "FAILED") == 0)
        log = g_strdup_printf("its node may not see %s", config->state);
    if (log && *g_strchomp(log)) {
        g_autofree char *end = text_keep_end(log, LOG_CHARACTERS);
        g_string_append_printf(text, ": %s", end);
    }
    return g_string_free(text, FALSE);
}

static void close_batch(const Config *config, Batch *batch)
{
    g_autoptr(json_t) node = load_json(batch->folder, NODE);
    node_from_json(&batch->node, node);
    batch->ending = describe_ending(config, batch);
    keep_answers(config, batch);
    files_remove_tree(batch->folder);
}

bool batches_look(const Config *config, const GPtrArray *batches, GError **error)
{
    if (batches->len > 0 && !slurm_look(config, batches, error))
        return false;
    FOR_EACH (Batch, batch, batches) {
        if (batch->ending ||
            (batch->slurm.phase != SLURM_UNLISTED && batch->slurm.phase != SLURM_ENDED))
            continue;
        /* An unlisted job may have been accepted late. With the claim ours, it can never run. */
        if (batch->slurm.phase == SLURM_ENDED || batch->was_missed || node_claim(batch->folder))
            close_batch(config, batch);
        batch->was_missed = true;
    }
    return true;
}

/* Closes those that have not started, for which no controller is needed. Yields the others. */
static GPtrArray *cancel(const Config *config, const GPtrArray *batches)
{
    GPtrArray *started = g_ptr_array_new();
    FOR_EACH (Batch, batch, batches) {
        if (node_claim(batch->folder))
            close_batch(config, batch);
        else
            g_ptr_array_add(started, batch);
    }
    slurm_cancel(config, batches);
    return started;
}

static bool await_ends(const Config *config, GPtrArray *started, GError **error)
{
    gint64 since = g_get_monotonic_time();
    while (started->len > 0) {
        g_autoptr(GError) problem = NULL;
        bool answers = batches_look(config, started, &problem);
        for (guint i = started->len; i-- > 0;)
            if (((Batch *)started->pdata[i])->ending)
                g_ptr_array_remove_index(started, i);
        if (started->len == 0)
            break;
        const Batch *first = started->pdata[0];
        if (g_error_matches(problem, PROBES_ERROR, PROBES_ERROR_NO_PROGRAM) ||
            (double)(g_get_monotonic_time() - since) > config->slurm.patience * G_USEC_PER_SEC)
            return fail(error, ERROR_INFRASTRUCTURE,
                        "the Slurm job %s may still use the build folder: %s. If it is gone, "
                        "remove %s",
                        first->slurm.name, answers ? "it does not end" : problem->message,
                        first->folder);
        if (answers) /* it may have been down when we first asked */
            slurm_cancel(config, started);
        if (!slurm_pause(since, error))
            return false;
    }
    return true;
}

bool batches_recall(const Config *config, const GPtrArray *batches, GError **error)
{
    /* A worker that is to stop leaves the batches as they are, for the next. */
    if (!supervise_may_go_on(error))
        return false;
    g_autoptr(GPtrArray) all = batches ? NULL : batches_load(config);
    batches = batches ? batches : all;
    if (batches->len == 0)
        return true;
    fprintf(stderr, "Ending %u Slurm job%s of earlier work\n", batches->len,
            batches->len == 1 ? "" : "s");
    g_autoptr(GPtrArray) started = cancel(config, batches);
    return await_ends(config, started, error);
}

json_t *batches_answer(const Config *config, gint64 job, const char *key)
{
    g_autofree char *answers = answers_of(config, job);
    return load_json(answers, key);
}

static bool is_over(Store *store, gint64 id, gint64 abandoned)
{
    g_autoptr(Job) job = store_job(store, id);
    return id == abandoned || !job || job_has_ended(job);
}

void batches_tidy(const Config *config, Store *store, gint64 abandoned)
{
    g_autoptr(GPtrArray) batches = batches_load(config);
    for (guint i = batches->len; i-- > 0;)
        if (!is_over(store, job_of(batches->pdata[i]), abandoned))
            g_ptr_array_remove_index(batches, i);
    g_ptr_array_unref(cancel(config, batches));

    g_autofree char *root = path_of(config, "answers", NULL);
    g_autoptr(GDir) entries = g_dir_open(root, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *answers = g_build_filename(root, name, NULL);
        if (is_over(store, g_ascii_strtoll(name, NULL, 10), abandoned))
            files_remove_tree(answers);
    }
}
