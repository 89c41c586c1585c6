#include "probes/hooks/server.h"

#include <signal.h>

struct HookServer {
    Hooks *hooks;
    Exchange *exchange;
    void (*checkpoint)(gpointer data);
    gpointer data;
    GThread *thread;
    atomic_bool is_stopping;
};

/* The compiler can write anything there, so the question is copied and bounded. */
static GPtrArray *read_paths(const Exchange *exchange)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    guint count = MIN(exchange->file_count, EXCHANGE_FILES);
    for (gsize at = 0; paths->len < count && at < EXCHANGE_PATH_BYTES;) {
        char *path = g_strndup(exchange->paths + at, MIN(PATH_MAX, EXCHANGE_PATH_BYTES - at));
        at += strlen(path) + 1;
        g_ptr_array_add(paths, path);
    }
    return paths;
}

static gpointer serve(gpointer data)
{
    HookServer *server = data;
    Exchange *exchange = server->exchange;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    while (sem_wait(&exchange->asked), !server->is_stopping) {
        guint32 question = exchange->question;
        g_autoptr(GPtrArray) paths = read_paths(exchange);
        if (paths->len == 0)
            server->checkpoint(server->data);
        hooks_answer(server->hooks, paths, exchange);
        exchange->answer = question;
        sem_post(&exchange->answered);
    }
    return NULL;
}

HookServer *hook_server_start(Hooks *hooks, Exchange *exchange, void (*checkpoint)(gpointer data),
                              gpointer data)
{
    HookServer *server = g_new0(HookServer, 1);
    server->hooks = hooks;
    server->exchange = exchange;
    server->checkpoint = checkpoint;
    server->data = data;
    hooks_start_run(hooks, exchange);
    sem_init(&exchange->asked, true, 0);
    sem_init(&exchange->answered, true, 0);
    server->thread = g_thread_new("hooks", serve, server);
    return server;
}

double hook_server_stop(HookServer *server)
{
    server->is_stopping = true;
    sem_post(&server->exchange->asked);
    g_thread_join(server->thread);
    hooks_finish_run(server->hooks, server->exchange);
    double waited = (double)server->exchange->waited * 1e-9;
    g_free(server);
    return waited;
}
