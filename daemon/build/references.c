#include "daemon/build/references.h"

#include "schema/base/each.h"

#include <gelf.h>
#include <stdbool.h>

enum {
    LONGEST_SCRIPT = 1 << 16 /* a longer one is the compiler itself, and no wrapper */
};

static void add_search_path(GPtrArray *folders, const char *list, const char *origin)
{
    g_autoptr(GString) text = g_string_new(list);
    g_string_replace(text, "${ORIGIN}", origin, 0);
    g_string_replace(text, "$ORIGIN", origin, 0);
    g_auto(GStrv) parts = g_strsplit(text->str, ":", -1);
    for (char **part = parts; *part; part++)
        g_ptr_array_add(folders, g_strdup(*part));
}

static void read_dynamic(Elf *elf, const char *origin, GPtrArray *needed, GPtrArray *folders)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        GElf_Dyn entry;
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            bool is_path = entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH;
            char *text = is_path || entry.d_tag == DT_NEEDED
                             ? elf_strptr(elf, header.sh_link, entry.d_un.d_val)
                             : NULL;
            if (text && is_path)
                add_search_path(folders, text, origin);
            else if (text)
                g_ptr_array_add(needed, text);
        }
    }
}

static void add_libraries(GStrvBuilder *found, const char *path, GMappedFile *file, GStrv more)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    g_autofree char *origin = g_path_get_dirname(path);
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    read_dynamic(elf, origin, needed, folders);
    for (char **folder = more; *folder; folder++)
        g_ptr_array_add(folders, g_strdup(*folder));
    FOR_EACH (const char, name, needed) {
        FOR_EACH (const char, folder, folders) {
            g_autofree char *library =
                *folder == '/' ? g_canonicalize_filename(name, folder) : NULL;
            if (library && g_file_test(library, G_FILE_TEST_EXISTS))
                g_strv_builder_add(found, library);
        }
    }
    elf_end(elf);
}

static void add_named_files(GStrvBuilder *found, const char *text, gsize size)
{
    g_autofree char *script = g_strndup(text, size);
    g_auto(GStrv) words = g_strsplit_set(script, " \t\n\"'`=:;,|&()<>", -1);
    for (char **word = words; *word; word++)
        if (**word == '/' && !g_str_has_prefix(*word, "/proc/") &&
            !g_str_has_prefix(*word, "/sys/") && g_file_test(*word, G_FILE_TEST_IS_REGULAR) &&
            g_file_test(*word, G_FILE_TEST_IS_EXECUTABLE))
            g_strv_builder_add(found, *word);
}

GStrv references_of(const char *path, GStrv folders)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    gsize size = file ? g_mapped_file_get_length(file) : 0;
    const char *bytes = size > SELFMAG ? g_mapped_file_get_contents(file) : "";
    if (strncmp(bytes, ELFMAG, SELFMAG) == 0)
        add_libraries(found, path, file, folders);
    else if (strncmp(bytes, "#!", 2) == 0 && size <= LONGEST_SCRIPT)
        add_named_files(found, bytes, size);
    return g_strv_builder_end(found);
}
