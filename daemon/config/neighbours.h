/* Configs in one folder hide each other's secrets. Each leaves a note of where its own are, which
 * still holds while that config is broken or gone. */
#pragma once

#include "daemon/config/config.h"

void neighbours_tell(const Config *config);
/* Adds the others' configs, stores and secret files to `hidden`, and their variables to the vault.
 */
void neighbours_hide(Config *config, GStrvBuilder *hidden);
