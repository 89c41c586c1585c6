#include "passes/coverage/executed.h"

#include "passes/profiles/recording.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

static void add_block(json_t *executed, const Recording *recording, const ProfileBlock *block)
{
    const char *path = recording_module(recording, block);
    if (block->runs == 0 || !*path)
        return;
    if (!json_object_get(executed, path))
        json_object_set_new(executed, path, json_pack("{si s[]}", "instructions", 0, "ranges"));
    json_int_t size = 0;
    for (guint i = 0; i < block->instructions; i++)
        size += recording_lengths(recording, block)[i];
    json_t *instructions = json_object_get(json_object_get(executed, path), "instructions");
    json_integer_set(instructions, json_integer_value(instructions) +
                                       (json_int_t)(block->runs * block->instructions));
    json_t *ranges = json_object_get(json_object_get(executed, path), "ranges");
    json_array_append_new(ranges, json_integer((json_int_t)block->offset));
    json_array_append_new(ranges, json_integer(size));
}

json_t *executed_find(Bench *bench, GError **error)
{
    const Plan *plan = bench->plan;
    g_autofree char *folder = g_build_filename(bench->scratch, "profile", NULL);
    g_autofree char *output = bench_file(bench, "output");
    if (!files_make_folder(folder, error))
        return NULL;
    Launch launch = bench_launch(bench, output);
    g_auto(GStrv) argv = launch_command(&launch);
    Counting wishes = {.process.output_path =
                           pipeline_mentions(plan->pipeline, "{output}") ? NULL : output};
    bench->profile = folder;
    g_autoptr(Reading) reading = bench_count(bench, &EXACT_SOURCE, argv, &launch, wishes);
    bench->profile = NULL;
    /* A model that is declared invalid is there to run the code that refuses it. */
    if (!reading || !(outcome_succeeded(&reading->outcome) ||
                      (plan->refusal && reading->outcome.end == PROCESS_EXITED))) {
        g_autofree char *ending = reading ? outcome_describe(&reading->outcome) : NULL;
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "%s%s",
                    reading ? "the compiler " : "", reading ? ending : bench->result->message);
        return NULL;
    }
    g_autoptr(GPtrArray) recordings = recordings_read(folder, error);
    if (!recordings)
        return NULL;
    json_t *executed = json_object();
    FOR_EACH (const Recording, recording, recordings)
        for (guint i = 0; i < recording->header.blocks; i++)
            add_block(executed, recording, &recording->blocks[i]);
    return executed;
}
