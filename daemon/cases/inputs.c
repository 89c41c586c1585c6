#include "daemon/cases/inputs.h"

#include "daemon/cases/places.h"
#include "probes/process/zones.h"
#include "schema/base/each.h"
#include "schema/base/files.h"
#include "schema/input.h"
#include "schema/store/inputs.h"

enum {
    RESTLESS_CHANGES = 2
};

/* One path, as this job last saw it. */
typedef struct {
    char *path;
    Owner owner;
    bool is_folder;
    bool is_hidden;
    char *stamp;
    char *state; /* NULL until it is needed */
    guint changes;
} Look;

struct Inputs {
    char *directory; /* real */
    Places *places;
    GArray *zones; /* of the sandbox */
    bool is_remote;
    GHashTable *looks;       /* by path */
    GHashTable *input_holds; /* id -> the answer, until something changes */
    GHashTable *list_holds;  /* likewise */
};

static void look_free(gpointer data)
{
    Look *look = data;
    g_free(look->path);
    g_free(look->stamp);
    g_free(look->state);
    g_free(look);
}

Inputs *inputs_new(const Config *config, bool is_remote)
{
    const Sandbox *sandbox = config_sandbox(config);
    Inputs inputs = {realpath(config->directory, NULL),
                     places_new(config),
                     zones_new(sandbox ? sandbox : &(Sandbox){0}, NULL),
                     is_remote,
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, look_free),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    if (!inputs.directory)
        inputs.directory = g_strdup(config->directory);
    return g_memdup2(&inputs, sizeof inputs);
}

void inputs_free(Inputs *inputs)
{
    g_free(inputs->directory);
    places_free(inputs->places);
    g_array_unref(inputs->zones);
    g_hash_table_unref(inputs->looks);
    g_hash_table_unref(inputs->input_holds);
    g_hash_table_unref(inputs->list_holds);
    g_free(inputs);
}

/* Yields whether the stamp is new. */
static bool restamp(Look *look)
{
    struct stat status;
    bool exists = stat(look->path, &status) == 0;
    g_autofree char *former = look->stamp;
    look->stamp = exists ? input_stamp(&status) : g_strdup(INPUT_ABSENT);
    look->is_folder = exists && S_ISDIR(status.st_mode);
    if (g_strcmp0(former, look->stamp) == 0)
        return false;
    g_clear_pointer(&look->state, g_free);
    return true;
}

static Look *look_at(Inputs *inputs, const char *name)
{
    bool is_relative = *name && *name != '/';
    g_autofree char *joined = is_relative ? g_build_filename(inputs->directory, name, NULL) : NULL;
    const char *path = joined ? joined : name;
    Look *look = g_hash_table_lookup(inputs->looks, path);
    if (look)
        return look;
    look = g_new0(Look, 1);
    look->path = g_strdup(path);
    look->owner = places_owner(inputs->places, path);
    restamp(look);
    g_autofree char *real = look->is_folder ? NULL : realpath(path, NULL);
    const Zone *zone = real ? zones_find(inputs->zones, real) : NULL;
    look->is_hidden = zone && zone->kind == ZONE_HIDDEN;
    /* Where no compile can be watched, results hold only in the job that measured them. */
    if (!*path)
        look->state = g_uuid_string_random();
    g_hash_table_insert(inputs->looks, look->path, look);
    return look;
}

static char *digest_of_names(const char *folder)
{
    guint64 sum = 0;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        digest[16] = '\0';
        sum += g_ascii_strtoull(digest, NULL, 16);
    }
    return g_strdup_printf("names %" G_GINT64_MODIFIER "x", sum);
}

/* A checkout gives the user's files new times. The system's keep theirs, and are large. */
static const char *state_of(Look *look)
{
    if (look->is_hidden)
        return INPUT_HIDDEN;
    if (!look->state && look->is_folder)
        look->state = digest_of_names(look->path);
    if (!look->state && look->owner == OWNER_USER &&
        g_file_test(look->path, G_FILE_TEST_IS_REGULAR))
        look->state = files_digest(look->path, NULL);
    if (!look->state)
        look->state = g_strdup(look->stamp);
    return look->state;
}

static void note_change(Inputs *inputs, Look *look)
{
    look->changes++;
    g_hash_table_remove_all(inputs->input_holds);
    g_hash_table_remove_all(inputs->list_holds);
}

/* NULL for what is no input. */
static const char *settle(Inputs *inputs, Look *look, const char *seen)
{
    if (look->owner == OWNER_PASSWATCH)
        return NULL;
    /* Reports and the like come and go beside the config, where Python looks for modules. */
    if (look->is_folder && files_within(inputs->directory, look->path))
        return NULL;
    if (input_states_clash(seen, look->stamp)) {
        bool has_changed = restamp(look);
        bool differs = input_states_clash(seen, look->stamp);
        bool is_shared =
            files_within(look->path, inputs->directory) ||
            (look->owner == OWNER_USER && strchr(look->stamp, '@') && strchr(seen, '@'));
        bool is_the_nodes_own = differs && inputs->is_remote && !is_shared;
        if (has_changed || !is_the_nodes_own)
            note_change(inputs, look);
        if (differs)
            return is_the_nodes_own ? NULL : INPUT_UNKNOWN;
    }
    return g_str_equal(seen, INPUT_PRESENT) && !look->is_hidden ? seen : state_of(look);
}

void inputs_settle(Inputs *inputs, CaseResult *result)
{
    g_autoptr(GHashTable) stamps = g_steal_pointer(&result->inputs);
    if (!stamps)
        return;
    GHashTableIter each;
    gpointer path;
    gpointer seen;
    for (g_hash_table_iter_init(&each, stamps); g_hash_table_iter_next(&each, &path, &seen);) {
        Look *look = look_at(inputs, path);
        const char *state = *look->path ? settle(inputs, look, seen) : look->state;
        const char *inside = files_within(path, inputs->directory);
        if (state)
            case_result_add_input(result, inside && *inside ? inside : path, state);
    }
}

static bool remember(GHashTable *answers, gint64 id, bool holds)
{
    g_hash_table_insert(answers, g_memdup2(&id, sizeof id), holds ? "y" : "");
    return holds;
}

static bool input_holds(Inputs *inputs, Store *store, gint64 id)
{
    const char *answer = g_hash_table_lookup(inputs->input_holds, &id);
    if (answer)
        return *answer;
    g_autofree char *path = NULL;
    g_autofree char *state = NULL;
    if (!store_input(store, id, &path, &state))
        return false;
    Look *look = look_at(inputs, path);
    const char *now = g_str_equal(state, INPUT_PRESENT) ? look->stamp : state_of(look);
    return remember(inputs->input_holds, id,
                    look->changes >= RESTLESS_CHANGES || !input_states_clash(state, now));
}

bool inputs_hold(Inputs *inputs, Store *store, gint64 list)
{
    const char *answer = list ? g_hash_table_lookup(inputs->list_holds, &list) : "y";
    if (answer)
        return *answer;
    g_autoptr(GArray) ids = store_input_ids(store, list);
    bool holds = ids->len > 0;
    for (guint i = 0; holds && i < ids->len; i++)
        holds = input_holds(inputs, store, g_array_index(ids, gint64, i));
    return remember(inputs->list_holds, list, holds);
}
