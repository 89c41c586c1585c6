#include "schema/formats/file.h"

#include "schema/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define LARGEST_FILE ((gsize)LARGEST_FILE_MIB << 20)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static bool read_bytes(const char *path, GString *text, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    struct stat facts;
    if (!file || fstat(fileno(file), &facts) != 0)
        return fail(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    /* A pipe shows its size only as it is read. */
    while (MAX((gsize)facts.st_size, text->len) <= LARGEST_FILE) {
        char block[BUFSIZ];
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, file));
        if (ferror(file))
            return fail(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        if (feof(file) && text->len <= LARGEST_FILE)
            return true;
    }
    return fail(error, ERROR_INPUT, "%s: larger than the limit of %d MiB; split it", path,
                LARGEST_FILE_MIB);
}

static bool check_encoding(const char *path, const GString *text, GError **error)
{
    const char *end;
    if (g_utf8_validate_len(text->str, text->len, &end))
        return true;
    guint line = 1;
    for (const char *at = text->str; at < end; at++)
        line += *at == '\n';
    return fail(error, ERROR_INPUT, "%s: line %u: not UTF-8 text; save the file as UTF-8", path,
                line);
}

char *file_read_text(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_bytes(path, text, error) || !check_encoding(path, text, error))
        return NULL;
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, sizeof BYTE_ORDER_MARK - 1);
    return g_string_free(g_steal_pointer(&text), FALSE);
}
