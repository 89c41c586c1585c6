#include "passes/coverage/coverage.h"

#include "passes/models/readers.h"

/* Both map a name to whether it was exercised. */
struct Coverage {
    GTree *operators;
    GTree *passes;
    guint formats; /* a bit for each */
};

static int by_name(gconstpointer left, gconstpointer right, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

Coverage *coverage_new(void)
{
    Coverage coverage = {g_tree_new_full(by_name, NULL, g_free, NULL),
                         g_tree_new_full(by_name, NULL, g_free, NULL), 0};
    return g_memdup2(&coverage, sizeof coverage);
}

void coverage_free(Coverage *coverage)
{
    g_tree_unref(coverage->operators);
    g_tree_unref(coverage->passes);
    g_free(coverage);
}

static void note(GTree *names, const char *name, bool is_exercised)
{
    if (!g_tree_lookup(names, name))
        g_tree_replace(names, g_strdup(name), is_exercised ? names : NULL);
}

/* The schema also numbers what no model can hold, and TFLite lacks Circle's negative codes. */
static void add_builtins(Coverage *coverage, const Model *model)
{
    static const char *const RESERVED[] = {"BUILTIN(-1)", "CUSTOM", "DELEGATE",
                                           "PLACEHOLDER_FOR_GREATER_OP_CODES", NULL};
    int first = model->format == MODEL_TFLITE ? -CIRCLE_FIRST_OPERATOR : 0;
    for (char **name = model->builtins + first; *name; name++)
        if (!g_strv_contains(RESERVED, *name))
            note(coverage->operators, *name, false);
}

void coverage_add_model(Coverage *coverage, const Model *model)
{
    if (model->builtins && !(coverage->formats & 1U << model->format))
        add_builtins(coverage, model);
    coverage->formats |= 1U << model->format;
    GHashTableIter each;
    g_hash_table_iter_init(&each, model->operators);
    for (gpointer name; g_hash_table_iter_next(&each, &name, NULL);)
        note(coverage->operators, name, true);
}

void coverage_add_pass(Coverage *coverage, const char *pass, bool has_changed)
{
    note(coverage->passes, pass, has_changed);
}

bool coverage_lacks(const Coverage *coverage, ModelFormat format, const char *name)
{
    return coverage->formats & 1U << format && !g_tree_lookup(coverage->operators, name);
}

bool coverage_gains_from(const Coverage *coverage, const Model *model)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, model->operators);
    for (gpointer name; g_hash_table_iter_next(&each, &name, NULL);)
        if (coverage_lacks(coverage, model->format, name))
            return true;
    return false;
}

static json_t *split(GTree *names, const char *exercised_key, const char *other_key)
{
    json_t *exercised = json_array();
    json_t *other = json_array();
    for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node))
        json_array_append_new(g_tree_node_value(node) ? exercised : other,
                              json_text(g_tree_node_key(node)));
    return json_pack("{so so}", exercised_key, exercised, other_key, other);
}

json_t *coverage_to_json(const Coverage *coverage)
{
    return json_pack("{so so}", "operators", split(coverage->operators, "present", "missing"),
                     "passes", split(coverage->passes, "changing", "idle"));
}
