#include "passes/generate/cutting.h"

#include "passes/generate/folder.h"
#include "passes/generate/operators.h"
#include "passes/tensors/inputs.h"
#include "passes/tensors/stored.h"
#include "schema/base/each.h"
#include "schema/base/error.h"
#include "schema/base/files.h"

#include <math.h>

#define SAFE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    LONGEST_SETTING = 16,
    LONGEST_NAME = 100,
};

static bool is_finite(const GPtrArray *data)
{
    FOR_EACH (const Datum, datum, data)
        for (gsize i = 0; datum->type && datum->type->kind == ELEMENT_FLOAT && i < datum->count;
             i++)
            if (!isfinite(datum_get(datum, i)))
                return false;
    return true;
}

/* The model's first stored inputs, or else seeded ones to try in turn. */
static GPtrArray *candidate_inputs(const Cutting *cutting, GError **error)
{
    static const guint SEEDED[] = {INPUTS_MIXED, INPUTS_POSITIVE, INPUTS_ZEROS};
    const CutOrder *order = cutting->order;
    g_autoptr(GPtrArray) sets =
        stored_read(order->runner.libexec, order->path, cutting->model, error);
    if (!sets || sets->len > 0) {
        if (sets)
            g_ptr_array_set_size(sets, 1);
        return g_steal_pointer(&sets);
    }
    for (guint i = 0; i < G_N_ELEMENTS(SEEDED); i++) {
        DataSet *set = inputs_make(cutting->model, NULL, order->seed, SEEDED[i], error);
        if (!set)
            return NULL;
        g_ptr_array_add(sets, set);
    }
    return g_steal_pointer(&sets);
}

/* Prefers inputs that keep every value finite. Some models hold infinities whatever they get. */
static DataSet *run_best(const Cutting *cutting, GBytes *exposed, const Runner *runner,
                         GError **error)
{
    g_autoptr(GPtrArray) candidates = candidate_inputs(cutting, error);
    g_autoptr(DataSet) best = NULL;
    for (guint i = 0; candidates && i < candidates->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, candidates->pdata[i]);
        g_autoptr(GPtrArray) answers =
            folder_run(runner, cutting->model->format, exposed, one, error);
        if (!answers)
            return NULL;
        const DataSet *answer = answers->pdata[0];
        if (answer->outputs && is_finite(answer->outputs))
            return g_ptr_array_steal_index(answers, 0);
        if (!best || (!best->outputs && answer->outputs)) {
            g_clear_pointer(&best, data_set_free);
            best = g_ptr_array_steal_index(answers, 0);
        }
    }
    return g_steal_pointer(&best);
}

DataSet *cutting_run(const Cutting *cutting, GBytes *exposed, guint outputs, GError **error)
{
    const char *own[] = {runner_for_format(cutting->model->format), NULL};
    Runner runner = cutting->order->runner;
    runner.words = runner.words ? runner.words : own;
    g_autoptr(DataSet) answer = run_best(cutting, exposed, &runner, error);
    if (!answer)
        return NULL;
    if (answer->outputs && answer->outputs->len == outputs)
        return g_steal_pointer(&answer);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INFRASTRUCTURE, "%s cannot run %s: %s",
                runner.words[0], cutting->order->path,
                answer->failure ? answer->failure : "it does not give the inner values");
    return NULL;
}

bool cutting_wants(const Cutting *cutting, const char *name)
{
    for (const char *const *wanted = cutting->order->operators; *wanted; wanted++)
        if (recipe_names_match(*wanted, name))
            return true;
    return !*cutting->order->operators;
}

void cutting_leave_out(Cutting *cutting, const char *name, const char *cause)
{
    g_autofree char *line = g_strdup_printf("%s: %s", name, cause);
    if (!g_ptr_array_find_with_equal_func(cutting->left_out, line, g_str_equal, NULL))
        g_ptr_array_add(cutting->left_out, g_steal_pointer(&line));
}

void key_add_activation(GChecksum *key, const Datum *datum)
{
    g_autofree char *form = datum_describe(datum);
    g_checksum_update(key, (const guchar *)form, -1);
}

bool key_takes_values(const char *type, gsize count)
{
    return count <= LONGEST_SETTING && type &&
           g_strv_contains((const char *[]){"INT32", "INT64", "BOOL", NULL}, type);
}

bool cutting_is_new(Cutting *cutting, const char *name, GChecksum *key)
{
    return g_hash_table_add(cutting->seen, g_strconcat(name, g_checksum_get_string(key), NULL));
}

DataSet *cutting_new_set(void)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    DataSet *set = data_set_new("activations", inputs);
    set->outputs = g_ptr_array_new();
    return set;
}

/* A file called model.onnx goes by its folder's name. */
static char *stem_of(const char *file)
{
    g_autofree char *whole = g_canonicalize_filename(file, NULL);
    g_autofree char *around = g_path_get_dirname(whole);
    g_autofree char *name = g_path_get_basename(whole);
    name[strlen(name) - strlen(files_extension(name))] = '\0';
    return g_str_equal(name, "model") ? g_path_get_basename(around) : g_steal_pointer(&name);
}

bool cutting_write(Cutting *cutting, const char *name, GBytes *piece, const DataSet *set,
                   GError **error)
{
    g_autofree char *stem = stem_of(cutting->file);
    g_autofree char *start = g_strdup_printf("%.*s_%.*s", LONGEST_NAME, stem, LONGEST_NAME, name);
    g_strcanon(start, SAFE_CHARACTERS, '_');
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(cutting->counts, start)) + 1;
    g_hash_table_insert(cutting->counts, g_strdup(start), GUINT_TO_POINTER(number));
    g_autofree char *own = g_strdup_printf("%s_%u", start, number);
    g_autofree char *folder = g_build_filename(
        cutting->order->output, folder_format_name(cutting->model->format), own, NULL);
    if (!folder_write(folder, piece, set, NULL, cutting->order->runner.libexec, error))
        return false;
    g_ptr_array_add(cutting->written, g_steal_pointer(&folder));
    return true;
}
