/* Decides what people are told, and puts it in the outbox, inside the caller's transaction.
 *
 * Slack and webhooks get events. A forge gets the whole verdict on a commit each time, so that its
 * status and its comment can simply be replaced. */
#pragma once

#include "daemon/config/config.h"
#include "schema/finding.h"
#include "schema/job.h"

/* Marks a finding that is never announced. */
#define NOT_NEWS "not news"

/* Alerts each finding of the branch whose state is not the one last announced. */
void announce_findings(const Config *config, Store *store);
/* A job has started, ended, or had one of its findings accepted. */
void announce_job(const Config *config, Store *store, const Job *job);
/* A newer head or base has taken the place of the job's. */
void announce_superseded(const Config *config, Store *store, const Job *job);
void announce_missed_slot(const Config *config, Store *store, const Schedule *schedule,
                          const char *cause);
/* The payload of an event. `finding` and `detail` may be NULL. */
json_t *announce_event(const Config *config, const char *event, const char *text,
                       const Finding *finding, const char *detail);
