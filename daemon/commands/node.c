/* `passwatch node`: what a Slurm job runs. It reads no config and opens no store. */
#include "daemon/executors/slurm/node.h"

#include "daemon/commands/command.h"
#include "probes/process/supervise.h"

ExitStatus command_node(Invocation *call, GError **error)
{
    supervise_start(false);
    return command_parse(call, NULL, error) && node_serve(call->operands[0], error)
               ? EXIT_CLEAN
               : EXIT_INFRASTRUCTURE;
}
