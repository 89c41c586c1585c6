#include "reports/profiles/edits.h"

/* Where a count is 0, its line is the one before the gap. */
typedef struct {
    int old_line;
    int old_count;
    int line;
    int count;
} Hunk;

typedef struct {
    char *former;
    GArray *hunks;
} File;

struct Edits {
    GHashTable *files;
};

static void file_free(gpointer data)
{
    File *file = data;
    g_free(file->former);
    g_array_unref(file->hunks);
    g_free(file);
}

char *edits_read_name(const char *text)
{
    if (*text != '"')
        return g_strndup(text, strcspn(text, "\t"));
    g_autofree char *quoted = g_strndup(text + 1, MAX(strrchr(text, '"') - text - 1, 0));
    return g_strcompress(quoted);
}

/* Reads "12,3" or "12", and yields what follows. */
static const char *read_range(const char *text, int *line, int *count)
{
    char *end;
    *line = (int)g_ascii_strtoull(text, &end, 10);
    *count = *end == ',' ? (int)g_ascii_strtoull(end + 1, &end, 10) : 1;
    return end;
}

static File *add_file(Edits *edits, const char *former, const char *name)
{
    File *file = g_new(File, 1);
    *file = (File){edits_read_name(former), g_array_new(FALSE, FALSE, sizeof(Hunk))};
    g_hash_table_insert(edits->files, edits_read_name(name), file);
    return file;
}

static void add_hunk(File *file, const char *text)
{
    Hunk hunk;
    text = read_range(text, &hunk.old_line, &hunk.old_count);
    read_range(text + strspn(text, " +"), &hunk.line, &hunk.count);
    g_array_append_val(file->hunks, hunk);
}

Edits *edits_parse(const char *diff)
{
    Edits *edits = g_new(Edits, 1);
    edits->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_free);
    g_auto(GStrv) lines = g_strsplit_set(diff, "\n", -1);
    File *file = NULL;
    bool is_in_header = false; /* where no changed line can look like a name */
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "diff ")) {
            is_in_header = true;
            file = NULL;
        } else if (g_str_has_prefix(*line, "@@ -") && file) {
            is_in_header = false;
            add_hunk(file, *line + strlen("@@ -"));
        } else if (is_in_header && g_str_has_prefix(*line, "+++ ") &&
                   g_str_has_prefix(line[-1], "--- ")) {
            file = add_file(edits, line[-1] + strlen("--- "), *line + strlen("+++ "));
        } else if (is_in_header && g_str_has_prefix(*line, "rename to ") &&
                   g_str_has_prefix(line[-1], "rename from ")) {
            add_file(edits, line[-1] + strlen("rename from "), *line + strlen("rename to "));
        }
    }
    return edits;
}

void edits_free(Edits *edits)
{
    g_hash_table_unref(edits->files);
    g_free(edits);
}

bool edits_touch(const Edits *edits, const char *path, int first, int last)
{
    const File *file = g_hash_table_lookup(edits->files, path);
    for (guint i = 0; file && i < file->hunks->len; i++) {
        const Hunk *hunk = &g_array_index(file->hunks, Hunk, i);
        if (hunk->count ? hunk->line <= last && hunk->line > first - hunk->count
                        : hunk->line >= first && hunk->line < last)
            return true;
    }
    return false;
}

int edits_former_line(const Edits *edits, const char *path, int line)
{
    const File *file = g_hash_table_lookup(edits->files, path);
    int former = line;
    for (guint i = 0; file && i < file->hunks->len; i++) {
        const Hunk *hunk = &g_array_index(file->hunks, Hunk, i);
        int inside = line - hunk->line;
        if (inside < 0 || (inside == 0 && hunk->count == 0))
            break;
        if (inside < hunk->count)
            return inside < hunk->old_count ? hunk->old_line + inside : 0;
        former += hunk->old_count - hunk->count;
    }
    return former;
}

const char *edits_former_file(const Edits *edits, const char *path)
{
    const File *file = g_hash_table_lookup(edits->files, path);
    return file ? file->former : path;
}
