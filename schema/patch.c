#include "schema/patch.h"

enum {
    SHORTEST_LINE = 4, /* a lone brace says nothing of a change */
    MOST_LINES = 50000,
};

Patch *patch_new(void)
{
    Patch patch = {.commits = g_array_new(FALSE, FALSE, sizeof(gint64)),
                   .lines = g_array_new(FALSE, FALSE, sizeof(gint64))};
    return g_memdup2(&patch, sizeof patch);
}

void patch_free(Patch *patch)
{
    g_free(patch->subject);
    g_array_unref(patch->commits);
    g_array_unref(patch->lines);
    g_free(patch);
}

/* FNV-1a over what is not white space. It gives 0 for too little of that. */
static guint64 mix(guint64 hash, const char *text, const char *end)
{
    guint letters = 0;
    for (; text < end; text++) {
        if (g_ascii_isspace(*text))
            continue;
        hash = (hash ^ (guchar)*text) * 0x100000001b3;
        letters++;
    }
    return letters < SHORTEST_LINE ? 0 : hash >> 1 | 1;
}

gint64 patch_mark(const char *text)
{
    return (gint64)mix(0xcbf29ce484222325, text, text + strlen(text));
}

static int rising(gconstpointer left, gconstpointer right)
{
    gint64 a = *(const gint64 *)left;
    gint64 b = *(const gint64 *)right;
    return (a > b) - (a < b);
}

static guint count_below(const GArray *marks, gint64 mark)
{
    guint low = 0;
    for (guint high = marks->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(marks, gint64, middle) < mark)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static guint count_of(const GArray *marks, gint64 mark)
{
    return count_below(marks, mark + 1) - count_below(marks, mark);
}

void patch_add_commit(Patch *patch, const char *hash)
{
    gint64 mark = patch_mark(hash);
    g_array_insert_val(patch->commits, count_below(patch->commits, mark), mark);
}

/* Only a file's own name goes into a mark, since folders get renamed. */
static GArray *marks_of_diff(const char *diff)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(gint64));
    guint64 file = 0;
    bool is_in_hunk = false;
    for (const char *line = diff, *end; *line && marks->len < MOST_LINES; line = end + !!*end) {
        end = strchrnul(line, '\n');
        if (g_str_has_prefix(line, "diff ")) {
            const char *name = memrchr(line, '/', end - line);
            file = mix(1, name ? name : line, end);
        }
        is_in_hunk = *line == '@' || (is_in_hunk && *line != 'd');
        bool is_change = is_in_hunk && (*line == '+' || *line == '-');
        gint64 mark = is_change ? (gint64)mix(file, line + 1, end) * (*line == '+' ? 1 : -1) : 0;
        if (mark)
            g_array_append_val(marks, mark);
    }
    g_array_sort(marks, rising);
    return marks;
}

void patch_add_diff(Patch *patch, const char *diff)
{
    g_autoptr(GArray) marks = marks_of_diff(diff);
    g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < marks->len && patch->lines->len + added->len < MOST_LINES; i++) {
        gint64 mark = g_array_index(marks, gint64, i);
        if (i == count_below(marks, mark) && count_of(marks, mark) > count_of(marks, -mark) &&
            count_of(patch->lines, mark) == 0)
            g_array_append_val(added, mark);
    }
    g_array_append_vals(patch->lines, added->data, added->len);
    g_array_sort(patch->lines, rising);
}

/* How many of `marks`, each times `sign`, are among `others`. */
static guint count_shared(const GArray *marks, int sign, const GArray *others)
{
    guint shared = 0;
    for (guint i = 0; i < marks->len; i++)
        shared += count_of(others, sign * g_array_index(marks, gint64, i)) > 0;
    return shared;
}

bool patches_share_a_commit(const Patch *a, const Patch *b)
{
    return a && b && count_shared(a->commits, 1, b->commits) > 0;
}

bool patches_are_alike(const Patch *a, const Patch *b)
{
    return a && b && 2 * count_shared(a->lines, 1, b->lines) > MIN(a->lines->len, b->lines->len);
}

bool patch_is_within(const Patch *part, const Patch *whole)
{
    return part && whole && count_shared(part->lines, 1, whole->lines) == part->lines->len;
}

bool patch_touches(const Patch *later, const Patch *earlier)
{
    return later && earlier && count_shared(earlier->lines, -1, later->lines) > 0;
}

bool patch_takes_back(const Patch *later, const Patch *earlier)
{
    return patch_touches(later, earlier) &&
           count_shared(earlier->lines, -1, later->lines) == earlier->lines->len;
}

bool patch_says_revert(const Patch *later, const Patch *earlier)
{
    return later && earlier && later->subject && earlier->subject &&
           g_str_has_prefix(later->subject, "Revert") && strstr(later->subject, earlier->subject);
}

GHashTable *patch_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)patch_free);
}

static char *range_name(const char *good, const char *bad)
{
    return g_strconcat(good ? good : "", "..", bad, NULL);
}

void patch_table_put(GHashTable *table, const char *good, const char *bad, Patch *patch)
{
    g_hash_table_insert(table, range_name(good, bad), patch);
}

const Patch *patch_table_get(GHashTable *table, const char *good, const char *bad)
{
    g_autofree char *name = range_name(good, bad);
    return g_hash_table_lookup(table, name);
}
