/* A pipeline's models: what its patterns match, and its share of the corpus. */
#pragma once

#include "daemon/config/config.h"

/* How a model from a compilation database is compiled. */
typedef struct {
    Pipeline pipeline; /* the config's, but with the model's flags before its `args` */
    char *folder;      /* in which the compiler runs */
} ModelEntry;

void model_entry_free(ModelEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelEntry, model_entry_free)

/* Paths as matched, each once. Nothing is fetched. `**` stands for any folders.
 * A pattern without a match fails. A schedule, which may be NULL, narrows the corpus. */
GPtrArray *models_find(const Config *config, const PipelineConfig *pipeline,
                       const Schedule *schedule, GError **error);
/* The same, and in `*entries`, to be freed even on failure, the ModelEntry of each model that has
 * one.
 */
GPtrArray *models_find_entries(const Config *config, const PipelineConfig *pipeline,
                               const Schedule *schedule, GHashTable **entries, GError **error);
/* Each gives the caller the model's ModelEntry, or NULL. */
ModelEntry *entries_take(GHashTable *entries, const char *model);
ModelEntry *models_entry(const Config *config, const PipelineConfig *pipeline, const char *model);
/* The file of a model, which may be a folder. */
char *models_file(const Config *config, const char *model, GError **error);
/* The bytes of that file; 0 when there is none. */
gint64 models_size(const Config *config, const char *model);
/* Fails when any pipeline has no models. */
bool models_check(const Config *config, GError **error);
