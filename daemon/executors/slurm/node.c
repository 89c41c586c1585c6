#include "daemon/executors/slurm/node.h"

#include "daemon/build/toolchain.h"
#include "probes/process/supervise.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#include <sys/stat.h>

enum {
    STALE_SECONDS = 90 /* NFS trusts what it has cached of a folder for up to a minute */
};

void node_clear(SlurmNode *node)
{
    g_free(node->host);
    g_free(node->cluster);
    g_free(node->hardware);
    g_free(node->software);
}

bool node_from_json(SlurmNode *node, json_t *json)
{
    SlurmNode read;
    if (json_unpack(json, "{ss ss ss ss}", "host", &read.host, "cluster", &read.cluster, "hardware",
                    &read.hardware, "software", &read.software))
        return false;
    node_clear(node);
    *node = (SlurmNode){g_strdup(read.host), g_strdup(read.cluster), g_strdup(read.hardware),
                        g_strdup(read.software)};
    return true;
}

char *node_kind(const SlurmNode *node)
{
    return g_strconcat(node->hardware, "; software ", node->software, NULL);
}

json_t *node_task_to_json(const char *key, const Process *process)
{
    return json_pack("{ss* so ss* ss* sb sf si}", "key", key, "argv",
                     json_from_words(process->argv), "directory", process->directory, "input",
                     process->input, "joins_streams", process->joins_streams, "timeout",
                     process->timeout, "tail_bytes", (int)process->tail_bytes);
}

bool node_read_answer(json_t *answer, Outcome *outcome, SlurmNode *node)
{
    int end;
    int code;
    double wall_time;
    const char *output;
    const char *tail;
    if (json_unpack(answer, "{si si sF ss ss}", "end", &end, "code", &code, "wall_time", &wall_time,
                    "output", &output, "tail", &tail))
        return false;
    outcome_clear(outcome);
    *outcome =
        (Outcome){end, code, g_string_new(output), g_string_new(tail), .wall_time = wall_time};
    return !node || node_from_json(node, json_object_get(answer, "node"));
}

/* mkdir() is atomic on every shared file system. */
bool node_claim(const char *folder)
{
    g_autofree char *claim = g_build_filename(folder, "claim", NULL);
    return mkdir(claim, 0700) == 0;
}

static bool write_json(const char *folder, const char *name, const json_t *json, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = json_to_text(json);
    return g_file_set_contents(path, text, -1, error);
}

static json_t *describe_self(const json_t *request)
{
    g_auto(GStrv) programs = json_to_words(json_object_get(request, "programs"));
    g_autofree char *hardware = toolchain_hardware();
    g_autofree char *software = toolchain_of_programs((const char *const *)programs);
    return json_pack("{ss ss so ss}", "host", g_getenv("SLURMD_NODENAME"), "cluster",
                     g_getenv("SLURM_CLUSTER_NAME"), "hardware", json_text(hardware), "software",
                     software);
}

/* A case's scratch path is fixed, and jobs of two configs may share a node. */
static bool use_own_scratch(const json_t *request, GError **error)
{
    g_autofree char *root = files_scratch_root(error);
    g_autofree char *own =
        root ? g_build_filename(root, json_get_text(request, "scratch"), NULL) : NULL;
    return own && files_make_folder(own, error) && g_setenv("TMPDIR", own, TRUE);
}

/* The witness is a file at the site, which tells one tree from another. */
static bool sees_right_tree(const json_t *request, int seconds, GError **error)
{
    const char *witness = json_get_text(request, "witness");
    for (int waited = 0; witness; waited++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(witness, &text, NULL, NULL) &&
            g_strcmp0(text, json_get_text(request, "witness_text")) == 0)
            break;
        if (waited == seconds || !supervise_may_go_on(NULL))
            return fail(error, ERROR_INFRASTRUCTURE, "%s is another revision's", witness);
        g_usleep(G_USEC_PER_SEC);
    }
    return true;
}

static bool run_task(const json_t *task, Outcome *outcome, GError **error)
{
    g_auto(GStrv) argv = json_to_words(json_object_get(task, "argv"));
    bool joins_streams = json_is_true(json_object_get(task, "joins_streams"));
    Process process = {.argv = (const char *const *)argv,
                       .directory = json_get_text(task, "directory"),
                       .input = json_get_text(task, "input"),
                       .keeps_output = true,
                       .joins_streams = joins_streams,
                       .timeout = json_number_value(json_object_get(task, "timeout")),
                       .tail_bytes = json_integer_value(json_object_get(task, "tail_bytes"))};
    bool ran = process_run(&process, outcome, error);
    supervise_sweep();
    return ran && supervise_may_go_on(error);
}

static bool answer_tasks(const char *folder, const json_t *request, json_t *self, GError **error)
{
    size_t i;
    json_t *task;
    json_array_foreach (json_object_get(request, "tasks"), i, task) {
        g_auto(Outcome) outcome = {0};
        if (!sees_right_tree(request, STALE_SECONDS, error) || !run_task(task, &outcome, error) ||
            !sees_right_tree(request, 0, error))
            return false;
        g_autoptr(json_t) answer =
            json_pack("{si si sf so so sO}", "end", outcome.end, "code", outcome.code, "wall_time",
                      outcome.wall_time, "output", json_text(outcome.output->str), "tail",
                      json_text(outcome.tail->str), "node", self);
        if (!write_json(folder, json_get_text(task, "key"), answer, error))
            return false;
    }
    return true;
}

bool node_serve(const char *folder, GError **error)
{
    if (!node_claim(folder))
        return true;
    g_autofree char *path = g_build_filename(folder, REQUEST, NULL);
    json_error_t problem;
    g_autoptr(json_t) request = json_load_file(path, 0, &problem);
    if (!request)
        return fail(error, ERROR_INFRASTRUCTURE, "%s", problem.text);
    g_autoptr(json_t) self = describe_self(request);
    g_auto(SlurmNode) node = {0};
    if (!node_from_json(&node, self))
        return fail(error, ERROR_INPUT, "this command is for the inside of a Slurm job");
    g_autofree char *kind = node_kind(&node);
    const char *wanted = json_get_text(request, "kind");
    if (!write_json(folder, NODE, self, error))
        return false;
    if (wanted && !g_str_equal(kind, wanted))
        return fail(error, ERROR_INFRASTRUCTURE, "%s has %s, where this run needs %s", node.host,
                    kind, wanted);
    return use_own_scratch(request, error) && answer_tasks(folder, request, self, error);
}
