/* Builds revisions in our own checkout, and keeps their artifacts. The worker's alone. */
#pragma once

#include "daemon/build/repository.h"
#include "daemon/executors/slurm/cluster.h"

/* A file among the kept artifacts, which holds their digest. */
#define BUILD_RECORD ".passwatch-build.json"

typedef struct {
    const Config *config;
    const Repository *repository;
    const char *recipe; /* artifacts are kept by revision and recipe */
    gint64 job;
    Cluster *cluster; /* where the build command runs; NULL for this machine */
} Builder;

typedef struct {
    char *failure; /* with the end of the log; NULL when it built */
    char *digest;  /* of the artifacts */
    gint64 job;    /* that made it */
} Build;

void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Where the artifacts are at present. */
char *builder_locate(const Builder *builder, const char *hash);
/* NULL when the artifacts are not kept. */
Build *builder_find(const Builder *builder, const char *hash);
/* The hashes of the other revisions whose kept artifacts are the same as those of `build`. */
GPtrArray *builder_twins(const Builder *builder, const char *hash, const Build *build);
/* NULL for a failure of the infrastructure. A failed build leaves earlier artifacts alone. */
Build *builder_make(const Builder *builder, const char *hash, GError **error);
/* Brings the artifacts, which have to be kept, to the site. */
bool builder_install(const Builder *builder, const char *hash, GError **error);
/* The same for a command, which builds them if need be. A failed build is an error. */
bool builder_provide(const Builder *builder, const char *hash, GError **error);
/* Puts a revision's sources, with submodules, in `folder`, which may hold an earlier checkout. */
bool builder_check_out(const Repository *repository, const char *hash, const char *folder,
                       GError **error);
