#include "daemon/queue/schedules.h"

#include "daemon/alerts/announce.h"
#include "daemon/queue/queue.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"

#define TOPIC "schedule_served"

enum {
    LATE_SECONDS = 3600, /* a restart is no missed slot */
    /* After a small step back, slots that have run must not run again. After one this large the
     * earlier time was wrong, and waiting for it would silence the schedule. */
    WRONG_CLOCK_SECONDS = 2 * 86400,
};

/* A changed line starts afresh: the slots that it would have had were never missed. */
static char *key_of(const Schedule *schedule)
{
    return g_strjoin(" ", schedule->name, schedule->line,
                     g_time_zone_get_identifier(schedule->zone), NULL);
}

static gint64 served_until(Store *store, const Schedule *schedule, gint64 now)
{
    g_autofree char *key = key_of(schedule);
    gint64 served = store_moment(store, TOPIC, key);
    return served > now + WRONG_CLOCK_SECONDS ? 0 : served;
}

gint64 schedules_next_slot(Store *store, const Schedule *schedule, gint64 now)
{
    gint64 served = served_until(store, schedule, now);
    return cron_next(&schedule->cron, schedule->zone, served ? served : now);
}

static void fire(const Config *config, Store *store, const Schedule *schedule, gint64 slot,
                 gint64 now)
{
    g_autoptr(Job) last = store_last_job_of_schedule(store, schedule->name);
    g_autoptr(json_t) time = json_time(slot);
    g_autofree char *cause = NULL;
    if (now - slot >= LATE_SECONDS)
        cause = g_strdup_printf("passwatch was not running at %s; the slot runs now",
                                json_string_value(time));
    else if (last && last->state == JOB_QUEUED && now - last->created >= LATE_SECONDS)
        cause = g_strdup_printf("job %" G_GINT64_FORMAT " of the slot before is still waiting",
                                last->id);
    if (cause)
        announce_missed_slot(config, store, schedule, cause);
    queue_add_schedule(store, schedule);
}

void schedules_fire(const Config *config, Store *store, gint64 now)
{
    FOR_EACH (const Schedule, schedule, config->schedules) {
        gint64 slot = schedules_next_slot(store, schedule, now);
        if (slot > now && served_until(store, schedule, now))
            continue;
        g_autofree char *key = key_of(schedule);
        store_begin(store);
        store_set_moment(store, TOPIC, key, now);
        if (slot <= now)
            fire(config, store, schedule, slot, now);
        store_end(store);
    }
}
