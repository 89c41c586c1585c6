#include "daemon/bisect/work.h"

#include "daemon/build/site.h"
#include "daemon/queue/queue.h"
#include "reports/render/text.h"
#include "schema/each.h"
#include "schema/store/jobs.h"

static void state_free(gpointer data)
{
    CaseState *state = data;
    g_free(state->terms);
    g_free(state->reason);
    g_free(state->timed_pair);
    g_clear_pointer(&state->noise, g_ptr_array_unref);
    g_free(state);
}

static void start_states(Work *work)
{
    FOR_EACH (Case, item, work->cases) {
        g_hash_table_insert(work->states, item, g_new0(CaseState, 1));
        work_renew_terms(work, item);
    }
}

bool work_open(Work *work, const Config *config, Store *store, Job *job, History *history,
               Executor *executor, GError **error)
{
    *work = (Work){
        .config = config,
        .store = store,
        .job = job,
        .history = history,
        .executor = executor,
        .states = g_hash_table_new_full(NULL, NULL, NULL, state_free),
        .builds =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)build_free),
        .results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_hash_table_unref),
        .same_output = g_hash_table_new(NULL, NULL),
        .known = evidence_list_new(),
        .found = evidence_list_new(),
        .retired = g_ptr_array_new(),
        .by_case = series_table_of_lists(),
        .details = findings_new(),
        .trouble = g_string_new(NULL),
    };
    if (!(work->cases = executor->find_cases(executor, job, error)))
        return false;
    start_states(work);
    store_begin(store);
    FOR_EACH (Case, item, work->cases)
        item->id = store_case_id(store, item->pipeline, item->model, item->definition);
    return store_commit(store, error);
}

void work_close(Work *work)
{
    if (!work->config)
        return;
    g_clear_pointer(&work->cases, g_ptr_array_unref);
    g_hash_table_unref(work->states);
    g_hash_table_unref(work->builds);
    g_hash_table_unref(work->results);
    g_hash_table_unref(work->same_output);
    g_ptr_array_unref(work->known);
    g_ptr_array_unref(work->found);
    g_ptr_array_unref(work->retired);
    g_hash_table_unref(work->by_case);
    g_ptr_array_unref(work->details);
    g_string_free(work->trouble, TRUE);
    g_free(work->fix.remainder);
}

void work_start_head(Work *work, int position)
{
    work->head = position;
    work->deadline = 0;
    g_hash_table_remove_all(work->results);
    start_states(work);
}

CaseState *work_state(const Work *work, const Case *item)
{
    return g_hash_table_lookup(work->states, item);
}

void work_renew_terms(Work *work, const Case *item)
{
    CaseState *state = work_state(work, item);
    g_autofree char *facts = g_strjoin(" ", item->definition, item->toolchain, item->counters,
                                       work->executor->machine, NULL);
    g_free(state->terms);
    state->terms = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    state->terms[16] = '\0';
    g_clear_pointer(&state->noise, g_ptr_array_unref);
}

GPtrArray *only_case(Case *item)
{
    GPtrArray *cases = g_ptr_array_new();
    g_ptr_array_add(cases, item);
    return cases;
}

void work_say(Work *work, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *raw = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *line = text_one_line(raw);
    g_printerr("%s\n", line);
    store_set_progress(work->store, work->job->id, line);
}

void work_leave_out(Work *work, const Case *item, const char *format, ...)
{
    CaseState *state = work_state(work, item);
    va_list values;
    va_start(values, format);
    if (!state->reason)
        state->reason = g_strdup_vprintf(format, values);
    va_end(values);
}

void work_complain(Work *work, const Case *item, const char *hash, const char *cause)
{
    CaseState *state = work_state(work, item);
    g_autofree char *site = site_path(work->config);
    bool is_not_kept = g_str_has_prefix(cause, "cannot start") && strstr(cause, site);
    g_autofree char *reason =
        g_strdup_printf("at " SHORT_HASH ": %s%s", hash, cause,
                        is_not_kept ? "; is it among `build.artifacts`?" : "");
    if (!state->is_troubled && !strstr(work->trouble->str, cause))
        g_string_append_printf(work->trouble, "\n%s on %s %s", item->pipeline, item->model, reason);
    work_leave_out(work, item, "%s", reason);
}

void work_give_up(Work *work, const Case *item, const char *hash, const char *cause)
{
    CaseState *state = work_state(work, item);
    work_complain(work, item, hash, cause);
    state->is_troubled = true;
    state->is_compared = false;
}

bool work_is_first_try(const Work *work, const Case *item, const char *hash)
{
    g_autofree char *name = g_strconcat("unmeasured ", hash, work_state(work, item)->terms, NULL);
    g_autofree char *job = g_strdup_printf("%" G_GINT64_FORMAT, work->job->id);
    g_autofree char *first_job = store_setting(work->store, name);
    if (!first_job)
        store_set_setting(work->store, name, job);
    return !first_job || g_str_equal(first_job, job);
}

bool work_may_go_on(Work *work, GError **error)
{
    g_autoptr(Job) next =
        work->has_advanced && !work->job->is_at_desk ? queue_next(work->config, work->store) : NULL;
    return !next || next->source >= work->job->source ||
           fail(error, ERROR_INTERRUPTED, "stepping aside for job %" G_GINT64_FORMAT, next->id);
}
