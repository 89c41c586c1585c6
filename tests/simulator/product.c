#include "tests/simulator/product.h"

#include "daemon/alerts/announce.h"
#include "daemon/findings/decide.h"
#include "daemon/imports/import.h"
#include "daemon/jobs/jobs.h"
#include "schema/store/alerts.h"
#include "schema/store/findings.h"
#include "schema/store/jobs.h"

#define CONFIG                                                                                     \
    "bisect_budget: %s\n"                                                                          \
    "pipelines: [{name: any, command: [cc, '{model}'], models: [any]}]\n"                          \
    "alerts: [{type: webhook, url: 'http://127.0.0.1:9/never-sent'}]\n"

void answer_clear(Answer *answer)
{
    g_clear_error(&answer->error);
    g_clear_pointer(&answer->verdict, verdict_free);
    g_clear_pointer(&answer->findings, g_ptr_array_unref);
}

void product_open(World *world)
{
    g_autofree char *text = g_strdup_printf(CONFIG, world->has_tight_budget ? "90m" : "1000h");
    g_autoptr(GError) error = NULL;
    world->config = config_parse("passwatch.yaml", text, &error);
    g_assert_no_error(error);
    world->store = store_open(":memory:", &error);
    g_assert_no_error(error);
}

void product_close(World *world)
{
    g_autoptr(Config) config = g_steal_pointer(&world->config);
    g_autoptr(Store) store = g_steal_pointer(&world->store);
}

bool product_is_sound(const World *world)
{
    return !store_has_failed(world->store);
}

Answer product_perform(World *world, Job order)
{
    Store *store = world->store;
    Answer answer = {0};
    gint64 id = store_add_job(store, &order);
    store_move_job(store, id, JOB_RUNNING, NULL);
    for (;; answer.kills++) {
        g_autoptr(Job) job = store_job(store, id);
        g_autoptr(History) history = world_history(world);
        g_autoptr(Executor) executor = world_executor(world, id);
        g_clear_error(&answer.error);
        g_autofree char *tip = jobs_aim(store, job, history, &answer.error);
        if (tip)
            jobs_perform(world->config, store, job, history, executor, tip, &answer.error);
        store_roll_back(store);
        if (!error_is(answer.error, ERROR_INTERRUPTED))
            break;
    }
    store_move_job(store, id, answer.error ? JOB_FAILED : JOB_DONE, answer.error);
    answer.verdict = store_job_verdict(store, id);
    answer.findings = store_job_findings(store, id);
    return answer;
}

void product_accept(World *world, const Finding *finding)
{
    store_begin(world->store);
    findings_decide(world->store, finding, "worth it");
    announce_findings(world->config, world->store);
    store_end(world->store);
}

bool product_import(World *world, ResultDocument *document)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new();
    g_ptr_array_add(documents, document);
    g_autoptr(History) history = world_history(world);
    g_autoptr(Verdict) verdict = verdict_new();
    return import_documents(world->config, world->store, history, documents, verdict, NULL) == 1;
}

GPtrArray *product_findings(const World *world)
{
    FindingFilter filter = {.first_origin = ORIGIN_BRANCH, .last_origin = ORIGIN_IMPORT};
    return store_findings(world->store, &filter, WHOLE_LIST);
}

bool product_next_alert(World *world, News *news)
{
    g_autoptr(GPtrArray) alerts = store_next_alerts(world->store);
    if (alerts->len == 0)
        return false;
    const Alert *alert = alerts->pdata[0];
    const json_t *about = json_array_get(json_object_get(alert->payload, "findings"), 0);
    news->finding = json_integer_value(json_object_get(about, "id"));
    g_strlcpy(news->event, json_get_text(alert->payload, "event"), sizeof news->event);
    store_move_alert(world->store, alert->id, ALERT_DELIVERED, 0, NULL);
    return true;
}
