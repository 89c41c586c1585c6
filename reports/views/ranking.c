#include "reports/views/ranking.h"

#include "schema/base/each.h"

/* A pass over all models, or a model. */
typedef struct {
    char *name;
    double cost;
    double whole; /* of a model */
    guint cases;  /* these three of a pass */
    char *worst_model;
    double worst;
} Rank;

struct Ranking {
    const char *metric;
    const char *pass;
    guint cases;
    double total;
    GHashTable *pass_by_name;
    GPtrArray *passes;
    GPtrArray *models;
};

static void rank_free(gpointer data)
{
    Rank *rank = data;
    g_free(rank->name);
    g_free(rank->worst_model);
    g_free(rank);
}

Ranking *ranking_new(const char *metric, const char *pass)
{
    Ranking ranking = {metric, pass, .pass_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                       .passes = g_ptr_array_new_with_free_func(rank_free),
                       .models = g_ptr_array_new_with_free_func(rank_free)};
    return g_memdup2(&ranking, sizeof ranking);
}

void ranking_free(Ranking *ranking)
{
    g_hash_table_unref(ranking->pass_by_name);
    g_ptr_array_unref(ranking->passes);
    g_ptr_array_unref(ranking->models);
    g_free(ranking);
}

static Rank *add_rank(GPtrArray *ranks, const char *name)
{
    Rank *rank = g_new0(Rank, 1);
    rank->name = g_strdup(name);
    g_ptr_array_add(ranks, rank);
    return rank;
}

static void add_to_pass(Ranking *ranking, const char *pass, const char *model, double cost)
{
    Rank *rank = g_hash_table_lookup(ranking->pass_by_name, pass);
    if (!rank) {
        rank = add_rank(ranking->passes, pass);
        g_hash_table_insert(ranking->pass_by_name, rank->name, rank);
    }
    rank->cost += cost;
    rank->cases++;
    if (!rank->worst_model || cost > rank->worst) {
        g_free(rank->worst_model);
        rank->worst_model = g_strdup(model);
        rank->worst = cost;
    }
}

void ranking_add(Ranking *ranking, const CaseResult *result)
{
    const Series *total = case_result_find(result, TOTAL, ranking->metric);
    if (!total || result->status != CASE_OK)
        return;
    ranking->cases++;
    ranking->total += series_mean(total);
    FOR_EACH (const Series, series, result->series)
        if (*series->pass && !row_is_apart(series->pass) &&
            g_str_equal(series->metric, ranking->metric))
            add_to_pass(ranking, series->pass, result->model, series_mean(series));
    const Series *chosen = case_result_find(result, ranking->pass, ranking->metric);
    if (chosen) {
        Rank *model = add_rank(ranking->models, result->model);
        model->cost = series_mean(chosen);
        model->whole = *ranking->pass ? series_mean(total) : 0;
    }
}

static int dearest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(Rank *const *)left)->cost;
    double b = (*(Rank *const *)right)->cost;
    return (a < b) - (a > b);
}

static json_t *ranks_to_json(const Ranking *ranking, const GPtrArray *ranks)
{
    g_autoptr(GPtrArray) sorted = list_borrow(ranks);
    g_ptr_array_sort(sorted, dearest_first);
    json_t *rows = json_array();
    FOR_EACH (const Rank, rank, sorted) {
        double whole = rank->whole > 0 ? rank->whole : ranking->total;
        json_t *row =
            json_pack("{so so so}", "name", json_text(rank->name), "cost", json_figure(rank->cost),
                      "part", json_figure(whole > 0 ? rank->cost / whole : 0));
        if (rank->worst_model)
            json_object_update_new(row, json_pack("{si so}", "cases", rank->cases, "worst_model",
                                                  json_text(rank->worst_model)));
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *ranking_to_json(const Ranking *ranking)
{
    return json_pack("{so so si so so so}", "metric", json_text(ranking->metric), "pass",
                     json_name(ranking->pass), "cases", ranking->cases, "total",
                     json_figure(ranking->total), "passes", ranks_to_json(ranking, ranking->passes),
                     "models", ranks_to_json(ranking, ranking->models));
}
