#include "passes/tensors/npy.h"

#include "schema/base/error.h"
#include "schema/base/files.h"

#define MAGIC "\x93NUMPY\x01"
/* NumPy has no BFLOAT16, and saves that of ml_dtypes so. */
#define OPAQUE "V"

enum {
    PREAMBLE = 10, /* the magic, the minor version, and two bytes of the header's length */
    ALIGNMENT = 64,
    CHARACTER = 4,          /* bytes in a string's UTF-32 */
    DEEPEST_SEQUENCE = 256, /* a Relay list nests once for each element */
};

static guint longest_string(const Datum *tensor)
{
    glong longest = 1;
    for (gsize i = 0; i < tensor->count; i++)
        longest = MAX(longest, g_utf8_strlen(datum_get_string(tensor, i), -1));
    return (guint)longest;
}

static void append_strings(GString *file, const Datum *tensor, guint characters)
{
    for (gsize i = 0; i < tensor->count; i++) {
        const char *text = datum_get_string(tensor, i);
        for (guint c = 0; c < characters; c++) {
            gunichar character = g_utf8_get_char(text);
            g_string_append_len(file, (const char *)&character, CHARACTER);
            text = character ? g_utf8_next_char(text) : text;
        }
    }
}

static bool write_tensor(const char *path, const Datum *tensor, GError **error)
{
    bool is_text = tensor->type->kind == ELEMENT_STRING;
    guint width = is_text ? longest_string(tensor) : tensor->type->width;
    g_autoptr(GString) file = g_string_new_len(MAGIC "\0\0", PREAMBLE);
    g_string_append_printf(
        file, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (",
        tensor->type->digits == BFLOAT16_DIGITS ? *OPAQUE : (int)tensor->type->kind, width);
    for (guint i = 0; i < tensor->shape->len; i++)
        g_string_append_printf(file, "%" G_GINT64_FORMAT ", ",
                               g_array_index(tensor->shape, gint64, i));
    g_string_append(file, "), }");
    while ((file->len + 1) % ALIGNMENT)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    guint16 header_size = (guint16)(file->len - PREAMBLE);
    memcpy(file->str + PREAMBLE - sizeof header_size, &header_size, sizeof header_size);
    if (is_text)
        append_strings(file, tensor, width);
    else
        g_string_append_len(file, tensor->elements, (gssize)(tensor->count * width));
    return files_write(path, file->str, file->len, error);
}

bool npy_write(const char *folder, const char *prefix, const GPtrArray *data, GError **error)
{
    bool ok = files_make_folder(folder, error);
    for (guint i = 0; ok && i < data->len; i++) {
        const Datum *datum = data->pdata[i];
        g_autofree char *path =
            g_strdup_printf("%s/%s%u%s", folder, prefix, i, datum->type ? ".npy" : "");
        ok = datum->type    ? write_tensor(path, datum, error)
             : datum->items ? npy_write(path, "", datum->items, error)
                            : files_write(path, "", 0, error);
    }
    return ok;
}

/* The pattern's groups, after the whole match, or NULL. */
static GStrv match_header(const char *bytes, gsize size)
{
    g_autofree char *header = g_utf8_make_valid(bytes, (gssize)size);
    g_autoptr(GRegex) pattern =
        g_regex_new("^\\{'descr': '[<|](\\w)(\\d{1,9})', 'fortran_order': False, "
                    "'shape': \\(((?:\\d{1,18},? ?){0,64}+)\\)",
                    0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, header, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

static GArray *parse_shape(const char *text, double *count)
{
    GArray *shape = g_array_new(FALSE, FALSE, sizeof(gint64));
    *count = 1;
    for (char *end; *text; text = end + strspn(end, ", ")) {
        gint64 dimension = g_ascii_strtoll(text, &end, 10);
        g_array_append_val(shape, dimension);
        *count *= (double)dimension;
    }
    return shape;
}

static void parse_strings(Datum *tensor, const char *bytes, gsize width)
{
    for (gsize i = 0; i < tensor->count; i++) {
        GString *text = g_string_new(NULL);
        for (gsize at = 0; at < width; at += CHARACTER) {
            gunichar character;
            memcpy(&character, bytes + i * width + at, CHARACTER);
            if (character)
                g_string_append_unichar(text, g_unichar_validate(character) ? character : '?');
        }
        datum_set_string(tensor, i, g_string_free(text, FALSE));
    }
}

static bool parse(const char *bytes, gsize size, Datum **tensor, GError **error)
{
    guint16 header_size;
    if (size < PREAMBLE || memcmp(bytes, MAGIC, strlen(MAGIC)) != 0)
        return fail(error, ERROR_INPUT, "not a NumPy file of version 1");
    memcpy(&header_size, bytes + PREAMBLE - sizeof header_size, sizeof header_size);
    gsize start = PREAMBLE + header_size;
    g_auto(GStrv) parts = start <= size ? match_header(bytes + PREAMBLE, header_size) : NULL;
    if (!parts)
        return fail(error, ERROR_INPUT, "not a little-endian array of numbers or text in C order");
    gsize width = g_ascii_strtoull(parts[2], NULL, 10);
    const ElementType *type = g_str_equal(parts[1], OPAQUE) && width == 2
                                  ? element_type_named("BFLOAT16")
                                  : element_type_of((ElementKind)parts[1][0], (guint)width);
    if (!type)
        return fail(error, ERROR_INPUT, "NumPy's type %s%s is not supported", parts[1], parts[2]);
    width *= type->kind == ELEMENT_STRING ? CHARACTER : 1;
    double count;
    g_autoptr(GArray) shape = parse_shape(parts[3], &count);
    if (width == 0 || count * (double)width != (double)(size - start))
        return fail(error, ERROR_INPUT, "its size does not fit its shape");
    *tensor = datum_new_tensor("", type, (const gint64 *)shape->data, shape->len, error);
    if (*tensor && type->kind == ELEMENT_STRING)
        parse_strings(*tensor, bytes + start, width);
    else if (*tensor)
        memcpy((*tensor)->elements, bytes + start, size - start);
    return *tensor;
}

Datum *npy_parse(const char *bytes, gsize size, GError **error)
{
    Datum *tensor = NULL;
    parse(bytes, size, &tensor, error);
    return tensor;
}

static Datum *read_tensor(const char *path, GError **error)
{
    g_autoptr(GBytes) file = files_map(path, error);
    Datum *tensor =
        file ? npy_parse(g_bytes_get_data(file, NULL), g_bytes_get_size(file), error) : NULL;
    g_autofree char *name = g_path_get_basename(path);
    if (!tensor)
        g_prefix_error(error, "%s: ", name);
    return tensor;
}

static bool read_into(GPtrArray *data, const char *folder, const char *prefix, guint depth,
                      GError **error)
{
    if (depth > DEEPEST_SEQUENCE)
        return fail(error, ERROR_INPUT, "sequences nest deeper than %d", DEEPEST_SEQUENCE);
    for (;;) {
        g_autofree char *stem = g_strdup_printf("%s/%s%u", folder, prefix, data->len);
        g_autofree char *file = g_strconcat(stem, ".npy", NULL);
        Datum *datum;
        if (g_file_test(file, G_FILE_TEST_EXISTS))
            datum = read_tensor(file, error);
        else if (g_file_test(stem, G_FILE_TEST_IS_DIR))
            datum = datum_new_sequence("");
        else if (g_file_test(stem, G_FILE_TEST_EXISTS))
            datum = datum_new_nothing("");
        else
            return true;
        if (!datum)
            return false;
        g_ptr_array_add(data, datum);
        if (datum->items && !read_into(datum->items, stem, "", depth + 1, error))
            return false;
    }
}

GPtrArray *npy_read(const char *folder, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) data = data_new();
    return read_into(data, folder, prefix, 0, error) ? g_steal_pointer(&data) : NULL;
}
