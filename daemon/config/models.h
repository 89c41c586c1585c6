/* A pipeline's models: what its patterns match, and its share of the corpus. */
#pragma once

#include "daemon/config/config.h"

/* Paths as matched, each once. Nothing is fetched. `**` stands for any folders.
 * A pattern without a match fails. A schedule, which may be NULL, narrows the corpus. */
GPtrArray *models_find(const Config *config, const PipelineConfig *pipeline,
                       const Schedule *schedule, GError **error);
/* The file of a model, which may be a folder. */
char *models_file(const Config *config, const char *model, GError **error);
/* Fails when any pipeline has no models. */
bool models_check(const Config *config, GError **error);
