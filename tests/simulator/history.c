/* The world's commits as a History. */
#include "tests/simulator/world.h"

typedef struct {
    History history;
    World *world;
} Own;

static World *world_of(History *history)
{
    World *world = ((Own *)history)->world;
    g_assert_false(store_is_in_transaction(world->store));
    return world;
}

static char *hash_of(const World *world, int commit)
{
    return commit == NONE ? NULL : g_strdup(world->commits[commit].hash);
}

static char *fetch(History *history, GError **error G_GNUC_UNUSED)
{
    return hash_of(world_of(history), world_of(history)->tip);
}

static char *obtain(History *history G_GNUC_UNUSED, const char *name, GError **error G_GNUC_UNUSED)
{
    return g_strdup(name);
}

static GStrv parents(History *history, const char *hash)
{
    const World *world = world_of(history);
    const int *own = world->commits[world_find(hash)].parents;
    return g_memdup2((char *[]){hash_of(world, own[0]), hash_of(world, own[1]), NULL},
                     3 * sizeof(char *));
}

static char *merge_base(History *history, const char *one, const char *other)
{
    const World *world = world_of(history);
    return hash_of(world, world_merge_base(world, world_find(one), world_find(other)));
}

static char *merge(History *history, const char *base, const char *head)
{
    World *world = world_of(history);
    return hash_of(world, world_merge(world, world_find(base), world_find(head)));
}

static GPtrArray *first_parents(History *history, const char *hash, const char *known)
{
    const World *world = world_of(history);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (int at = world_find(hash); at != NONE && !world_is_ancestor(world, at, world_find(known));
         at = world->commits[at].parents[0])
        g_ptr_array_insert(hashes, 0, hash_of(world, at));
    return hashes;
}

static GPtrArray *path(History *history, const char *ancestor, const char *hash)
{
    const World *world = world_of(history);
    int first = world_find(ancestor);
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (int at = world_find(hash); at != first && world_is_ancestor(world, first, at);) {
        g_ptr_array_insert(hashes, 0, hash_of(world, at));
        const int *own = world->commits[at].parents;
        at = own[!world_is_ancestor(world, first, own[0])];
    }
    return hashes;
}

static char *counterpart(History *history, const char *hash, const char *tip)
{
    const World *world = world_of(history);
    int at = world_find(tip);
    while (at != NONE && world->commits[at].written != world->commits[world_find(hash)].written)
        at = world->commits[at].parents[0];
    return hash_of(world, at);
}

static bool is_between(const World *world, int commit, const char *good, const char *bad)
{
    return good ? world_is_ancestor(world, commit, world_find(bad)) &&
                      !world_is_ancestor(world, commit, world_find(good))
                : commit == world_find(bad);
}

static GPtrArray *between(History *history, const char *good, const char *bad)
{
    const World *world = world_of(history);
    GPtrArray *revisions = g_ptr_array_new_with_free_func((GDestroyNotify)revision_free);
    for (int at = world_find(bad); at >= 0; at--) {
        if (!is_between(world, at, good, bad))
            continue;
        Revision revision = {hash_of(world, at), g_strdup("Change"), g_strdup("Simulator"),
                             1000 + at};
        g_ptr_array_add(revisions, g_memdup2(&revision, sizeof revision));
    }
    return revisions;
}

static Edits lines_at(const World *world, int commit)
{
    Edits live = world_live(world, world->commits[commit].edits);
    Edits lines = 0;
    FOR_BITS (i, live)
        lines |= BIT(world->edits[i].line);
    return lines;
}

static void add_diff(Patch *patch, const World *world, int good, int bad)
{
    Edits after = lines_at(world, bad);
    Edits changed = lines_at(world, good) ^ after;
    g_autoptr(GString) diff = g_string_new("diff --git a/compiler.c b/compiler.c\n@@\n");
    FOR_BITS (line, changed)
        g_string_append_printf(diff, "%cline %d\n", after & BIT(line) ? '+' : '-', line);
    patch_add_diff(patch, diff->str);
}

static Patch *patch(History *history, const char *good, const char *bad)
{
    const World *world = world_of(history);
    Patch *made = patch_new();
    made->authorship = world->commits[world_find(bad)].written;
    if (good)
        add_diff(made, world, world_find(good), world_find(bad));
    for (int at = world_find(bad); at >= 0; at--) {
        const Commit *commit = &world->commits[at];
        if (!is_between(world, at, good, bad))
            continue;
        patch_add_commit(made, commit->hash);
        if (good && commit->parents[1] == NONE && commit->parents[0] != NONE)
            add_diff(made, world, commit->parents[0], at);
    }
    return made;
}

/* Every third commit, so that a hint is as often wrong as right. */
static GStrv touching(History *history, const char *from, const char *to,
                      const char *pass G_GNUC_UNUSED, GStrv sources G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) commits = first_parents(history, to, from);
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (guint i = 0; i < commits->len; i += 3)
        g_strv_builder_add(hashes, commits->pdata[i]);
    return g_strv_builder_end(hashes);
}

static GStrv undoing(History *history, const char *from, const char *to, const char *good,
                     const char *bad)
{
    const World *world = world_of(history);
    g_autoptr(Patch) earlier = patch(history, good, bad);
    g_autoptr(GStrvBuilder) hashes = g_strv_builder_new();
    for (int commit = world_find(to); commit >= 0; commit--) {
        if (!is_between(world, commit, from, to) || world->commits[commit].parents[0] == NONE)
            continue;
        g_autoptr(Patch) later = patch_new();
        add_diff(later, world, world->commits[commit].parents[0], commit);
        if (patch_touches(later, earlier))
            g_strv_builder_add(hashes, world->commits[commit].hash);
    }
    return g_strv_builder_end(hashes);
}

History *world_history(World *world)
{
    Own own = {{.fetch = fetch,
                .obtain = obtain,
                .parents = parents,
                .merge_base = merge_base,
                .first_parents = first_parents,
                .path = path,
                .counterpart = counterpart,
                .between = between,
                .patch = patch,
                .touching = touching,
                .undoing = undoing,
                .merge = merge,
                .free = (void (*)(History *))g_free},
               world};
    return g_memdup2(&own, sizeof own);
}
