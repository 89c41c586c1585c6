/* Schedules and triggers. They are read after the pipelines, which they name. */
#include "daemon/config/sections.h"
#include "daemon/config/values.h"
#include "schema/base/each.h"

static bool check_pipelines(Yaml *yaml, yaml_node_t *node, GStrv names, GError **error)
{
    const Config *config = yaml->context;
    g_autoptr(GError) problem = NULL;
    if (names && !*names)
        return yaml_fail(yaml, node, error, "the list is empty; leave it out to run all pipelines");
    if (!config_has_pipelines(config, names, &problem))
        return yaml_fail(yaml, node, error, "%s", problem->message);
    if (!secret_is_configured(&config->repository))
        return yaml_fail(yaml, node, error, "there is no `repository` to watch");
    FOR_EACH (const PipelineConfig, chosen, config->pipelines) {
        const Pipeline *pipeline = &chosen->pipeline;
        if (pipeline_is_chosen(names, pipeline->name) && !pipeline_mentions(pipeline, "{build}"))
            return yaml_fail(yaml, node, error,
                             "the pipeline \"%s\" uses nothing from the watched repository, so no "
                             "commit can change it; name {build} in its tool, args, command or env",
                             pipeline->name);
    }
    return true;
}

static bool read_zone(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    GTimeZone **zone = field;
    g_time_zone_unref(*zone);
    *zone = yaml_text(node) ? g_time_zone_new_identifier(yaml_text(node)) : NULL;
    return *zone ||
           yaml_fail(yaml, node, error,
                     "unknown time zone; name one such as Asia/Seoul, Europe/Berlin or UTC");
}

bool read_schedule(Yaml *yaml, yaml_node_t *node, gpointer data, GError **error)
{
    static const Key KEYS[] = {{"name", read_text, offsetof(Schedule, name)},
                               {"cron", read_text, offsetof(Schedule, line)},
                               {"timezone", read_zone, offsetof(Schedule, zone)},
                               {"pipelines", read_list, offsetof(Schedule, pipelines)},
                               {"corpus", read_set_names, offsetof(Schedule, sets)},
                               {0}};
    Config *config = data;
    Schedule *schedule = g_new0(Schedule, 1);
    schedule->zone = g_time_zone_new_local();
    g_ptr_array_add(config->schedules, schedule);
    if (!yaml_read_keys(yaml, node, KEYS, schedule, error))
        return false;
    if (!schedule->name || !schedule->line)
        return yaml_fail(yaml, node, error, "a schedule needs a `name` and a `cron` line");
    if (config_schedule(config, schedule->name) != schedule)
        return yaml_fail(yaml, node, error, "two schedules are named \"%s\"", schedule->name);
    g_autoptr(GError) problem = NULL;
    if (!cron_parse(schedule->line, &schedule->cron, &problem))
        return yaml_fail(yaml, yaml_near(yaml, node, "cron"), error, "bad cron line \"%s\": %s",
                         schedule->line, problem->message);
    return check_pipelines(yaml, yaml_near(yaml, node, "pipelines"), schedule->pipelines, error);
}

void schedule_free(gpointer data)
{
    Schedule *schedule = data;
    g_free(schedule->name);
    g_free(schedule->line);
    g_clear_pointer(&schedule->zone, g_time_zone_unref);
    g_strfreev(schedule->pipelines);
    g_strfreev(schedule->sets);
    g_free(schedule);
}

bool read_trigger(Yaml *yaml, yaml_node_t *node, gpointer field, GError **error)
{
    Trigger *trigger = field;
    trigger->is_on = true;
    if (!(yaml_text(node) ? read_flag(yaml, node, &trigger->is_on, error)
                          : read_list(yaml, node, (gpointer)&trigger->pipelines, error)))
        return false;
    return !trigger->is_on || check_pipelines(yaml, node, trigger->pipelines, error);
}

const Schedule *config_schedule(const Config *config, const char *name)
{
    FOR_EACH (const Schedule, schedule, config->schedules)
        if (g_strcmp0(schedule->name, name) == 0)
            return schedule;
    return NULL;
}
