/* Models that the corpus names by address. */
#pragma once

#include "daemon/config/config.h"

/* The entry that gives `model` an address, or NULL. */
const CorpusEntry *download_entry(const Config *config, const char *model);
/* Fetches the entry's file unless it is there with the right checksum. */
bool download_model(const Config *config, const CorpusEntry *entry, GError **error);
