#include "passes/compile/steps.h"

#include "passes/models/model.h"
#include "schema/base/each.h"
#include "schema/base/files.h"

static void step_free(gpointer data)
{
    Step *step = data;
    g_free(step->pass);
    g_free(step->digest);
    g_free(step->size);
    g_free(step);
}

static void add_step(GPtrArray *steps, const char *pass, const char *digest, const char *size)
{
    g_ptr_array_add(steps, g_memdup2(&(Step){g_utf8_make_valid(pass, -1), g_strdup(digest),
                                             size && *size ? g_utf8_make_valid(size, -1) : NULL},
                                     sizeof(Step)));
}

GPtrArray *steps_parse(const char *text)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func(step_free);
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *pass = strsep(&line, "\t");
        const char *digest = strsep(&line, "\t");
        if (digest)
            add_step(steps, pass, digest, line);
    }
    return steps;
}

char *steps_format(const GPtrArray *steps)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const Step, step, steps)
        g_string_append_printf(text, "%s\t%s\t%s\n", step->pass, step->digest,
                               step->size ? step->size : "");
    return g_string_free(text, FALSE);
}

/* Runs the first `count` steps, and gives the output's path; NULL when the compiler fails. */
static char *run_first(const Bench *bench, bool has_hook, guint count)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    g_autofree char *limit = g_strdup_printf("PASSWATCH_STEPS=%u", count);
    g_auto(Aside) aside = bench_aside(bench);
    aside.setting = has_hook ? limit : NULL;
    g_autofree const char **passes =
        g_new0(const char *, g_strv_length(pipeline->passes) + 2); /* room for the noop */
    passes[0] = pipeline->noop;
    for (guint i = 0; pipeline->passes[i] && (has_hook || i < count); i++)
        passes[i] = pipeline->passes[i];
    g_autofree char *output = bench_file(bench, "step");
    g_autoptr(Reading) reading = bench_run(&aside, &TIME_SOURCE, passes, bench->model_path, output);
    return reading ? g_steal_pointer(&output) : NULL;
}

static char *size_of(const char *path)
{
    g_autoptr(GBytes) file = files_map(path, NULL);
    gsize size = 0;
    const char *bytes = file ? g_bytes_get_data(file, &size) : NULL;
    g_autoptr(Model) model = bytes ? model_parse(bytes, size, NULL) : NULL;
    if (model && model_is_graph(model))
        return g_strdup_printf("%u operators", model->nodes->len);
    return file ? g_strdup_printf("%" G_GSIZE_FORMAT " bytes", size) : NULL;
}

static void add_listed_passes(const Bench *bench, GPtrArray *steps)
{
    GStrv passes = bench->plan->pipeline->passes;
    g_autofree char *before = NULL;
    for (guint count = 0; count == 0 || passes[count - 1]; count++) {
        g_autofree char *output = run_first(bench, false, count);
        const char *state = output || count > 0 ? output : bench->model_path;
        g_autofree char *after = state ? files_digest(state, NULL) : NULL;
        g_autofree char *size = state ? size_of(state) : NULL;
        add_step(steps, count ? passes[count - 1] : STEP_INPUT,
                 count && after && g_strcmp0(before, after) ? after : "", size);
        if (after) {
            g_free(before);
            before = g_steal_pointer(&after);
        }
    }
}

/* What the compiler's hook shows, also of a compile that fails. NULL when it has none. */
static GPtrArray *read_trace(Bench *bench)
{
    g_autofree char *path = g_build_filename(bench->scratch, "trace", NULL);
    g_autofree char *setting = g_strconcat("PASSWATCH_TRACE=", path, NULL);
    g_autofree char *output = bench_file(bench, "step");
    Bench traced = *bench;
    traced.setting = setting;
    files_remove_tree(path);
    g_autoptr(Reading) reading G_GNUC_UNUSED = bench_run_whole(&traced, &TIME_SOURCE, output);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? steps_parse(text) : NULL;
}

/* It is no step to count. */
static void drop_input(GPtrArray *steps)
{
    if (steps && steps->len > 0 && g_str_equal(((Step *)steps->pdata[0])->pass, STEP_INPUT))
        g_ptr_array_remove_index(steps, 0);
}

static bool lists_steps(const Pipeline *pipeline)
{
    bool takes_levels = pipeline->noop && g_str_has_prefix(pipeline->noop, "-O");
    return pipeline_takes_passes(pipeline) && !takes_levels &&
           !pipeline_attributes_by(pipeline, "reported");
}

static GPtrArray *trace(Bench *bench, bool *has_hook, bool with_input)
{
    g_autoptr(GPtrArray) steps = read_trace(bench);
    if (bench->result->status != CASE_OK)
        return NULL;
    *has_hook = steps;
    steps = steps ? steps : steps_parse("");
    if (!*has_hook && lists_steps(bench->plan->pipeline))
        add_listed_passes(bench, steps);
    if (!with_input)
        drop_input(steps);
    return g_steal_pointer(&steps);
}

GPtrArray *steps_trace(Bench *bench)
{
    bool has_hook;
    return trace(bench, &has_hook, true);
}

char *steps_run_up_to(Bench *bench, const char *pass)
{
    bool has_hook;
    g_autoptr(GPtrArray) steps = trace(bench, &has_hook, false);
    for (guint i = 0; steps && i < steps->len; i++)
        if (g_str_equal(((Step *)steps->pdata[i])->pass, pass))
            return run_first(bench, has_hook, i);
    return NULL;
}

bool steps_run_without(Bench *bench, const char *pass, const char *output)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    g_autofree char *setting = g_strconcat("PASSWATCH_SKIP=", pass, NULL);
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    for (char **listed = pipeline->passes; *listed; listed++)
        if (!g_str_equal(*listed, pass))
            g_strv_builder_add(others, *listed);
    g_auto(GStrv) passes = g_strv_builder_end(others);
    Bench without = *bench;
    without.setting = setting;
    g_autoptr(Reading) reading =
        bench_run(&without, &TIME_SOURCE,
                  *passes ? (const char *const *)passes : (const char *[]){pipeline->noop, NULL},
                  bench->model_path, output);
    return reading;
}

typedef struct {
    const Bench *bench;
    bool has_hook;
    StepTest is_right; /* NULL: any output is */
    gpointer data;
} Search;

static bool is_right_after(const Search *search, guint count)
{
    g_autofree char *output = run_first(search->bench, search->has_hook, count);
    return output && (!search->is_right || search->is_right(output, search->data));
}

/* Halves the steps that change something, or all of them. All may be right, if the fault lies in
 * what no step stands for. */
static char *find_first_wrong(const Search *search, const GPtrArray *steps, bool tries_all)
{
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < steps->len; i++)
        if (tries_all || *((Step *)steps->pdata[i])->digest)
            g_array_append_val(suspects, i);
    guint first = 0;
    for (guint beyond = suspects->len; first < beyond;) {
        guint middle = (first + beyond) / 2;
        if (is_right_after(search, g_array_index(suspects, guint, middle) + 1))
            first = middle + 1;
        else
            beyond = middle;
    }
    return first < suspects->len
               ? g_strdup(((Step *)steps->pdata[g_array_index(suspects, guint, first)])->pass)
               : NULL;
}

char *steps_blame(const Bench *bench, StepTest is_right, gpointer data)
{
    g_auto(Aside) aside = bench_aside(bench);
    Search search = {bench, false, is_right, data};
    g_autoptr(GPtrArray) steps = trace(&aside, &search.has_hook, false);
    if (!steps || steps->len == 0)
        return NULL;
    /* A compiler may refuse an empty list of passes. If it runs and is wrong, none is at fault. */
    g_autofree char *untouched = run_first(bench, search.has_hook, 0);
    if (untouched ? !is_right(untouched, data) : search.has_hook)
        return NULL;
    return find_first_wrong(&search, steps, false);
}

/* These only notice what another pass did, or run rules that have no rows. */
static bool stands_for_others(const char *row)
{
    return !row || g_regex_match_simple("^\\(|[Vv]erifier|RuleBased|^target\\.build\\.", row, 0, 0);
}

void steps_locate_failure(Bench *bench)
{
    const Pipeline *pipeline = bench->plan->pipeline;
    CaseResult *result = bench->result;
    if ((result->status != CASE_FAILED && result->status != CASE_CRASHED) ||
        !stands_for_others(result->failed_pass))
        return;
    g_auto(Aside) aside = bench_aside(bench);
    g_autoptr(GPtrArray) steps = read_trace(&aside);
    drop_input(steps);
    Search search = {.bench = bench, .has_hook = steps};
    steps = steps ? steps : steps_parse("");
    for (char **pass = pipeline->passes; !search.has_hook && lists_steps(pipeline) && *pass; pass++)
        add_step(steps, *pass, "", NULL);
    char *pass =
        steps->len && is_right_after(&search, 0) ? find_first_wrong(&search, steps, true) : NULL;
    if (pass) {
        g_free(result->failed_pass);
        result->failed_pass = pass;
    }
}

/* The next step from `*at` on that changes something, or NULL. Leaves `*at` behind it. */
static const Step *next_change(const GPtrArray *steps, guint *at)
{
    while (*at < steps->len) {
        const Step *step = steps->pdata[(*at)++];
        if (*step->digest)
            return step;
    }
    return NULL;
}

static guint count_runs(const GPtrArray *steps, guint from, guint to, const char *pass)
{
    guint count = 0;
    for (guint i = from; i < to; i++)
        count += g_str_equal(((Step *)steps->pdata[i])->pass, pass);
    return count;
}

const char *steps_first_difference(const GPtrArray *before, const GPtrArray *after)
{
    for (guint old_at = 0, new_at = 0;;) {
        guint old_start = old_at;
        guint new_start = new_at;
        const Step *old = next_change(before, &old_at);
        const Step *new = next_change(after, &new_at);
        if (!old || !new)
            return old ? old->pass : new ? new->pass : NULL;
        if (g_str_equal(old->digest, new->digest))
            continue;
        /* One of the two comes first in the pipeline: the one that ran idle on the other side, or
         * else the one that was dropped or added. */
        if (count_runs(after, new_start, new_at, old->pass))
            return old->pass;
        if (count_runs(before, old_start, old_at, new->pass))
            return new->pass;
        bool was_dropped = count_runs(after, 0, after->len, old->pass) <
                           count_runs(before, 0, before->len, old->pass);
        return was_dropped ? old->pass : new->pass;
    }
}
