/* Builds revisions in our own checkout, and keeps their artifacts. The worker's alone. */
#pragma once

#include "daemon/build/site.h"
#include "daemon/git/repository.h"
#include "probes/process/process.h"

/* A file among the kept artifacts, which holds their digest. */
#define BUILD_RECORD ".passwatch-build.json"
/* In the checkout: names the task that it is for, until its artifacts are kept. */
#define BUILD_STAMP ".git/passwatch-task"

typedef struct Builder Builder;

/* One run of the build command. */
typedef struct {
    const Builder *builder;
    const char *hash;
    bool cleans;         /* of what earlier builds left */
    bool is_incremental; /* it builds on what they left */
    bool is_recalled;    /* it ran for an earlier worker, and the checkout has changed since */
    Process process;
    Outcome outcome;
} BuildAttempt;

struct Builder {
    const Config *config;
    const Repository *repository;
    const char *recipe; /* artifacts are kept by revision and recipe */
    gint64 job;
    /* The executor's part. `run` calls builder_prepare(), and gives the process its outcome. */
    bool (*run)(BuildAttempt *attempt, GError **error);
    VacateSite *vacate;
    gpointer host;
};

typedef struct {
    char *failure; /* with the end of the log; NULL when it built */
    char *digest;  /* of the artifacts */
    gint64 job;    /* that made it */
} Build;

void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Where the artifacts are at present. */
char *builder_locate(const Builder *builder, const char *hash);
/* NULL when the artifacts are not kept, or lead to something that has changed since. */
Build *builder_find(const Builder *builder, const char *hash);
/* The hashes of the other revisions whose kept artifacts are the same as those of `build`. */
GPtrArray *builder_twins(const Builder *builder, const char *hash, const Build *build);
/* NULL for a failure of the infrastructure. A failed build leaves earlier artifacts alone. */
Build *builder_make(const Builder *builder, const char *hash, GError **error);
/* Brings the artifacts, which have to be kept, to the site. */
bool builder_install(const Builder *builder, const char *hash, GError **error);
/* Checks the revision out at the site, for the task that `key` names. */
bool builder_prepare(BuildAttempt *attempt, const char *key, GError **error);
/* Whether the checkout is still for that task. */
bool builder_is_prepared(const Builder *builder, const char *key);
