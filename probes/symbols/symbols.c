#include "probes/symbols/symbols.h"

#include "probes/process/process.h"
#include "probes/symbols/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

struct Symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    bool has_tried_unpacking;
    Dwarf *unpacked;  /* where elfutils cannot read the debug information itself */
    GArray *segments; /* GElf_Phdr */
    GArray *named;
    GArray *functions;
};

Symbols *symbols_open(const char *path, GError **error)
{
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    /* Some systems set this for every user, and elfutils would then download gigabytes. */
    g_unsetenv("DEBUGINFOD_URLS");
    g_autoptr(Symbols) symbols = g_new0(Symbols, 1);
    symbols->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    symbols->session = dwfl_begin(&CALLBACKS);
    symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    GElf_Addr bias;
    symbols->elf = symbols->module ? dwfl_module_getelf(symbols->module, &bias) : NULL;
    if (!symbols->elf) {
        g_set_error(error, PROBES_ERROR, PROBES_ERROR_FAILED, "cannot read the symbols of %s: %s",
                    path, dwfl_errmsg(-1));
        return NULL;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(symbols->elf, i, &segment); i++)
        g_array_append_val(symbols->segments, segment);
    return g_steal_pointer(&symbols);
}

void symbols_free(Symbols *symbols)
{
    dwarf_end(symbols->unpacked);
    dwfl_end(symbols->session);
    g_array_unref(symbols->segments);
    g_clear_pointer(&symbols->named, g_array_unref);
    g_clear_pointer(&symbols->functions, g_array_unref);
    g_free(symbols);
}

static GArray *list(Symbols *symbols, int type, const char *prefix)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Symbol));
    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &entry, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(entry.st_info) == type && entry.st_shndx != SHN_UNDEF &&
            (!prefix || g_str_has_prefix(name, prefix)))
            g_array_append_vals(found, &(Symbol){address, entry.st_size, name}, 1);
    }
    return found;
}

const GArray *symbols_named(Symbols *symbols)
{
    if (!symbols->named)
        symbols->named = list(symbols, STT_FUNC, NULL);
    return symbols->named;
}

GArray *symbols_objects(Symbols *symbols, const char *prefix)
{
    return list(symbols, STT_OBJECT, prefix);
}

static gint32 read_int32(const guint8 *bytes)
{
    gint32 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* The index of .eh_frame has a pair for each function: where it starts, and where its record is.
 * A record has its length, its parent, the start again, and the function's size. */
static void add_unwound(const Symbols *symbols, guint64 index_address, GArray *functions)
{
    static const guint8 USUAL_FORM[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                        DW_EH_PE_datarel | DW_EH_PE_sdata4};
    gsize size;
    const guint8 *index = symbols_bytes_at(symbols, index_address, &size);
    if (!index || size < 12 || memcmp(index, USUAL_FORM, sizeof USUAL_FORM) != 0)
        return;
    gsize count = MIN((guint32)read_int32(index + 8), (size - 12) / 8);
    for (const guint8 *pair = index + 12; count-- > 0; pair += 8) {
        Symbol function = {.address = index_address + read_int32(pair)};
        guint64 record_address = index_address + read_int32(pair + 4);
        const guint8 *record = symbols_bytes_at(symbols, record_address, &size);
        if (!record || size < 16 || record_address + 8 + read_int32(record + 8) != function.address)
            continue;
        function.size = (guint32)read_int32(record + 12);
        g_array_append_val(functions, function);
    }
}

/* Of several at one address, the plainest name comes first: `free`, `cfree`, `__libc_free`. */
static int by_address(gconstpointer left, gconstpointer right)
{
    const Symbol *a = left;
    const Symbol *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    if (!a->name || !b->name)
        return !a->name - !b->name;
    int underscores = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
    int length = (int)strlen(a->name) - (int)strlen(b->name);
    return underscores ? underscores : length ? length : strcmp(a->name, b->name);
}

const GArray *symbols_functions(Symbols *symbols)
{
    if (symbols->functions)
        return symbols->functions;
    g_autoptr(GArray) all = g_array_copy((GArray *)symbols_named(symbols));
    for (guint i = 0; i < symbols->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(symbols->segments, GElf_Phdr, i);
        if (segment->p_type == PT_GNU_EH_FRAME)
            add_unwound(symbols, segment->p_vaddr, all);
    }
    g_array_sort(all, by_address);
    symbols->functions = g_array_new(FALSE, FALSE, sizeof(Symbol));
    for (guint i = 0; i < all->len;) {
        Symbol function = g_array_index(all, Symbol, i);
        for (; i < all->len && g_array_index(all, Symbol, i).address == function.address; i++)
            function.size = MAX(function.size, g_array_index(all, Symbol, i).size);
        g_array_append_val(symbols->functions, function);
    }
    return symbols->functions;
}

static int against_function(const void *key, const void *member)
{
    guint64 address = *(const guint64 *)key;
    const Symbol *function = member;
    return address < function->address ? -1 : address - function->address >= function->size;
}

const Symbol *symbols_function_at(Symbols *symbols, guint64 address)
{
    const GArray *functions = symbols_functions(symbols);
    if (functions->len == 0)
        return NULL;
    return bsearch(&address, functions->data, functions->len, sizeof(Symbol), against_function);
}

/* DWARF's number for it, and bytes. */
#ifdef __aarch64__
#define STACK_POINTER 31
#define PUSHED_BY_A_CALL 0
#else
#define STACK_POINTER 7
#define PUSHED_BY_A_CALL 8
#endif

bool symbols_is_callable(Symbols *symbols, guint64 address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *tables = dwfl_module_eh_cfi(symbols->module, &bias);
    g_autofree Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule;
    size_t length;
    if (!tables || dwarf_cfi_addrframe(tables, address - bias, &frame) != 0)
        return true;
    return dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1 &&
           rule->atom == DW_OP_bregx && rule->number == STACK_POINTER &&
           rule->number2 == PUSHED_BY_A_CALL;
}

/* clang writes no table of its units' addresses, and elfutils before 0.191 looks nowhere else. */
bool symbols_unit_at(Symbols *symbols, guint64 address, Dwarf_Die *unit, Dwarf_Addr *bias)
{
    Dwarf *dwarf = symbols_dwarf(symbols, bias);
    if (!dwarf)
        return false;
    if (dwarf_addrdie(dwarf, address - *bias, unit) && dwarf_haspc(unit, address - *bias) > 0)
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return true;
    return false;
}

Dwarf_Die symbols_whole_unit(Dwarf_Die *unit)
{
    uint8_t type;
    Dwarf_Die split = {0};
    bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    return is_split ? split : *unit;
}

char *symbols_source_path(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
    if (g_path_is_absolute(file))
        return g_canonicalize_filename(file, "/");
    return folder && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder)
                                                : g_strdup(file);
}

bool symbols_address_of(const Symbols *symbols, guint64 offset, guint64 *address)
{
    for (guint i = 0; i < symbols->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(symbols->segments, GElf_Phdr, i);
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + offset - segment->p_offset;
            return true;
        }
    }
    return false;
}

const guint8 *symbols_bytes_at(const Symbols *symbols, guint64 address, gsize *size)
{
    size_t file_size;
    const guint8 *file = (const guint8 *)elf_rawfile(symbols->elf, &file_size);
    for (guint i = 0; file && i < symbols->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(symbols->segments, GElf_Phdr, i);
        guint64 inside = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz &&
            segment->p_offset + segment->p_filesz <= file_size) {
            *size = segment->p_filesz - inside;
            return file + segment->p_offset + inside;
        }
    }
    return NULL;
}

guint64 symbols_offset_of(const Symbols *symbols, guint64 address)
{
    const guint8 *bytes = symbols_bytes_at(symbols, address, &(gsize){0});
    return bytes ? bytes - (const guint8 *)elf_rawfile(symbols->elf, NULL) : 0;
}

static void add_relocated(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GArray *pointers)
{
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *table = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym target = {0};
        gelf_getsym(table, (int)GELF_R_SYM(relocation.r_info), &target);
        Pointer pointer = {relocation.r_offset, target.st_value + relocation.r_addend};
        g_array_append_val(pointers, pointer);
    }
}

GArray *symbols_pointers(const Symbols *symbols)
{
    GArray *pointers = g_array_new(FALSE, FALSE, sizeof(Pointer));
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            add_relocated(symbols->elf, section, &header, pointers);
    return pointers;
}

Elf *symbols_elf(const Symbols *symbols)
{
    return symbols->elf;
}

/* elfutils unpacks in place the sections that it can. */
static bool is_packed(Elf *elf)
{
    GElf_Chdr packing;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &packing) && packing.ch_type != ELFCOMPRESS_ZLIB)
            return true;
    return false;
}

Dwarf *symbols_dwarf(Symbols *symbols, Dwarf_Addr *bias)
{
    Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, bias);
    if (dwarf && !is_packed(dwarf_getelf(dwarf)))
        return dwarf;
    if (!symbols->has_tried_unpacking) {
        const char *own = NULL;
        const char *apart = NULL;
        dwfl_module_info(symbols->module, NULL, NULL, NULL, NULL, NULL, &own, &apart);
        int copy = debug_file_unpack(apart ? apart : own);
        symbols->unpacked = copy < 0 ? NULL : dwarf_begin(copy, DWARF_C_READ);
        if (symbols->unpacked)
            elf_cntl(dwarf_getelf(symbols->unpacked), ELF_C_FDREAD);
        if (copy >= 0)
            close(copy);
    }
    symbols->has_tried_unpacking = true;
    *bias = 0;
    return symbols->unpacked;
}

static const Elf_Data *section_named(Elf *elf, const char *wanted)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), wanted) == 0)
            return elf_getdata(section, NULL);
    return NULL;
}

gsize symbols_section_size(Elf *elf, const char *name)
{
    const Elf_Data *data = section_named(elf, name);
    return data ? data->d_size : 0;
}

bool symbols_is_go(const Symbols *symbols)
{
    return section_named(symbols->elf, ".go.buildinfo");
}

bool symbols_section_has(Elf *elf, const char *name, const char *text)
{
    const Elf_Data *data = section_named(elf, name);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}
