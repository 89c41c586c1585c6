#include "probes/symbols/names.h"
#include "probes/symbols/sources.h"

#include <link.h>

static void test_names(void)
{
    static const char *const NAMES[][2] = {
        {"main", "main"},
        {"f", "f"},
        {"lookup.part.0.cold", "lookup"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_ZN4llvm7GVNPass3runERNS_8FunctionE", "llvm::GVNPass::run"},
        {"_ZNK12_GLOBAL__N_14Fold4nameB5cxx11Ev.isra.0", "Fold::name"},
        {"_ZN3opt4walkISt4pairIiiEEEPKcT_PFviE", "opt::walk<std::pair<int, int> >"},
        {"_ZN3opt4PassclEi", "opt::Pass::operator()"},
        {"_ZN3optlsIiEEvT_NS_1AE", "opt::operator<< <int>"},
        {"_ZN4llvm4PassD2Ev", "llvm::Pass::~Pass"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_ZN4core3fmt5write17h0a1b2c3d4e5f6789E", "core::fmt::write"},
        {"_ZN41_$LT$toy..Fold$u20$as$u20$toy..Passes$GT$3run17h0a1b2c3d4e5f6789E",
         "<toy::Fold as toy::Passes>::run"},
        {"_RNvXCs1_3toyNtB2_4FoldNtB2_4Pass3run", "<toy::Fold as toy::Pass>::run"},
        {"_RNvMCs1_3toyNtB2_5Graph4walk.llvm.123", "toy::Graph::walk"},
        {"_RINvCs1_3toy4foldlEB2_", "toy::fold<i32>"},
        {"_D3dmd5parse6Parser11parseModuleMFiZv", "dmd.parse.Parser.parseModule"},
        {"camlTypemod__type_implementation_4521", "Typemod.type_implementation"},
        {"simplify.5", "simplify"},
        {"main.coldStart", "main.coldStart"},
        {"_Znot mangled", "_Znot mangled"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *name = name_of_function(NAMES[i][0]);
        g_assert_cmpstr(name, ==, NAMES[i][1]);
    }
    g_autofree char *class = name_of_class("*N12_GLOBAL__N_14FoldE");
    g_assert_cmpstr(class, ==, "Fold");
}

static void test_own_program(void)
{
    g_autoptr(Symbols) symbols = symbols_open("/proc/self/exe", NULL);
    guint64 address = (guintptr)test_names - _r_debug.r_map->l_addr;
    const Symbol *function = symbols_function_at(symbols, address + 1);
    g_assert_cmpstr(function->name, ==, "test_names");
    g_assert_cmpuint(function->address, ==, address);
    Sources *sources = sources_new(symbols);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(SourcePlace));
    sources_find(sources, address, places);
    const SourcePlace *place = &g_array_index(places, SourcePlace, 0);
    g_assert_true(g_str_has_suffix(place->file, "tests/unit/test_symbols.c"));
    g_assert_cmpint(place->line, ==, 7);
    sources_free(sources);
    gsize size;
    g_assert_cmpmem(symbols_bytes_at(symbols, address, &size), 8, (const void *)test_names, 8);
    g_assert_null(symbols_function_at(symbols, G_MAXUINT64));
}

static void test_stripped_program(void)
{
    g_autoptr(Symbols) symbols = symbols_open("/bin/sh", NULL);
    g_assert_cmpuint(symbols_functions(symbols)->len, >, 100);
    g_autoptr(GError) error = NULL;
    g_assert_null(symbols_open("/dev/null", &error));
    g_assert_nonnull(strstr(error->message, "/dev/null"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/symbols/names", test_names);
    g_test_add_func("/symbols/own-program", test_own_program);
    g_test_add_func("/symbols/stripped-program", test_stripped_program);
    return g_test_run();
}
