/* Probe plugins, each built against the headers of the tool that loads it. */
#pragma once

#include "daemon/config/config.h"

/* The folder in which a user's plugins are kept. */
char *plugin_cache(void);
/* The plugin for an installed tool, from the user's cache; the first use builds it. */
char *plugin_for_tool(const Config *config, const Pipeline *pipeline, const char *tool,
                      GError **error);
/* Builds the plugin for the tool in `build` into the folder `artifacts`. A failure is kept there.
 */
void plugin_add_to_artifacts(const Config *config, const Pipeline *pipeline, const char *build,
                             const char *artifacts);
/* The plugin that was added to the artifacts which are now at `build`. */
char *plugin_in_artifacts(const Pipeline *pipeline, const char *build, GError **error);
