/* passwatch.yaml, read and checked. But for its Guard, a Config never changes. It is shared by
 * reference count. */
#pragma once

#include "daemon/config/cron.h"
#include "daemon/config/forges.h"
#include "daemon/config/secrets.h"
#include "passes/compile/pipeline.h"
#include "probes/process/sandbox.h"
#include "schema/store/store.h"

#define DEFAULT_CONFIG "passwatch.yaml"
#define DEFAULT_BRANCH "main"
#define STATE_FOLDER ".passwatch"
#define BRANCHES_FOLDER STATE_FOLDER "/branches"
#define STORE_FILE "passwatch.db"

/* Models of the corpus: a pattern, or one file from an address. */
typedef struct {
    char *set;
    char *pattern; /* for an address, where its file is kept */
    Secret url;
    char *sha256;
    char *place;
} CorpusEntry;

typedef struct {
    Pipeline pipeline;
    GStrv patterns;         /* of its models */
    GStrv sets;             /* of the corpus; NULL: all, unless it has patterns */
    GStrv formats;          /* the extensions of the models that it takes, or NULL */
    GHashTable *thresholds; /* metric -> double */
    GHashTable *sources;    /* pass -> GStrv of git pathspecs */
    char *counters;         /* may be "auto" */
    int max_repeats;
    bool has_own_passes; /* not its preset's */
    char *place;
    char *models_place;
} PipelineConfig;

typedef struct {
    char *name;
    char *line;
    Cron cron;
    GTimeZone *zone;
    GStrv pipelines; /* NULL: all */
    GStrv sets;      /* of the corpus; NULL: all */
} Schedule;

/* Something other than the clock that starts jobs. */
typedef struct {
    bool is_on;
    GStrv pipelines; /* NULL: all */
} Trigger;

/* Where alerts go. */
typedef struct {
    char *name;
    char *type;
    const Forge *forge; /* NULL for Slack or a webhook */
    Secret url;
    Secret token;  /* a forge's */
    Secret secret; /* signs a webhook */
    char *project;
    char *context;
    char *api_version;
} Target;

typedef struct {
    char *command;
    GStrv artifacts;
    double timeout;
    int keep;
    bool incremental;
    Sandbox sandbox; /* also around what the build made */
} BuildConfig;

typedef struct {
    bool is_on;
    char *partition;
    char *constraint;
    GStrv options;       /* for sbatch */
    GStrv build_options; /* NULL: a whole node */
    int batch;           /* cases in one Slurm job */
    int jobs;            /* in Slurm's queue at a time */
    int attempts;
    double patience;
} SlurmConfig;

typedef struct {
    char *host;
    int port;
    char *url; /* under which others reach the daemon */
    Secret token;
    Secret hook_secret;
    bool is_public;
} ApiConfig;

/* Raised for good by a process that is to run code from off the branch; see daemon/build/home.h. */
typedef struct {
    Sandbox sandbox;     /* takes the place of the config's, once it hides anything */
    bool hides_settings; /* that other builds go by */
} Guard;

typedef struct {
    char *path;
    char *text;
    char *directory; /* absolute */
    char *state;    /* STATE_FOLDER, or beside a config of another branch, one in BRANCHES_FOLDER */
    char *workshop; /* holds the site: `state`, unless that lies in a checkout */
    char *run_memory; /* in it: the figures of each case's produced code */
    char *cache;      /* in it: what builds keep for the next, such as compiler caches */
    char *store;      /* the database; by default in it too */
    bool wants_sandbox;
    Guard *guard;
    Secret repository;
    char *branch;
    char *ref; /* its full name */
    char *machine;
    BuildConfig build;
    SlurmConfig slurm;
    double bisect_budget;
    int cores;            /* for cases that run side by side; 0: all */
    double memory;        /* likewise; 0: what is available */
    double reduce_budget; /* for each finding; 0: the daemon reduces none */
    GPtrArray *corpus;    /* CorpusEntry */
    GPtrArray *pipelines; /* PipelineConfig */
    GPtrArray *schedules; /* Schedule */
    GPtrArray *targets;   /* Target */
    Trigger on_push;
    Trigger on_pull_request;
    double poll;
    ApiConfig api;
    Vault vault;
} Config;

/* `path` may be NULL for the default. */
Config *config_load(const char *path, GError **error);
Config *config_parse(const char *path, const char *text, GError **error);
Config *config_ref(Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* Creates the state folder if need be. */
Store *config_open_store(const Config *config, GError **error);
/* NULL when it is turned off, or when none works here. */
const Sandbox *config_sandbox(const Config *config);
/* Fails with the reason why no pull request may run. */
bool config_allows_pulls(const Config *config, GError **error);
/* Fails for a name that is no pipeline's. `names` may be NULL. */
bool config_has_pipelines(const Config *config, GStrv names, GError **error);
/* `names` is NULL or empty for all. */
bool pipeline_is_chosen(GStrv names, const char *pipeline);
bool pipeline_config_takes_corpus(const PipelineConfig *config);
const PipelineConfig *config_pipeline(const Config *config, const char *name);
const Schedule *config_schedule(const Config *config, const char *name);
/* Fails when one of its secrets is not to be had. */
bool target_is_usable(const Target *target, GError **error);

const Target *config_target(const Config *config, const char *name);
/* False for NULL. */
bool host_is_loopback(const char *host);
