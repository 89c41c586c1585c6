/* The outbox. Each target gets its alerts in the order in which they were added. */
#pragma once

#include "schema/base/json.h"
#include "schema/store/store.h"

typedef enum {
    ALERT_WAITING,
    ALERT_DELIVERED,
    ALERT_ABANDONED,
} AlertState;

extern const char *const ALERT_STATES[];

typedef struct {
    gint64 id;
    char *delivery; /* the same in every attempt, so that a receiver can drop repeats */
    char *target;
    json_t *payload;
    AlertState state;
    int attempts;
    gint64 due;
    char *error;
    gint64 created;
} Alert;

void store_add_alert(Store *store, const char *target, const json_t *payload);
/* The oldest waiting Alert of each target, due or not. */
GPtrArray *store_next_alerts(Store *store);
/* The newest that wait or were given up. */
GPtrArray *store_undelivered_alerts(Store *store, int limit);
/* Records an attempt. */
void store_move_alert(Store *store, gint64 id, AlertState state, gint64 due, const char *error);
void store_postpone_alert(Store *store, gint64 id, gint64 due);
/* Makes every undelivered alert due now. */
void store_retry_alerts(Store *store);
gint64 store_count_alerts(Store *store, AlertState state);
