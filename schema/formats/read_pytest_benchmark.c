/* What pytest-benchmark writes with --benchmark-json or --benchmark-save. */
#include "schema/formats/reader.h"
#include "schema/metric.h"
#include "schema/revision.h"

enum {
    MOST_ROUNDS = 1000 /* a quick function has 100,000, and an import judges only their mean */
};

static bool read_benchmark(Import *import, json_t *benchmark, GError **error)
{
    const char *model = read_name(benchmark, "fullname", error);
    if (!model)
        return false;
    const char *timer = json_get_text(json_object_get(benchmark, "options"), "timer");
    const char *metric = timer && strstr(timer, "process_time") ? CPU_TIME : WALL_TIME;
    json_t *stats = json_object_get(benchmark, "stats");
    size_t rounds = json_array_size(json_object_get(stats, "data"));
    const char *member = rounds > 0 && rounds <= MOST_ROUNDS ? "data" : "mean";
    return read_total(import, json_object_get(stats, member), member,
                      (Total){IMPORTED, model, metric, 1}, error);
}

bool read_pytest_benchmark(Import *import, json_t *json, GError **error)
{
    json_t *commit = json_object_get(json, "commit_info");
    const char *id = json_get_text(commit, "id");
    /* With uncommitted changes, the figures are not the commit's. */
    if (id && revision_is_hash(id) && !json_is_true(json_object_get(commit, "dirty")))
        import->revision = id;
    import->machine = json_get_text(json_object_get(json, "machine_info"), "node");
    return read_each(import, json_object_get(json, "benchmarks"), "benchmarks", read_benchmark,
                     error);
}
