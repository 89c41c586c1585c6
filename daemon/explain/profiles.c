#include "daemon/explain/profiles.h"

#include "daemon/executors/local.h"
#include "daemon/git/links.h"
#include "reports/profiles/difference.h"
#include "reports/profiles/nature.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* No function spends the output's size. */
static bool is_of_work(const Change *series)
{
    Unit unit = metric_find(series->metric)->unit;
    return *series->metric && series->threshold != NAMES_ONLY &&
           !g_str_equal(series->metric, OUTPUT_SIZE) && unit != UNIT_FRACTION;
}

const Change *profile_series_of(const Finding *finding)
{
    if ((finding->kind != FINDING_SLOWDOWN && finding->kind != FINDING_DRIFT) || !finding->good ||
        finding->origin == ORIGIN_IMPORT)
        return NULL;
    FOR_EACH (const Change, series, finding->series)
        if (is_of_work(series))
            return series;
    return NULL;
}

static const char *metric_for(const ProfiledPair *pair, const Change *series)
{
    if (pair->is_sampled)
        return series->metric;
    return g_str_has_prefix(series->metric, RUN_PREFIX) ? RUN_PREFIX INSTRUCTIONS : INSTRUCTIONS;
}

static guint shared_parts(const char *left, const char *right, bool *ends_one)
{
    g_auto(GStrv) a = g_strsplit(left, "/", -1);
    g_auto(GStrv) b = g_strsplit(right, "/", -1);
    guint i = g_strv_length(a);
    guint j = g_strv_length(b);
    guint shared = 0;
    for (; i > 0 && j > 0 && g_str_equal(a[i - 1], b[j - 1]); i--, j--)
        shared++;
    *ends_one = i == 0 || j == 0;
    return shared;
}

/* A build may copy its sources, or map their paths. Of the repository's files with the same name,
 * this is the one that shares the most folders, if that is clear. */
static const char *in_repository(const GPtrArray *namesakes, const char *file)
{
    const char *found = NULL;
    guint most = 0;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        bool ends_one;
        guint shared = shared_parts(namesakes->pdata[i], file, &ends_one);
        if (g_str_equal(namesakes->pdata[i], file))
            return namesakes->pdata[i];
        if (shared >= most && (shared > 1 || (ends_one && *file != '/')))
            found = shared > most ? namesakes->pdata[i] : NULL;
        most = MAX(most, shared);
    }
    return found;
}

static const char *name_in(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

void profile_relate_files(Profile *profile, const Repository *repository, const char *revision)
{
    g_autofree char *listing =
        repository_git(repository, repository->mirror, NULL, "-c", "core.quotePath=false",
                       "ls-tree", "-r", "--name-only", revision, NULL);
    g_auto(GStrv) paths = g_strsplit_set(listing ? listing : "", "\n", -1);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (const char, file, profile->files)
        g_hash_table_insert(by_name, g_strdup(name_in(file)), g_ptr_array_new());
    for (char **path = paths; *path; path++)
        if (g_hash_table_contains(by_name, name_in(*path)))
            g_ptr_array_add(g_hash_table_lookup(by_name, name_in(*path)), *path);
    for (guint i = 0; i < profile->files->len; i++) {
        g_autofree char *file = profile->files->pdata[i];
        const char *path = in_repository(g_hash_table_lookup(by_name, name_in(file)), file);
        profile->files->pdata[i] = g_strdup(path ? path : file);
    }
}

Profile *profile_take(const ProfiledPair *pair, const char *revision, const Case *item,
                      const char *pass, const char *metric, ProfiledRun *run, GError **error)
{
    const char *words[] = {run ? "course" : "profile", metric, pass, NULL};
    g_autofree char *output =
        pair->executor ? pair->executor->ask(pair->executor, revision, item, words, error)
                       : local_ask(pair->config, revision, item, words, error);
    g_autoptr(json_t) json = output ? json_loads(output, 0, NULL) : NULL;
    Profile *profile = output ? profile_from_json(json_object_get(json, "profile"), error) : NULL;
    if (profile && pair->repository)
        profile_relate_files(profile, pair->repository, revision);
    if (profile && run)
        *run = (ProfiledRun){course_from_json(json_object_get(json, "course")),
                             g_strdup(json_get_text(json, "output"))};
    return profile;
}

bool profile_take_pair(const ProfiledPair *pair, const Case *item, const Change *series,
                       Profile **before, Profile **after, GError **error)
{
    const char *metric = metric_for(pair, series);
    const char *former = series->former_pass ? series->former_pass : series->pass;
    *before = pair->base ? profile_take(pair, pair->base, item, former, metric, NULL, error)
                         : profile_new();
    *after =
        *before ? profile_take(pair, pair->head, item, series->pass, metric, NULL, error) : NULL;
    return *after;
}

char *profile_pair_diff(const ProfiledPair *pair)
{
    return pair->repository && pair->base
               ? repository_git(pair->repository, pair->repository->mirror, NULL, "diff-tree", "-r",
                                "--unified=0", "--no-prefix", "--find-renames", pair->base,
                                pair->head, NULL)
               : NULL;
}

static char *blob_of(const ProfiledPair *pair, const char *revision, const char *file)
{
    g_autofree char *object = g_strjoin(":", revision, file, NULL);
    return repository_git(pair->repository, pair->repository->mirror, NULL, "rev-parse", "--verify",
                          object, NULL);
}

/* A file that the build wrote has no page on the forge. One of our own merge has that of the parent
 * which holds the same text. */
static char *link_of(const ProfiledPair *pair, const FunctionChange *function)
{
    if (!function->file || !pair->repository || pair->is_unpublished)
        return NULL;
    const char *published[] = {pair->merged ? pair->merged : pair->head, pair->base, NULL};
    g_autofree char *measured = blob_of(pair, pair->head, function->file);
    for (const char **revision = published; measured && *revision; revision++) {
        g_autofree char *blob = blob_of(pair, *revision, function->file);
        if (g_strcmp0(blob, measured) == 0)
            return link_to_line(pair->config, *revision, function->file, function->line);
    }
    return NULL;
}

ProfileDifference *profile_compare_pair(const ProfiledPair *pair, const Change *series,
                                        const Profile *before, const Profile *after)
{
    g_autofree char *diff = profile_pair_diff(pair);
    g_autoptr(Edits) edits = diff ? edits_parse(diff) : NULL;
    ProfileDifference *difference = profile_difference(before, after, edits);
    difference->pipeline = g_strdup(series->pipeline);
    difference->model = g_strdup(series->model);
    difference->pass = g_strdup(series->pass);
    difference->metric = g_strdup(metric_for(pair, series));
    difference->before = pair->base ? difference->before : NAN;
    profile_apply_metric(difference, before, after);
    FOR_EACH (FunctionChange, function, difference->functions)
        function->link = link_of(pair, function);
    return difference;
}

ProfileDifference *profile_pair(const ProfiledPair *pair, const Case *item, const Change *series,
                                GError **error)
{
    g_autoptr(Profile) before = NULL;
    g_autoptr(Profile) after = NULL;
    return profile_take_pair(pair, item, series, &before, &after, error)
               ? profile_compare_pair(pair, series, before, after)
               : NULL;
}
