#include "reports/views/passes.h"

#include "reports/views/change.h"
#include "schema/base/each.h"

typedef struct Branch {
    PassNode node;
    struct Branch *parent;
    GSList *children;
} Branch;

static void branch_free(gpointer branch)
{
    g_slist_free(((Branch *)branch)->children);
    g_free(branch);
}

/* Two passes may have run each other; the one that comes second then stays at the top. */
static void attach(Branch *branch, Branch *parent, Branch *root)
{
    const Branch *above = parent;
    while (above && above != branch)
        above = above->parent;
    branch->parent = parent && !above ? parent : root;
    branch->parent->children = g_slist_prepend(branch->parent->children, branch);
}

static int dearest_first(gconstpointer left, gconstpointer right)
{
    double a = ((const Branch *)left)->node.inclusive;
    double b = ((const Branch *)right)->node.inclusive;
    return (a < b) - (a > b);
}

static void add_up(Branch *branch)
{
    branch->node.inclusive = branch->node.own;
    for (GSList *at = branch->children; at; at = at->next) {
        Branch *child = at->data;
        add_up(child);
        branch->node.inclusive += child->node.inclusive;
        branch->node.inclusive_before += child->node.inclusive_before;
    }
    branch->children = g_slist_sort(g_slist_reverse(branch->children), dearest_first);
}

static void list_children(const Branch *branch, guint depth, GArray *tree)
{
    for (GSList *at = branch->children; at; at = at->next) {
        Branch *child = at->data;
        child->node.depth = depth;
        g_array_append_val(tree, child->node);
        list_children(child, depth + 1, tree);
    }
}

GArray *pass_tree(const CaseResult *result, const CaseResult *before, const char *metric)
{
    g_autoptr(GPtrArray) branches = g_ptr_array_new_with_free_func(branch_free);
    g_autoptr(GHashTable) by_pass = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Series, series, result->series) {
        if (!*series->pass || !g_str_equal(series->metric, metric))
            continue;
        const Series *earlier = before ? case_result_find(before, series->pass, metric) : NULL;
        Branch *branch = g_new0(Branch, 1);
        branch->node = (PassNode){series->pass, .own = series_mean(series),
                                  .inclusive_before = earlier ? series_mean(earlier) : 0};
        g_ptr_array_add(branches, branch);
        g_hash_table_insert(by_pass, series->pass, branch);
    }
    Branch root = {0};
    FOR_EACH (Branch, branch, branches) {
        const char *parent = case_result_parent(result, branch->node.pass);
        attach(branch, parent ? g_hash_table_lookup(by_pass, parent) : NULL, &root);
    }
    add_up(&root);
    GArray *tree = g_array_new(FALSE, FALSE, sizeof(PassNode));
    list_children(&root, 0, tree);
    g_slist_free(root.children);
    return tree;
}

bool pass_tree_is_nested(const GArray *tree)
{
    FOR_EACH_VALUE (const PassNode, node, tree)
        if (node->depth > 0)
            return true;
    return false;
}

static int highest_own_first(gconstpointer left, gconstpointer right)
{
    double a = (*(const PassNode *const *)left)->own;
    double b = (*(const PassNode *const *)right)->own;
    return (a < b) - (a > b);
}

void pass_tree_cut(GArray *tree, guint count)
{
    g_autoptr(GPtrArray) ranking = g_ptr_array_new();
    FOR_EACH_VALUE (PassNode, node, tree)
        g_ptr_array_add(ranking, node);
    g_ptr_array_sort(ranking, highest_own_first);
    g_autofree bool *is_dear = g_new0(bool, tree->len);
    for (guint i = 0; i < MIN(count, ranking->len); i++)
        is_dear[(PassNode *)ranking->pdata[i] - (PassNode *)tree->data] = true;
    guint next_depth = 0; /* of the next node that stays */
    for (guint i = tree->len; i-- > 0;) {
        guint depth = g_array_index(tree, PassNode, i).depth;
        if (is_dear[i] || depth < next_depth)
            next_depth = depth;
        else
            g_array_remove_index(tree, i);
    }
}
