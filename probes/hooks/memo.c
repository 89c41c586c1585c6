#include "probes/hooks/memo.h"

#include <glib/gstdio.h>

/* The arrays, the texts, and the reports. */
#define FORM "(aayaya(bbbaay))"

enum {
    KEPT_SECONDS = 3600
};

static GVariant *as_bytes(const void *bytes, gsize size)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size, 1);
}

static void remove_old(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_lstat(path, &status) == 0 && status.st_mtime < time(NULL) - KEPT_SECONDS)
            g_remove(path);
    }
}

void memo_write(const char *path, const Sites *sites, const GArray *ranges)
{
    g_autoptr(GVariantBuilder) arrays = g_variant_builder_new(G_VARIANT_TYPE("aay"));
    GArray *all[] = {sites->all, sites->site_rules, sites->stretches, sites->class_names,
                     (GArray *)ranges};
    for (guint i = 0; i < G_N_ELEMENTS(all); i++)
        g_variant_builder_add_value(
            arrays, as_bytes(all[i]->data, (gsize)all[i]->len * g_array_get_element_size(all[i])));
    g_autoptr(GVariantBuilder) reports = g_variant_builder_new(G_VARIANT_TYPE("a(bbbaay)"));
    for (guint i = 0; i < sites->rules->len; i++) {
        const RuleReport *report = &sites->reports[i];
        g_variant_builder_add(
            reports, "(bbb@aay)", report->is_found, report->is_end_found, report->is_hooked,
            g_variant_new_bytestring_array((const char *const *)report->remarks->pdata,
                                           report->remarks->len));
    }
    g_autoptr(GVariant) memo = g_variant_ref_sink(g_variant_new(
        "(aay@aya(bbbaay))", arrays, as_bytes(sites->texts->str, sites->texts->len), reports));
    g_autofree char *folder = g_path_get_dirname(path);
    remove_old(folder);
    g_mkdir(folder, 0700);
    g_file_set_contents_full(path, g_variant_get_data(memo), (gssize)g_variant_get_size(memo),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
}

static void read_array(GVariant *arrays, guint index, GArray *array)
{
    g_autoptr(GVariant) bytes = g_variant_get_child_value(arrays, index);
    g_array_set_size(array, 0);
    g_array_append_vals(array, g_variant_get_data(bytes),
                        g_variant_get_size(bytes) / g_array_get_element_size(array));
}

static void read_report(GVariant *reports, guint rule, Sites *sites)
{
    gboolean flags[3];
    g_auto(GStrv) remarks = NULL;
    g_variant_get_child(reports, rule, "(bbb^aay)", &flags[0], &flags[1], &flags[2], &remarks);
    RuleReport *report = &sites->reports[rule];
    *report = (RuleReport){flags[0], flags[1], flags[2], report->is_reached, report->remarks};
    for (char **remark = remarks; *remark; remark++)
        sites_remark(sites, rule, "%s", *remark);
}

bool memo_read(const char *path, Sites *sites, GArray *ranges)
{
    char *bytes;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, NULL))
        return false;
    g_autoptr(GVariant) memo = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(FORM), bytes, size, FALSE, g_free, bytes));
    g_autoptr(GVariant) arrays = g_variant_get_child_value(memo, 0);
    g_autoptr(GVariant) texts = g_variant_get_child_value(memo, 1);
    g_autoptr(GVariant) reports = g_variant_get_child_value(memo, 2);
    GArray *all[] = {sites->all, sites->site_rules, sites->stretches, sites->class_names, ranges};
    if (g_variant_n_children(arrays) != G_N_ELEMENTS(all) ||
        g_variant_n_children(reports) != sites->rules->len)
        return false;
    for (guint i = 0; i < G_N_ELEMENTS(all); i++)
        read_array(arrays, i, all[i]);
    /* Texts are only added to. */
    const char *text = g_variant_get_data(texts);
    while (sites->texts->len < g_variant_get_size(texts))
        sites_text(sites, text + sites->texts->len);
    for (guint i = 0; i < sites->rules->len; i++)
        read_report(reports, i, sites);
    return true;
}
