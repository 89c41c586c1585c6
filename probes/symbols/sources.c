#include "probes/symbols/sources.h"

#include "probes/symbols/names.h"

#include <dwarf.h>

/* Addresses of one function or inlined function. */
typedef struct {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
} Range;

typedef struct {
    Dwarf_Die die;     /* has the lines */
    GArray *functions; /* Range */
    GArray *inlinable; /* Dwarf_Die, of the functions that were inlined somewhere */
    GHashTable *paths; /* a file as the unit names it -> its path */
} Unit;

/* Where the debug information has a symbol's function. */
typedef struct {
    Unit *unit;    /* NULL when it has not */
    Dwarf_Die die; /* empty where the unit has only lines */
    Dwarf_Addr bias;
} Function;

typedef struct {
    const char *name;
    bool is_part;
    Dwarf_Addr entry;
} Inlined;

struct Sources {
    Symbols *symbols;
    GHashTable *functions; /* Symbol -> Function */
    /* These four are by the place of an entry in memory. */
    GHashTable *units;
    GHashTable *scopes;    /* a function, class or namespace -> the Dwarf_Die that it is in */
    GHashTable *inlined;   /* a function or inlined function -> Ranges of those inlined into it */
    GHashTable *described; /* an inlined function -> Inlined */
    GStringChunk *texts;
};

static void unit_free(gpointer data)
{
    Unit *unit = data;
    g_array_unref(unit->functions);
    g_array_unref(unit->inlinable);
    g_hash_table_unref(unit->paths);
    g_free(unit);
}

Sources *sources_new(Symbols *symbols)
{
    Sources sources = {.symbols = symbols,
                       .functions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .described = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .units = g_hash_table_new_full(NULL, NULL, NULL, unit_free),
                       .scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .inlined =
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                       .texts = g_string_chunk_new(4096)};
    return g_memdup2(&sources, sizeof sources);
}

void sources_free(Sources *sources)
{
    g_hash_table_unref(sources->functions);
    g_hash_table_unref(sources->described);
    g_hash_table_unref(sources->units);
    g_hash_table_unref(sources->scopes);
    g_hash_table_unref(sources->inlined);
    g_string_chunk_free(sources->texts);
    g_free(sources);
}

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
    Range range = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (range.start > 0) /* where the linker leaves what it dropped */
            g_array_append_val(ranges, range);
}

static const Range *find_range(const GArray *ranges, Dwarf_Addr address)
{
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        if (address >= range->start && address < range->end)
            return range;
    }
    return NULL;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_scope(Sources *sources, Unit *unit, Dwarf_Die *parent, Dwarf_Die *scope)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block)
            index_scope(sources, unit, &die, scope);
        if (tag != DW_TAG_subprogram && tag != DW_TAG_namespace && !is_class(tag))
            continue;
        if (scope && !dwarf_hasattr(&die, DW_AT_linkage_name))
            g_hash_table_insert(sources->scopes, die.addr, g_memdup2(scope, sizeof *scope));
        if (tag == DW_TAG_subprogram)
            add_ranges(unit->functions, &die);
        if (dwarf_hasattr(&die, DW_AT_inline))
            g_array_append_val(unit->inlinable, die);
        index_scope(sources, unit, &die, &die);
    }
}

static Unit *unit_of(Sources *sources, Dwarf_Die *die)
{
    Dwarf_Die whole = symbols_whole_unit(die);
    Unit *unit = g_hash_table_lookup(sources->units, whole.addr);
    if (unit)
        return unit;
    unit = g_new(Unit, 1);
    *unit = (Unit){*die, g_array_new(FALSE, FALSE, sizeof(Range)),
                   g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)), g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(sources->units, whole.addr, unit);
    index_scope(sources, unit, &whole, NULL);
    return unit;
}

static void add_inlined(GArray *ranges, Dwarf_Die *parent)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            add_ranges(ranges, &die);
        else if (dwarf_tag(&die) == DW_TAG_lexical_block)
            add_inlined(ranges, &die);
    }
}

static const Range *find_inlined(Sources *sources, Dwarf_Die *function, Dwarf_Addr address)
{
    GArray *ranges = g_hash_table_lookup(sources->inlined, function->addr);
    if (!ranges) {
        ranges = g_array_new(FALSE, FALSE, sizeof(Range));
        g_hash_table_insert(sources->inlined, function->addr, ranges);
        add_inlined(ranges, function);
    }
    return find_range(ranges, address);
}

/* A lambda is named as in `f(int)::{lambda()#1}::operator()` or `f(int)::$_0::operator()`. */
char *source_function_of(const char *symbol, bool *is_part)
{
    char *name = name_of_function(symbol);
    *is_part = strstr(symbol, ".cold") || strstr(symbol, ".warm") || strstr(symbol, ".part.");
    char *parameters = NULL;
    int depth = 0;
    for (char *at = name; *at; at++) {
        if (depth == 0 && parameters &&
            (g_str_has_prefix(at, "::{lambda") || g_str_has_prefix(at, "::$_"))) {
            *parameters = '\0';
            *is_part = true;
            break;
        }
        parameters = depth == 0 && *at == '(' ? at : parameters;
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return name;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    /* The limit is against a circle in a damaged file. */
    for (int step = 0; step < 8 && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                    dwarf_attr(&die, DW_AT_specification, &link));
         step++)
        dwarf_formref_die(&link, &die);
    return die;
}

/* GCC gives no linkage name to what is local to its file. */
static char *qualified_name(Sources *sources, Dwarf_Die *entry, bool *is_part)
{
    Dwarf_Attribute attribute;
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    if (linkage)
        return source_function_of(linkage, is_part);
    Dwarf_Die die = declaration_of(*entry);
    Dwarf_Die unit;
    if (dwarf_diecu(&die, &unit, NULL, NULL))
        unit_of(sources, &unit);
    Dwarf_Die *scope = g_hash_table_lookup(sources->scopes, die.addr);
    const char *name = dwarf_diename(&die);
    g_autofree char *outer = scope ? qualified_name(sources, scope, is_part) : NULL;
    *is_part |= outer && is_class(dwarf_tag(&die)) &&
                (!name || g_str_has_prefix(name, "<lambda")) &&
                dwarf_tag(scope) == DW_TAG_subprogram;
    if (*is_part || !name)
        return g_steal_pointer(&outer);
    return outer ? g_strjoin("::", outer, name, NULL) : g_strdup(name);
}

static const char *path_of(Sources *sources, Unit *unit, const char *file)
{
    const char *known = file ? g_hash_table_lookup(unit->paths, file) : NULL;
    if (known || !file)
        return known;
    g_autofree char *path = symbols_source_path(&unit->die, file);
    char *kept = g_string_chunk_insert_const(sources->texts, path);
    g_hash_table_insert(unit->paths, (gpointer)file, kept);
    return kept;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void set_call_site(Sources *sources, Unit *unit, SourcePlace *caller, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        caller->file = path_of(
            sources, unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL));
    caller->line = (int)number_of(inlined, DW_AT_call_line);
}

/* GCC's entry may lie in none of the function's own ranges; its first range then stands for it. */
static Dwarf_Addr entry_of(Dwarf_Die *inlined)
{
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (dwarf_entrypc(inlined, &start) == 0 && dwarf_haspc(inlined, start) > 0)
        return start;
    Dwarf_Addr base;
    ptrdiff_t at = 0;
    do
        at = dwarf_ranges(inlined, at, &base, &start, &end);
    while (at > 0 && start == end);
    return at > 0 ? start : 0;
}

static const Inlined *describe(Sources *sources, Dwarf_Die *die)
{
    Inlined *inlined = g_hash_table_lookup(sources->described, die->addr);
    if (inlined)
        return inlined;
    g_hash_table_insert(sources->described, die->addr, inlined = g_new0(Inlined, 1));
    g_autofree char *name = qualified_name(sources, die, &inlined->is_part);
    inlined->name = g_string_chunk_insert_const(sources->texts, name ? name : "(unnamed)");
    inlined->entry = entry_of(die);
    return inlined;
}

/* Finding a unit may go through all of them, so it is done once for a symbol. */
static const Function *function_at(Sources *sources, guint64 address)
{
    const Symbol *symbol = symbols_function_at(sources->symbols, address);
    Function *function = g_hash_table_lookup(sources->functions, symbol);
    if (function)
        return function;
    g_hash_table_insert(sources->functions, (gpointer)symbol, function = g_new0(Function, 1));
    Dwarf_Die unit;
    if (!symbol || !symbols_unit_at(sources->symbols, address, &unit, &function->bias))
        return function;
    function->unit = unit_of(sources, &unit);
    const Range *found = find_range(function->unit->functions, address - function->bias);
    if (found)
        function->die = found->die;
    return function;
}

void sources_find(Sources *sources, guint64 address, GArray *places)
{
    g_array_append_vals(g_array_set_size(places, 0), &(SourcePlace){0}, 1);
    const Function *function = function_at(sources, address);
    Unit *unit = function->unit;
    if (!unit)
        return;
    address -= function->bias;
    Dwarf_Die die = function->die;
    for (const Range *inner; die.addr && (inner = find_inlined(sources, &die, address));) {
        die = inner->die;
        set_call_site(sources, unit, &g_array_index(places, SourcePlace, places->len - 1), &die);
        const Inlined *inlined = describe(sources, &die);
        SourcePlace place = {inlined->name,
                             .is_entry = !inlined->is_part && inlined->entry == address};
        g_array_append_val(places, place);
    }
    SourcePlace *innermost = &g_array_index(places, SourcePlace, places->len - 1);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    if (row && dwarf_lineno(row, &innermost->line) == 0)
        innermost->file = path_of(sources, unit, dwarf_linesrc(row, NULL, NULL));
}

typedef struct {
    Sources *sources;
    bool (*wants)(const char *bare_name, gpointer data);
    void (*visit)(const InlinedCopy *copy, gpointer data);
    gpointer data;
    Dwarf_Addr bias;
    Dwarf_Die host;
} Walk;

static GArray *spans_of(const Walk *walk, Dwarf_Die *die)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    add_ranges(ranges, die);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(SourceSpan));
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        SourceSpan span = {range->start + walk->bias, range->end + walk->bias};
        if (span.start < span.end)
            g_array_append_val(spans, span);
    }
    return spans;
}

static void visit_copy(Walk *walk, Dwarf_Die *die)
{
    const char *bare_name = dwarf_diename(die);
    if (!bare_name || !walk->wants(bare_name, walk->data))
        return;
    const Inlined *inlined = describe(walk->sources, die);
    g_autoptr(GArray) spans = spans_of(walk, die);
    g_autoptr(GArray) host = spans_of(walk, &walk->host);
    if (!inlined->is_part && (host->len > 0 || spans->len == 0))
        walk->visit(&(InlinedCopy){inlined->name, spans, host}, walk->data);
}

static void visit_copies_in(Walk *walk, Dwarf_Die *parent)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine)
            visit_copy(walk, &die);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            visit_copies_in(walk, &die);
    }
}

void sources_visit_inlined(Sources *sources, bool (*wants)(const char *bare_name, gpointer data),
                           void (*visit)(const InlinedCopy *copy, gpointer data), gpointer data)
{
    Walk walk = {.sources = sources, .wants = wants, .visit = visit, .data = data};
    Dwarf *dwarf = symbols_dwarf(sources->symbols, &walk.bias);
    Dwarf_Die die;
    for (Dwarf_CU *next = NULL;
         dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &die, NULL) == 0;) {
        const Unit *unit = unit_of(sources, &die);
        for (guint i = 0; i < unit->inlinable->len; i++) {
            walk.host = g_array_index(unit->inlinable, Dwarf_Die, i);
            if (!dwarf_hasattr(&walk.host, DW_AT_low_pc) &&
                !dwarf_hasattr(&walk.host, DW_AT_ranges))
                visit_copy(&walk, &walk.host);
        }
        for (guint i = 0; i < unit->functions->len; i++) {
            Dwarf_Die function = g_array_index(unit->functions, Range, i).die;
            if (function.addr == walk.host.addr) /* its next range */
                continue;
            walk.host = function;
            visit_copies_in(&walk, &function);
        }
    }
}
