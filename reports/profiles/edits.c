#include "reports/profiles/edits.h"

static void file_free(gpointer data)
{
    EditedFile *file = data;
    g_free(file->former);
    g_free(file->name);
    g_ptr_array_unref(file->hunks);
    g_free(file);
}

/* git quotes an unusual name as C does, and ends one that has a space with a tab. */
static char *read_name(const char *text)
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

static EditedFile *add_file(Edits *edits, const char *former, const char *name)
{
    EditedFile *file = g_new(EditedFile, 1);
    *file =
        (EditedFile){read_name(former), read_name(name), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(edits->files, file);
    g_hash_table_insert(edits->by_name, file->name, file);
    return file;
}

/* Yields how many lines follow its first. Those may look like a file's name. */
static guint add_hunk(EditedFile *file, char **lines)
{
    Hunk hunk = {.text = lines + 1};
    const char *rest = read_range(*lines + strlen("@@ -"), &hunk.old_line, &hunk.old_count);
    rest = read_range(rest + strspn(rest, " +"), &hunk.line, &hunk.count);
    hunk.heading = g_str_has_prefix(rest, " @@ ") ? rest + strlen(" @@ ") : "";
    while (hunk.text[hunk.length] && strchr("+- \\", *hunk.text[hunk.length]))
        hunk.length++;
    g_ptr_array_add(file->hunks, g_memdup2(&hunk, sizeof hunk));
    return hunk.length;
}

Edits *edits_parse(const char *diff)
{
    Edits *edits = g_new(Edits, 1);
    *edits = (Edits){g_ptr_array_new_with_free_func(file_free),
                     g_hash_table_new(g_str_hash, g_str_equal), g_strsplit_set(diff, "\n", -1)};
    EditedFile *file = NULL;
    for (char **line = edits->lines; *line && line[1]; line++) {
        if (g_str_has_prefix(*line, "--- ") && g_str_has_prefix(line[1], "+++ "))
            file = add_file(edits, *line + strlen("--- "), line[1] + strlen("+++ "));
        else if (g_str_has_prefix(*line, "rename from ") && g_str_has_prefix(line[1], "rename to "))
            add_file(edits, *line + strlen("rename from "), line[1] + strlen("rename to "));
        else if (g_str_has_prefix(*line, "@@ -") && file)
            line += add_hunk(file, line);
    }
    return edits;
}

void edits_free(Edits *edits)
{
    g_hash_table_unref(edits->by_name);
    g_ptr_array_unref(edits->files);
    g_strfreev(edits->lines);
    g_free(edits);
}

bool edits_touch(const Edits *edits, const char *path, int first, int last)
{
    const EditedFile *file = g_hash_table_lookup(edits->by_name, path);
    for (guint i = 0; file && i < file->hunks->len; i++) {
        const Hunk *hunk = file->hunks->pdata[i];
        if (hunk->count ? hunk->line <= last && hunk->line > first - hunk->count
                        : hunk->line >= first && hunk->line < last)
            return true;
    }
    return false;
}

int edits_former_line(const Edits *edits, const char *path, int line)
{
    const EditedFile *file = g_hash_table_lookup(edits->by_name, path);
    int former = line;
    for (guint i = 0; file && i < file->hunks->len; i++) {
        const Hunk *hunk = file->hunks->pdata[i];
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
    const EditedFile *file = g_hash_table_lookup(edits->by_name, path);
    return file ? file->former : path;
}
