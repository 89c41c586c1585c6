#include "schema/branch.h"

Branch *branch_new(GPtrArray *hashes)
{
    Branch branch = {hashes, g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < hashes->len; i++)
        if (hashes->pdata[i])
            g_hash_table_insert(branch.positions, hashes->pdata[i], (gpointer)&hashes->pdata[i]);
    return g_memdup2(&branch, sizeof branch);
}

void branch_free(Branch *branch)
{
    g_hash_table_unref(branch->positions);
    g_ptr_array_unref(branch->hashes);
    g_free(branch);
}

int branch_position(const Branch *branch, const char *hash)
{
    gpointer *slot = hash ? (gpointer *)g_hash_table_lookup(branch->positions, hash) : NULL;
    return slot ? (int)(slot - branch->hashes->pdata) : NOWHERE;
}

const char *branch_hash(const Branch *branch, int position)
{
    return position == NOWHERE ? NULL : branch->hashes->pdata[position];
}

int branch_tip(const Branch *branch)
{
    return (int)branch->hashes->len - 1;
}

void branch_copy_hashes(const Branch *branch, int first, int last, GPtrArray *hashes)
{
    for (int position = first; position <= last; position++)
        g_ptr_array_add(hashes, g_strdup(branch_hash(branch, position)));
}
