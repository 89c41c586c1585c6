#include "daemon/reduce/headers.h"

#include "schema/base/files.h"

#define C_FAMILY "(?i)\\.([chi]|ii|cc|cp|[ch](pp|xx|\\+\\+)|hh|in[cl]|def|ipp|tcc|cuh?|cl|mm?)$"
#define INCLUDE "(?m)^\\s*#\\s*(include|import|embed)"

bool headers_suit(const char *model)
{
    return g_regex_match_simple(C_FAMILY, model, G_REGEX_RAW, 0);
}

static bool includes_any(GBytes *source)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    return text && g_regex_match_simple(INCLUDE, text, G_REGEX_RAW, 0);
}

bool headers_are_needless(const char *file, const Pipeline *pipeline)
{
    g_autoptr(GBytes) source = headers_suit(file) ? files_map(file, NULL) : NULL;
    return source && !includes_any(source) && !pipeline_mentions(pipeline, "-include") &&
           !pipeline_mentions(pipeline, "-imacros");
}

static gboolean is_header(gpointer path, gpointer state G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
    return headers_suit(path);
}

void headers_leave_out(GHashTable *inputs)
{
    g_hash_table_foreach_remove(inputs, is_header, NULL);
}

static GBytes *preprocess(const Symptom *symptom, Sides *sides, GBytes *model, int side)
{
    g_auto(Trial) trial = trial_of(sides, model);
    trial.patience = symptom->patience;
    return trial_ask(&trial, side, (const char *[]){"preprocessed", NULL});
}

/* Headers ask which compiler reads them, so the text of one build may not suit the other. */
GBytes *headers_take_in(const Symptom *symptom, Sides *sides, GBytes *model)
{
    if (!headers_suit(sides->file) || !includes_any(model))
        return NULL;
    for (int side = BEFORE; side <= AFTER; side++) {
        g_autoptr(GBytes) whole = preprocess(symptom, sides, model, side);
        if (whole && symptom_shows(symptom, sides, whole, &(ModelCost){0}))
            return g_steal_pointer(&whole);
    }
    return NULL;
}
