#include "probes/process/zones.h"

static void zone_clear(gpointer data)
{
    g_free(((Zone *)data)->path);
}

static int outer_first(gconstpointer left, gconstpointer right)
{
    const Zone *a = left;
    const Zone *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

void zones_add(GArray *zones, const char *const *paths, ZoneKind kind)
{
    for (; paths && *paths; paths++) {
        Zone zone = {realpath(*paths, NULL), kind};
        const Zone *outer = zone.path ? zones_find(zones, zone.path) : NULL;
        /* To be readable takes nothing away. */
        if (zone.path && !(kind == ZONE_READABLE && outer && outer->kind == ZONE_WRITABLE))
            g_array_append_val(zones, zone);
        else
            g_free(zone.path);
        g_array_sort(zones, outer_first);
    }
}

GArray *zones_new(const Sandbox *sandbox, const char *const *own)
{
    GArray *zones = g_array_new(FALSE, FALSE, sizeof(Zone));
    g_array_set_clear_func(zones, zone_clear);
    zones_add(zones, (const char *const *)sandbox->hidden, ZONE_HIDDEN);
    zones_add(zones, (const char *const *)sandbox->writable, ZONE_WRITABLE);
    zones_add(zones, own, ZONE_WRITABLE);
    zones_add(zones, (const char *const *)sandbox->readable, ZONE_READABLE);
    return zones;
}

const Zone *zones_find(const GArray *zones, const char *path)
{
    for (guint i = zones->len; i-- > 0;) {
        const Zone *zone = &g_array_index(zones, Zone, i);
        gsize length = zone->path[1] ? strlen(zone->path) : 0;
        if (strncmp(path, zone->path, length) == 0 && (!path[length] || path[length] == '/'))
            return zone;
    }
    return NULL;
}
