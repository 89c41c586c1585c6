/* The inside of a Slurm job, and the files through which it talks to the worker.
 *
 * A batch's folder holds REQUEST. The node claims the folder, describes itself in NODE, and runs
 * the request's tasks in turn. Each task's answer is a file that is named after its key. */
#pragma once

#include "probes/process/process.h"
#include "schema/base/json.h"

#define REQUEST "request.json"
#define NODE "node.json"

typedef struct {
    char *host;
    char *cluster;
    char *hardware;
    char *software; /* a digest of passwatch, the C library and the installed compilers */
} SlurmNode;

void node_clear(SlurmNode *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlurmNode, node_clear)
/* False when `json` describes no node. */
bool node_from_json(SlurmNode *node, json_t *json);
/* Nodes of one kind give figures that can be compared. */
char *node_kind(const SlurmNode *node);

json_t *node_task_to_json(const char *key, const Process *process);
/* False when `answer` is none. `node` may be NULL. */
bool node_read_answer(json_t *answer, Outcome *outcome, SlurmNode *node);

/* Succeeds once for each folder. A job that does not get the claim touches nothing. */
bool node_claim(const char *folder);
bool node_serve(const char *folder, GError **error);
