/* What Google Benchmark writes with --benchmark_out or --benchmark_format=json. */
#include "schema/formats/reader.h"
#include "schema/metric.h"

static double unit_in_seconds(const char *name)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
    for (guint i = 0; i < G_N_ELEMENTS(UNITS); i++)
        if (g_strcmp0(name, UNITS[i].name) == 0)
            return UNITS[i].seconds;
    return 0;
}

static bool read_times(Import *import, json_t *run, const char *name_member, GError **error)
{
    const char *name = read_name(run, name_member, error);
    if (!name)
        return false;
    double unit = unit_in_seconds(json_get_text(run, "time_unit"));
    if (unit == 0)
        return fail(error, ERROR_INPUT, "time_unit: expected ns, us, ms or s");
    return read_total(import, json_object_get(run, "real_time"), "real_time",
                      (Total){IMPORTED, name, WALL_TIME, unit}, error) &&
           read_total(import, json_object_get(run, "cpu_time"), "cpu_time",
                      (Total){IMPORTED, name, CPU_TIME, unit}, error);
}

static bool read_repetition(Import *import, json_t *run, GError **error)
{
    return g_strcmp0(json_get_text(run, "run_type"), "aggregate") == 0 ||
           json_is_true(json_object_get(run, "error_occurred")) ||
           json_is_true(json_object_get(run, "skipped")) || read_times(import, run, "name", error);
}

/* The first of these stands for the repetitions of a benchmark that reports aggregates only. */
static bool read_aggregate(Import *import, json_t *run, GError **error)
{
    const char *kind = json_get_text(run, "aggregate_name");
    const char *name = json_get_text(run, "run_name");
    bool is_average = g_strcmp0(kind, "mean") == 0 || g_strcmp0(kind, "median") == 0;
    return !is_average || (name && import_has_model(import, name)) ||
           read_times(import, run, "run_name", error);
}

bool read_google_benchmark(Import *import, json_t *json, GError **error)
{
    import->machine = json_get_text(json_object_get(json, "context"), "host_name");
    json_t *runs = json_object_get(json, "benchmarks");
    return read_each(import, runs, "benchmarks", read_repetition, error) &&
           read_each(import, runs, "benchmarks", read_aggregate, error);
}
