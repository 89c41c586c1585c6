/* The parts of the config that have a file of their own. Each reader adds to the Config. */
#pragma once

#include "daemon/config/config.h"

/* GPtrArray of CorpusEntry, from a list, or from lists by the name of their set. */
ReadValue read_corpus;
void corpus_entry_free(gpointer data);
/* GStrv: sets of the corpus, which has been read. */
ReadValue read_set_names;

ReadValue read_pipeline;
void pipeline_config_free(gpointer data);

ReadValue read_schedule;
void schedule_free(gpointer data);
/* Trigger, from a flag or a list of pipelines. */
ReadValue read_trigger;

/* Both fill the SlurmConfig. */
ReadValue read_executor;
ReadValue read_slurm;
SlurmConfig slurm_config_default(void);
void slurm_config_clear(SlurmConfig *slurm);

/* Sets the folders that passwatch writes in, and the store unless that is named. */
void place_state(Config *config);
/* Where revisions are built: somewhere that has no checkout above it. */
char *choose_workshop(const Config *config);
/* Once all else is read. */
bool finish_sandbox(Yaml *yaml, yaml_node_t *root, Config *config, GError **error);

ReadValue read_target;
void target_free(gpointer data);
