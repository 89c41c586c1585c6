/* `passwatch init`: a config that works. */
#include "daemon/commands/command.h"

#include "daemon/config/example.h"

ExitStatus command_init(Invocation *call, GError **error)
{
    if (!command_parse(call, NULL, error))
        return EXIT_BAD_INPUT;
    const char *path = call->config_path ? call->config_path : DEFAULT_CONFIG;
    if (example_write(path, error))
        printf("Wrote %s and models/example.c. Next: passwatch measure\n", path);
    return EXIT_CLEAN;
}
