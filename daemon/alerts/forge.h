/* GitHub, GitLab and Gitea. Everything here waits for the network. */
#pragma once

#include "daemon/alerts/client.h"
#include "daemon/config/config.h"

/* The state of a head whose pull request has a newer one. */
#define SUPERSEDED "superseded"

enum {
    MOST_PAGES = 100
};

/* Points into the JSON that it was read from. */
typedef struct {
    int number;
    const char *head; /* a full hash */
    const char *base; /* a branch */
    bool is_open;
    bool is_from_fork; /* or not known to be from the project itself */
} Pull;

/* From any forge's listing or webhook. False when it is no pull request. */
bool forge_read_pull(const json_t *json, Pull *pull);

Client forge_client(const Target *target);
/* Sets the commit's status, and writes or edits the one comment that starts with `marker`. */
bool forge_deliver(const Config *config, const Target *target, Client *client, const char *marker,
                   const json_t *verdict, GError **error);
/* Reads the project with the token, and writes nothing. */
bool forge_try(const Target *target, Client *client, GError **error);
/* A JSON list. Pages count from 1. */
json_t *forge_open_pulls(const Target *target, Client *client, int page, GError **error);
