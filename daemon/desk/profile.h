/* Profiles one pass on one case or on all, at one revision or between two, outside any job. */
#pragma once

#include "daemon/desk/site_hold.h"
#include "daemon/explain/corpus.h"

/* What was asked for, of which any part may be left open. It owns all but the config. */
typedef struct {
    const Config *config;
    char *pipeline;
    char *model;
    char *pass;
    char *metric;
    gboolean of_produced;
    gint64 finding;
    char *base; /* these two are names, then hashes; or folders; or NULL */
    char *head;
    /* Set by profile_request_answer(): */
    char *former_pass;
    char *merged; /* as in ProfiledPair */
    SiteHold hold;
    Executor *executor;
    Profile *before;
    Profile *after;
    ProfileDifference *difference;
    json_t *ranking; /* NULL for one case */
} ProfileRequest;

void profile_request_clear(ProfileRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileRequest, profile_request_clear)

bool profile_request_answer(ProfileRequest *request, Store *store, GError **error);
