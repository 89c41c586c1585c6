#include "daemon/engine/engine.h"

#include "daemon/alerts/outbox.h"
#include "daemon/build/locks.h"
#include "daemon/config/models.h"
#include "daemon/engine/poll.h"
#include "daemon/http/server.h"
#include "daemon/queue/queue.h"
#include "daemon/queue/schedules.h"
#include "daemon/reduce/kept.h"
#include "reports/render/text.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/store/jobs.h"

#include <curl/curl.h>
#include <sys/mman.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>
#include <uv.h>

enum {
    TICK_MILLISECONDS = 250, /* other processes queue and cancel jobs without telling us */
    RETRY_MILLISECONDS = 1000,
    WORKER_DEATHS = 5, /* in a row, before the job fails */
};

typedef struct Engine Engine;

/* Work that waits for the network, and so runs in libuv's thread pool. */
typedef struct {
    uv_work_t request;
    bool (*perform)(const Config *config, GError **error);
    Config *config; /* not NULL while it runs */
    GError *error;
    guint64 not_before;
} Errand;

struct Engine {
    Config *config;
    Store *store;
    gint64 only_job; /* of a command; 0 in the daemon */
    Server *server;
    uv_loop_t loop;
    uv_timer_t timer;
    uv_async_t wake;
    uv_signal_t signals[3];
    uv_process_t worker;
    gint64 working_on; /* 0 once the worker's handle is closed */
    guint64 work_not_before;
    int deaths;
    gint64 idle_after; /* the job after which no finding was left to reduce */
    bool has_said_waiting;
    Errand delivery;
    Errand poll;
    bool is_stopping;
    char *complaint; /* the latest, which is not logged twice in a row */
    GError *error;   /* ends a command */
};

static void tick(Engine *engine);

static void complain(Engine *engine, const GError *error)
{
    if (engine->only_job) {
        engine->error = engine->error ? engine->error : g_error_copy(error);
        engine->is_stopping = true;
        return;
    }
    g_autofree char *masked = vault_mask(&engine->config->vault, error->message);
    g_autofree char *line = text_lines(masked);
    if (g_strcmp0(line, engine->complaint) != 0)
        fprintf(stderr, "passwatch: %s\n", line);
    g_free(engine->complaint);
    engine->complaint = g_steal_pointer(&line);
}

static void worker_closed(uv_handle_t *handle)
{
    Engine *engine = handle->loop->data;
    engine->working_on = 0;
    tick(engine);
}

static void worker_ended(uv_process_t *worker, int64_t status, int signal_number)
{
    Engine *engine = worker->loop->data;
    Store *store = engine->store;
    bool has_died = (status != 0 || signal_number != 0) && !engine->is_stopping;
    engine->deaths = has_died ? engine->deaths + 1 : 0;
    if (has_died) {
        queue_release_reserve(engine->config);
        engine->work_not_before = uv_now(&engine->loop) + RETRY_MILLISECONDS;
    }
    if (engine->deaths >= (engine->only_job ? 1 : WORKER_DEATHS)) {
        g_autoptr(GError) death = g_error_new(
            PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "the worker ended with %s %d",
            signal_number ? "signal" : "status", signal_number ? signal_number : (int)status);
        store_begin(store);
        queue_move(engine->config, store, engine->working_on, JOB_FAILED, death);
        store_end(store);
        engine->deaths = 0;
    }
    g_autoptr(Job) job = engine->only_job ? NULL : store_job(store, engine->working_on);
    if (job) {
        g_autofree char *cause = text_lines(job->error ? job->error : "");
        fprintf(stderr, "Job %" G_GINT64_FORMAT " is %s%s%s\n", job->id, JOB_STATES[job->state],
                *cause ? ": " : "", cause);
    }
    uv_close((uv_handle_t *)worker, worker_closed);
}

/* The worker gets the config that is in force on its standard input, whatever is on disk by now. */
static bool start_worker(Engine *engine, gint64 job, GError **error)
{
    const Config *config = engine->config;
    g_auto(Lock) input = memfd_create("config", MFD_CLOEXEC);
    if (pwrite(input, config->text, strlen(config->text), 0) < 0)
        return files_fail(error, "hand over", config->path);
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job);
    g_autofree char *parent = g_strdup_printf("%d", getpid());
    uv_stdio_container_t streams[] = {{UV_INHERIT_FD, {.fd = input}},
                                      {UV_INHERIT_FD, {.fd = STDERR_FILENO}},
                                      {UV_INHERIT_FD, {.fd = STDERR_FILENO}}};
    uv_process_options_t options = {
        .exit_cb = worker_ended,
        .file = "/proc/self/exe",
        .args = (char *[]){"passwatch", "work", "--config", config->path, id, parent, NULL},
        .flags = UV_PROCESS_DETACHED, /* a signal to our group must leave it time to clean up */
        .stdio_count = G_N_ELEMENTS(streams),
        .stdio = streams,
    };
    engine->working_on = job;
    int code = uv_spawn(&engine->loop, &engine->worker, &options);
    if (code == 0)
        return true;
    engine->work_not_before = uv_now(&engine->loop) + RETRY_MILLISECONDS;
    uv_close((uv_handle_t *)&engine->worker, worker_closed);
    return fail(error, ERROR_INFRASTRUCTURE, "cannot start the worker: %s", uv_strerror(code));
}

/* A reduction can stop at any moment, and goes on from its best model. */
static bool is_in_the_way(const Engine *engine, const Job *job)
{
    g_autoptr(Job) next =
        job->source == SOURCE_IDLE ? queue_next(engine->config, engine->store) : NULL;
    return next && next->id != job->id;
}

/* Only a job changes the findings. One that was cancelled or failed is not queued again at once. */
static void use_idleness(Engine *engine)
{
    g_autoptr(GPtrArray) jobs = store_jobs(engine->store, NULL, (Page){1, 0});
    const Job *last = jobs->len ? jobs->pdata[0] : NULL;
    if (!last || last->id == engine->idle_after)
        return;
    engine->idle_after = last->id;
    gint64 finding = last->source != SOURCE_IDLE || last->state == JOB_DONE
                         ? kept_next_due(engine->config, engine->store)
                         : 0;
    if (finding)
        store_add_job(engine->store,
                      &(Job){.kind = JOB_REDUCE, .source = SOURCE_IDLE, .finding = finding});
}

static bool tend_jobs(Engine *engine, GError **error)
{
    if (engine->working_on) {
        g_autoptr(Job) job = store_job(engine->store, engine->working_on);
        if ((engine->is_stopping ||
             (job && (job->state == JOB_CANCELLED || is_in_the_way(engine, job)))) &&
            !uv_is_closing((uv_handle_t *)&engine->worker))
            uv_process_kill(&engine->worker, SIGTERM);
        return true;
    }
    if (engine->is_stopping || uv_now(&engine->loop) < engine->work_not_before)
        return true;
    g_autoptr(Job) next = queue_next(engine->config, engine->store);
    if (!next && engine->server && engine->config->reduce_budget)
        use_idleness(engine);
    /* A command does its own job, with the config as it reads it, and no other. */
    bool is_ours =
        next && (engine->only_job ? next->id == engine->only_job : next->source != SOURCE_COMMAND);
    if (is_ours && !lock_is_held(engine->config, LOCK_WORKER))
        return start_worker(engine, next->id, error);
    bool is_behind = next && next->source == SOURCE_COMMAND && next->id < engine->only_job;
    if (engine->only_job && (is_ours || is_behind) && !engine->has_said_waiting) {
        fputs(is_ours ? "Waiting for the running job to step aside\n"
                      : "Waiting for the job of an earlier command\n",
              stderr);
        engine->has_said_waiting = true;
    }
    return true;
}

static void errand_perform(uv_work_t *request)
{
    Errand *errand = request->data;
    errand->perform(errand->config, &errand->error);
}

static void errand_done(uv_work_t *request, int status G_GNUC_UNUSED)
{
    Engine *engine = request->loop->data;
    Errand *errand = request->data;
    if (errand->error) {
        queue_release_reserve(engine->config);
        complain(engine, errand->error);
        errand->not_before = MAX(errand->not_before, uv_now(&engine->loop) + RETRY_MILLISECONDS);
    }
    g_clear_error(&errand->error);
    g_clear_pointer(&errand->config, config_unref);
    tick(engine);
}

static void errand_start(Engine *engine, Errand *errand, guint64 pause)
{
    if (errand->config || engine->is_stopping || uv_now(&engine->loop) < errand->not_before)
        return;
    errand->not_before = uv_now(&engine->loop) + pause;
    errand->config = config_ref(engine->config);
    errand->request.data = errand;
    uv_queue_work(&engine->loop, &errand->request, errand_perform, errand_done);
}

static bool is_finished(Engine *engine, bool alerts_are_due)
{
    if (engine->working_on || engine->delivery.config || engine->poll.config)
        return false;
    g_autoptr(Job) job = engine->only_job ? store_job(engine->store, engine->only_job) : NULL;
    return engine->is_stopping || (job && job_has_ended(job) && !alerts_are_due);
}

static void tick(Engine *engine)
{
    const Config *config = engine->config;
    g_autoptr(GError) error = NULL;
    if (engine->server && !engine->is_stopping) {
        schedules_fire(config, engine->store, g_get_real_time() / G_USEC_PER_SEC);
        if (config->on_push.is_on || config->on_pull_request.is_on)
            errand_start(engine, &engine->poll, (guint64)(config->poll * 1000));
    }
    bool is_well = tend_jobs(engine, &error);

    /* A live daemon delivers for everyone. */
    bool alerts_are_due = (engine->server || !lock_is_held(config, LOCK_DAEMON)) &&
                          outbox_has_due(engine->store) && !lock_is_held(config, LOCK_OUTBOX);
    if (alerts_are_due)
        errand_start(engine, &engine->delivery, 0);
    /* The reserve goes only when a write has failed, or whatever fills the disk would take it too.
     */
    if (!store_check(engine->store, is_well ? &error : NULL))
        queue_release_reserve(config);
    if (!error && engine->server && files_disk_is_full(config->state, ""))
        g_set_error(&error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "the disk of %s is full",
                    config->state);
    if (error)
        complain(engine, error);
    if (engine->server)
        server_set_health(engine->server, !error);
    if (is_finished(engine, alerts_are_due))
        uv_stop(&engine->loop);
}

static void on_timer(uv_timer_t *timer)
{
    tick(timer->loop->data);
}

static void on_wake(uv_async_t *wake)
{
    tick(wake->loop->data);
}

static void wake_up(gpointer wake)
{
    uv_async_send(wake);
}

static bool is_fit_to_serve(const Config *config, GError **error)
{
    FOR_EACH (const Target, target, config->targets)
        if (!target_is_usable(target, error))
            return false;
    return secret_require(&config->repository, error) &&
           secret_require(&config->api.token, error) &&
           secret_require(&config->api.hook_secret, error) && models_check(config, error);
}

static void reload(Engine *engine)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_load(engine->config->path, &error);
    if (!config || !is_fit_to_serve(config, &error) ||
        !server_reconfigure(engine->server, config, &error)) {
        g_prefix_error(&error, "the old config stays in force: ");
        g_clear_pointer(&engine->complaint, g_free);
        complain(engine, error);
        return;
    }
    config_unref(engine->config);
    engine->config = g_steal_pointer(&config);
    engine->poll.not_before = 0;
    engine->idle_after = 0;
    fprintf(stderr, "Reloaded %s\n", engine->config->path);
}

static void on_signal(uv_signal_t *handle, int number)
{
    Engine *engine = handle->loop->data;
    if (engine->server)
        sd_notify(0, number == SIGHUP ? "RELOADING=1" : "STOPPING=1");
    if (number == SIGHUP) {
        reload(engine);
        sd_notify(0, "READY=1");
    } else {
        engine->is_stopping = true;
    }
    tick(engine);
}

static void engine_start(Engine *engine, bool reloads)
{
    static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    engine->delivery.perform = outbox_deliver;
    engine->poll.perform = poll_sources;
    uv_loop_init(&engine->loop);
    engine->loop.data = engine;
    uv_async_init(&engine->loop, &engine->wake, on_wake);
    uv_timer_init(&engine->loop, &engine->timer);
    uv_timer_start(&engine->timer, on_timer, TICK_MILLISECONDS, TICK_MILLISECONDS);
    for (guint i = 0; i < G_N_ELEMENTS(SIGNALS) - !reloads; i++) {
        uv_signal_init(&engine->loop, &engine->signals[i]);
        uv_signal_start(&engine->signals[i], on_signal, SIGNALS[i]);
    }
    uv_async_send(&engine->wake);
}

static void close_handle(uv_handle_t *handle, void *unused G_GNUC_UNUSED)
{
    uv_close(handle, NULL);
}

static void engine_end(Engine *engine)
{
    g_clear_pointer(&engine->server, server_stop);
    uv_walk(&engine->loop, close_handle, NULL);
    uv_run(&engine->loop, UV_RUN_DEFAULT);
    int code = uv_loop_close(&engine->loop);
    g_assert_cmpint(code, ==, 0);
    g_free(engine->complaint);
    config_unref(engine->config);
}

Job *engine_run(Config *config, const Job *job, GError **error)
{
    g_autoptr(Store) store = config_open_store(config, error);
    if (!store)
        return NULL;
    /* The lock is held before anyone can see the job, or it would be taken for an orphan. */
    store_begin(store);
    gint64 id = store_add_job(store, job);
    g_auto(Lock) owner = id ? lock_try(config, LOCK_JOBS + id, error) : -1;
    if (*error || !store_commit(store, error))
        return NULL;
    Engine engine = {.config = config_ref(config), .store = store, .only_job = id};
    engine_start(&engine, false);
    uv_run(&engine.loop, UV_RUN_DEFAULT);
    engine_end(&engine);
    if (engine.error) {
        g_propagate_error(error, engine.error);
        return NULL;
    }
    store_begin(store);
    queue_move(config, store, id, JOB_CANCELLED, NULL);
    g_autoptr(Job) ended = store_job(store, id);
    return store_commit(store, error) ? g_steal_pointer(&ended) : NULL;
}

bool engine_serve(Config *config, GError **error)
{
    g_autoptr(Store) store =
        is_fit_to_serve(config, error) ? config_open_store(config, error) : NULL;
    g_auto(Lock) only_daemon = store ? lock_try(config, LOCK_DAEMON, error) : -1;
    if (only_daemon < 0)
        return !*error && fail(error, ERROR_INPUT, "a daemon is already serving %s", config->state);
    Engine engine = {.config = config_ref(config), .store = store};
    engine_start(&engine, true);
    engine.server = server_start(config, wake_up, &engine.wake, error);
    if (engine.server) {
        sd_notify(0, "READY=1");
        uv_run(&engine.loop, UV_RUN_DEFAULT);
    }
    engine_end(&engine);
    return !*error;
}
