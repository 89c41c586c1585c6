/* Prometheus's text format. */
#include "daemon/http/request.h"

#include "schema/base/each.h"
#include "schema/store/alerts.h"
#include "schema/store/jobs.h"

static void add_gauge(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static void add_sample(GString *out, const char *name, const char *label, const char *text,
                       gint64 value)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(out, "%s{%s=\"%s\"} %" G_GINT64_FORMAT "\n", name, label, escaped->str,
                           value);
}

json_t *handle_metrics(Request *request, GError **error G_GNUC_UNUSED)
{
    static const char LAST_SUCCESS[] = "passwatch_schedule_last_success_timestamp_seconds";
    Store *store = request->project.store;
    g_autoptr(GString) out = g_string_new(NULL);
    add_gauge(out, "passwatch_open_findings", "Open findings on the branch.");
    g_string_append_printf(out, "passwatch_open_findings %" G_GINT64_FORMAT "\n",
                           store_count_open_findings(store));
    add_gauge(out, "passwatch_jobs", "Jobs by state.");
    for (JobState state = 0; JOB_STATES[state]; state++)
        add_sample(out, "passwatch_jobs", "state", JOB_STATES[state],
                   store_count_jobs(store, state));
    add_gauge(out, "passwatch_alerts", "Alerts by state.");
    for (AlertState state = 0; ALERT_STATES[state]; state++)
        add_sample(out, "passwatch_alerts", "state", ALERT_STATES[state],
                   store_count_alerts(store, state));
    add_gauge(out, LAST_SUCCESS, "When a job of the schedule last ended well; 0 for never.");
    FOR_EACH (const Schedule, schedule, request->project.config->schedules)
        add_sample(out, LAST_SUCCESS, "schedule", schedule->name,
                   store_moment(store, "schedule_done", schedule->name));
    request->content_type = "text/plain; version=0.0.4; charset=utf-8";
    return json_text(out->str);
}
