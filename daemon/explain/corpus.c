#include "daemon/explain/corpus.h"

#include "daemon/build/site.h"
#include "daemon/executors/local.h"
#include "reports/profiles/sum.h"
#include "reports/render/text.h"
#include "reports/views/ranking.h"
#include "schema/base/each.h"
#include "schema/metric.h"

#include <math.h>

/* `*build` is what {build} then stands for. */
static bool provide(const ProfiledPair *pair, const char *revision, char **build, GError **error)
{
    *build = pair->executor ? site_path(pair->config) : g_strdup(revision);
    return !pair->executor || local_provide(pair->config, pair->repository, revision, error);
}

json_t *corpus_rank(const ProfiledPair *pair, GPtrArray *cases, const Change *series,
                    GError **error)
{
    g_autofree char *build = NULL;
    if (!provide(pair, pair->head, &build, error))
        return NULL;
    g_autoptr(Ranking) ranking = ranking_new(series->metric, series->pass);
    g_autoptr(GPtrArray) all = list_borrow(cases);
    bool is_counted = g_str_equal(series->metric, INSTRUCTIONS) && case_is_counted(all->pdata[0]);
    for (guint done = 0; done < all->len;) {
        fprintf(stderr, "Measuring case %u of %u\n", done + 1, all->len);
        g_autoptr(GPtrArray) batch = local_next_batch(pair->config, all, &done);
        g_autoptr(GPtrArray) results =
            local_measure(pair->config, build, batch,
                          (Repeats){.native = !is_counted, .counted = is_counted}, error);
        if (!results)
            return NULL;
        for (guint i = 0; i < results->len; i++) {
            const CaseResult *result = results->pdata[i];
            ranking_add(ranking, result);
            if (result->status == CASE_OK)
                continue;
            g_autofree char *cause = g_strconcat(result->model, ": ", result->message, NULL);
            g_autofree char *line = text_one_line(cause);
            fprintf(stderr, "Leaving out %s\n", line);
            g_ptr_array_remove(cases, batch->pdata[i]);
        }
    }
    if (cases->len == 0)
        g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "no case could be measured");
    return cases->len > 0 ? ranking_to_json(ranking) : NULL;
}

static bool add_answer(const char *output, gpointer sum, GError **error)
{
    static GMutex lock;
    g_autoptr(json_t) json = json_loads(output, 0, NULL);
    g_autoptr(Profile) profile = profile_from_json(json_object_get(json, "profile"), error);
    g_mutex_lock(&lock);
    if (profile)
        profile_sum_add(sum, profile);
    g_mutex_unlock(&lock);
    return profile;
}

static Profile *take_sum(const ProfiledPair *pair, const char *revision, const GPtrArray *cases,
                         const Change *series, GError **error)
{
    g_autofree char *build = NULL;
    const char *words[] = {"profile", series->metric, series->pass, NULL};
    ProfileSum *sum = profile_sum_new();
    bool is_whole = provide(pair, revision, &build, error);
    for (guint done = 0; is_whole && done < cases->len;) {
        fprintf(stderr, "Profiling case %u of %u\n", done + 1, cases->len);
        g_autoptr(GPtrArray) batch = local_next_batch(pair->config, cases, &done);
        is_whole = local_ask_all(pair->config, build, batch, words, add_answer, sum, error);
    }
    g_autoptr(Profile) profile = profile_sum_finish(sum);
    if (is_whole && pair->repository)
        profile_relate_files(profile, pair->repository, revision);
    return is_whole ? g_steal_pointer(&profile) : NULL;
}

bool corpus_profile(const ProfiledPair *pair, const GPtrArray *cases, const Change *series,
                    Profile **before, Profile **after, GError **error)
{
    *before = pair->base ? take_sum(pair, pair->base, cases, series, error) : profile_new();
    *after = *before ? take_sum(pair, pair->head, cases, series, error) : NULL;
    return *after;
}

static char *setting_of(const char *pipeline, const char *pass, const char *metric)
{
    return g_strjoin("\n", "profile of the corpus", pipeline, pass, metric, NULL);
}

bool corpus_keep(Store *store, const ProfileDifference *profile, const char *hash, GError **error)
{
    g_autoptr(json_t) json = profile_difference_to_json(profile);
    json_object_set_new(json, "frames", profile_frames_to_json(profile));
    json_object_set_new(json, "facts",
                        json_pack("{ss? so}", "revision", hash, "created", json_time(time(NULL))));
    g_autofree char *name = setting_of(profile->pipeline, profile->pass, profile->metric);
    g_autofree char *text = json_to_text(json);
    store_begin(store);
    store_set_setting(store, name, text);
    return store_commit(store, error);
}

ProfileDifference *corpus_kept(Store *store, const char *pipeline, const char *pass,
                               const char *metric, json_t **facts)
{
    g_autofree char *name = setting_of(pipeline, pass, metric);
    g_autofree char *text = store_setting(store, name);
    g_autoptr(json_t) json = text ? json_loads(text, 0, NULL) : NULL;
    ProfileDifference *profile = profile_difference_from_json(json);
    if (profile) {
        profile->before = NAN;
        profile_frames_from_json(profile, json_object_get(json, "frames"));
        *facts = json_incref(json_object_get(json, "facts"));
    }
    return profile;
}
