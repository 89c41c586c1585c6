#include "daemon/config/family.h"

#include "reports/judge/growth.h"
#include "schema/base/error.h"

#define WILDCARDS "*?[]{}"
/* Three sizes give one exponent. The fourth tells it from a jump. */
#define FEWEST_SIZES 4
#define SMALLEST_STEP 1.25

char *family_pattern(const char *pattern)
{
    GString *text = g_string_new(pattern);
    g_string_replace(text, SIZE_MARK, "[0-9]*", 0);
    return g_string_free(text, FALSE);
}

/* The number is known by the plain text on both sides of it. */
char *family_of(const char *pattern, const char *path)
{
    const char *mark = strstr(pattern, SIZE_MARK);
    if (!mark)
        return g_strdup(path);
    const char *start = mark;
    while (start > pattern && !strchr(WILDCARDS, start[-1]))
        start--;
    const char *rest = mark + strlen(SIZE_MARK);
    int length = (int)strcspn(rest, WILDCARDS);
    g_autofree char *before = g_regex_escape_string(start, (int)(mark - start));
    g_autofree char *after = g_regex_escape_string(rest, length);
    g_autofree char *text =
        g_strdup_printf("(?s)^(%s%s)[0-9]+(%s%s)$", start > pattern ? ".*?" : "", before, after,
                        rest[length] ? ".*" : "(?:/.*)?");
    g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_RAW, 0, NULL);
    if (!g_regex_match(regex, path, 0, NULL))
        return NULL;
    return g_regex_replace(regex, path, -1, 0, "\\1" SIZE_MARK "\\2", 0, NULL);
}

static void family_model_free(gpointer data)
{
    g_free(((FamilyModel *)data)->model);
    g_free(data);
}

static int smallest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(FamilyModel *const *)left)->size;
    double b = (*(FamilyModel *const *)right)->size;
    return (a > b) - (a < b);
}

/* The number is part of one name in one folder, so that folder lists every size. */
static void add_models(const char *directory, const char *family, GPtrArray *models)
{
    const char *mark = strstr(family, SIZE_MARK);
    const char *name = mark;
    while (name > family && name[-1] != '/')
        name--;
    g_autofree char *relative = g_strndup(family, name - family);
    g_autofree char *folder = g_canonicalize_filename(relative, directory);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        if (strncmp(entry, name, mark - name) != 0)
            continue;
        const char *number = entry + (mark - name);
        g_autofree char *digits = g_strndup(number, strspn(number, "0123456789"));
        g_autoptr(GString) model = g_string_new(family);
        g_string_replace(model, SIZE_MARK, digits, 0);
        const char *own = model->str + (name - family);
        g_autofree char *path = g_canonicalize_filename(model->str, directory);
        if (*digits && g_str_has_prefix(own, entry) && strlen(entry) == strcspn(own, "/") &&
            g_file_test(path, G_FILE_TEST_EXISTS)) {
            FamilyModel found = {g_strdup(model->str), g_ascii_strtod(digits, NULL)};
            g_ptr_array_add(models, g_memdup2(&found, sizeof found));
        }
    }
}

static bool check_sizes(const char *family, const GPtrArray *models, GError **error)
{
    if (models->len < FEWEST_SIZES)
        return fail(error, ERROR_INPUT,
                    "the family %s has %u size%s; it needs %d or more, such as N, 2N, 4N and 8N",
                    family, models->len, models->len == 1 ? "" : "s", FEWEST_SIZES);
    for (guint i = 1; i < models->len; i++) {
        const FamilyModel *smaller = models->pdata[i - 1];
        const FamilyModel *larger = models->pdata[i];
        if (larger->size < SMALLEST_STEP * smaller->size || larger->size == smaller->size)
            return fail(error, ERROR_INPUT,
                        "%s and %s are too close in size to show growth; each size has to be at "
                        "least %g times the last",
                        smaller->model, larger->model, SMALLEST_STEP);
    }
    return true;
}

GPtrArray *family_models(const char *directory, const char *family, GError **error)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func(family_model_free);
    add_models(directory, family, models);
    g_ptr_array_sort(models, smallest_first);
    return check_sizes(family, models, error) ? g_steal_pointer(&models) : NULL;
}

char *family_choose(const char *directory, const char *model, const char *message, GError **error)
{
    if (!strstr(model, SIZE_MARK))
        return g_strdup(model);
    g_autoptr(GPtrArray) models = family_models(directory, model, error);
    const char *chosen = NULL;
    for (guint i = 0; models && i < models->len; i++) {
        chosen = ((FamilyModel *)models->pdata[i])->model;
        g_autofree char *mention = g_strdup_printf(ON_MEMBER, chosen);
        if (message && strstr(message, mention))
            break;
    }
    return g_strdup(chosen);
}
