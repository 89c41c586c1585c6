// Tells the probe where each of GCC's passes begins. GCC has no event for a pass's end, so that is
// the next gate, or the end of a list of passes.
// clang-format off: GCC's headers have to come in this order
#define INCLUDE_MAP
#define INCLUDE_STRING
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <tree.h>
#include <tree-pass.h>
#include <context.h>
#include <pass_manager.h>
#include <tree-cfg.h>
#include <cgraph.h>
#include <diagnostic-core.h>
#include <opts.h>
#include <rtl.h>
#include <memmodel.h>
#include <emit-rtl.h>
#include <gimple.h>
#include <gimple-iterator.h>
// clang-format on

#include "passwatch_probe.h"
#include "runtime/own_code.h"

int plugin_is_GPL_compatible;

static FILE *trace;
static long steps_left;
static const char *skipped;
static std::string running;
static hashval_t digest_before;

static void print_function(FILE *out, function *body)
{
    if (body->curr_properties & PROP_rtl)
        print_rtl(out, get_insns());
    else
        dump_function_to_file(body->decl, out, TDF_NOUID);
}

// Of the current function, or of all during a pass over the whole unit.
static hashval_t digest()
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (cfun)
        print_function(out, cfun);
    for (cgraph_node *node = cfun ? nullptr : symtab->first_function_with_gimple_body(); node;
         node = symtab->next_function_with_gimple_body(node))
        if (node->get_fun() && !(node->get_fun()->curr_properties & PROP_rtl))
            print_function(out, node->get_fun());
    fclose(out);
    hashval_t hash = iterative_hash(text, size, 0);
    free(text);
    return hash;
}

static void tell_unit(function *body)
{
    passwatch_tell_unit(!body ? nullptr
                        : DECL_ASSEMBLER_NAME_SET_P(body->decl)
                            ? IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(body->decl))
                            : function_name(body));
}

// Only while it has a graph of blocks.
static void tell_size(function *body)
{
    if (!body || !body->cfg || !(body->curr_properties & PROP_cfg))
        return;
    size_t instructions = 0;
    basic_block block;
    FOR_EACH_BB_FN(block, body)
    {
        rtx_insn *instruction;
        if (block->flags & BB_RTL) {
            FOR_BB_INSNS(block, instruction)
            instructions += NONDEBUG_INSN_P(instruction);
            continue;
        }
        for (gimple_seq list : {phi_nodes(block), bb_seq(block)})
            for (const gimple *statement = list; statement; statement = statement->next)
                instructions += !is_gimple_debug(statement);
    }
    tell_unit(body);
    passwatch_course->size("instructions", instructions);
    passwatch_course->size("blocks", n_basic_blocks_for_fn(body));
    passwatch_course->size("edges", n_edges_for_fn(body));
}

static void begin_marked(const std::string &name)
{
    passwatch_pass_begin(name.c_str());
    PASSWATCH_UNCOUNTED(tell_unit(cfun));
}

static void end_marked()
{
    PASSWATCH_UNCOUNTED(tell_size(cfun));
    passwatch_pass_end();
}

static void end_pass(void *, void *)
{
    if (running.empty())
        return;
    end_marked();
    if (trace) {
        hashval_t after = digest();
        fprintf(trace, after == digest_before ? "%s\t\n" : "%s\t%x\n", running.c_str(), after);
    }
    running.clear();
}

// As in -fdump-tree-pre and -fdisable-rtl-combine.
static std::string name_of(const opt_pass *pass)
{
    std::string kind = pass->type == GIMPLE_PASS ? "tree-"
                       : pass->type == RTL_PASS  ? "rtl-"
                                                 : "ipa-";
    return kind + (pass->name + (pass->name[0] == '*'));
}

static void begin_pass(void *event, void *)
{
    end_pass(nullptr, nullptr);
    running = name_of(static_cast<const opt_pass *>(event));
    steps_left--;
    if (trace)
        digest_before = digest();
    begin_marked(running);
}

static bool is_among(const char *name, const char *names)
{
    return strstr(names, (std::string(" ") + name + " ").c_str());
}

// Few passes over SSA form are needed for right code, and few of the others are not.
static bool is_optional(const opt_pass *pass)
{
    if (pass->sub || pass->properties_provided || pass->properties_destroyed)
        return false;
    if (pass->type == RTL_PASS)
        return is_among(pass->name,
                        " cse1 cse2 cse_local fwprop1 fwprop2 cprop rtl pre hoist store_motion ce1 "
                        "ce2 ce3 loop2_invariant loop2_unroll loop2_doloop web dse1 dse2 ud_dce "
                        "ext_dce combine late_combine stv sched1 postreload gcse2 ree cmpelim "
                        "peephole2 rnreg fold_mem_offsets cprop_hardreg rtl_dce sched2 ");
    if (pass->type != GIMPLE_PASS)
        return is_among(pass->name, " icf devirt cp sra pure-const modref static-var pta ");
    return cfun && (cfun->curr_properties & PROP_ssa) && pass->name[0] != '*' &&
           !is_among(
               pass->name,
               " fixup_cfg local-fnsummary einline release_ssa ehdisp resx ehcleanup fix_loops "
               "loopinit loopdone vect switchlower isel optimized asan asan0 tsan tsan0 ubsan "
               "sanopt sancov oaccloops oaccdevlow omptargetlink simduid ");
}

static void limit_steps(void *gate, void *)
{
    bool is_unwanted = steps_left <= 0 || (skipped && name_of(current_pass) == skipped);
    if (is_unwanted && optimize && is_optional(current_pass))
        *static_cast<bool *>(gate) = false;
}

// Gives a list that ends without an event one more gate, which is shut.
struct ListEnd : opt_pass {
    explicit ListEnd(opt_pass_type kind)
        : opt_pass({kind, "*passwatch", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g)
    {
    }
    bool gate(function *) override
    {
        return false;
    }
};

static void mark_end(opt_pass *list)
{
    while (list->next)
        list = list->next;
    list->next = new ListEnd(list->type);
}

// A pass over the whole unit summarises each function long before it runs, and transforms it long
// after. Neither stage has an event.
static std::map<const opt_pass *, void (*)()> summaries;
static std::map<const opt_pass *, unsigned (*)(cgraph_node *)> transforms;

static void summarise()
{
    passwatch_pass_begin(name_of(current_pass).c_str());
    summaries[current_pass]();
    passwatch_pass_end();
}

static unsigned transform(cgraph_node *node)
{
    begin_marked(name_of(current_pass));
    unsigned todo = transforms[current_pass](node);
    end_marked();
    return todo;
}

static void mark_stages(opt_pass *list)
{
    for (; list; list = list->next) {
        if (list->type != IPA_PASS)
            continue;
        auto *pass = static_cast<ipa_opt_pass_d *>(list);
        if ((summaries[pass] = pass->generate_summary))
            pass->generate_summary = summarise;
        if ((transforms[pass] = pass->function_transform))
            pass->function_transform = transform;
    }
}

// Late, so that other plugins have added their passes.
static void mark_passes(void *, void *)
{
    mark_end(g->get_passes()->all_lowering_passes);
    mark_end(g->get_passes()->all_small_ipa_passes);
    mark_end(g->get_passes()->all_late_ipa_passes);
    mark_stages(g->get_passes()->all_regular_ipa_passes);
}

// An open pass tells passwatch that the flag is at fault, and not this plugin.
static void refuse(const char *message, const char *flag)
{
    passwatch_pass_begin(flag);
    fatal_error(UNKNOWN_LOCATION, message, flag);
}

static void check_flag(const char *flag)
{
    std::string name = flag + (flag[0] == '-');
    bool turns_on = name.compare(0, 4, "fno-") != 0;
    size_t index = find_opt(turns_on ? name.c_str() : ("f" + name.substr(4)).c_str(), CL_COMMON);
    if (index < cl_options_count && cl_options[index].alias_target == OPT_SPECIAL_ignore)
        refuse("GCC ignores %s", flag);
    for (const char *family : {"ftree-", "fipa-", "fgcse", "floop-", "funroll-", "fschedule-"})
        if (!optimize && name.rfind(family, 0) == 0)
            refuse("GCC skips %s without -O1 or higher", flag);
}

static void check_flags(void *, void *)
{
    const char *given = getenv("PASSWATCH_FLAGS");
    std::string flags = given ? given : "";
    for (char *flag = strtok(&flags[0], ","); flag; flag = strtok(nullptr, ","))
        check_flag(flag);
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
    // Packagers such as conda rewrite paths among the arguments that GCC was configured with.
    plugin_gcc_version built_for = gcc_version;
    built_for.configuration_arguments = version->configuration_arguments;
    if (!plugin_default_version_check(version, &built_for)) {
        error("the probe was built against the headers of another GCC, %s", gcc_version.basever);
        return 1;
    }
    if (const char *path = getenv("PASSWATCH_TRACE")) {
        trace = fopen(path, "a");
        flag_dump_noaddr = flag_dump_unnumbered = 1;
    }
    const char *limit = getenv("PASSWATCH_STEPS");
    steps_left = limit ? atol(limit) : LONG_MAX;
    if ((skipped = getenv("PASSWATCH_SKIP")) || limit)
        register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, limit_steps, nullptr);
    register_callback(plugin->base_name, PLUGIN_START_UNIT, check_flags, nullptr);
    register_callback(plugin->base_name, PLUGIN_START_UNIT, mark_passes, nullptr);
    // A collection would land in whichever pass crosses the heap's threshold.
    register_callback(
        plugin->base_name, PLUGIN_GGC_START,
        [](void *, void *) { passwatch_pass_begin("(garbage collection)"); }, nullptr);
    register_callback(
        plugin->base_name, PLUGIN_GGC_END, [](void *, void *) { passwatch_pass_end(); }, nullptr);
    register_callback(plugin->base_name, PLUGIN_PASS_EXECUTION, begin_pass, nullptr);
    for (int event : {PLUGIN_OVERRIDE_GATE, PLUGIN_EARLY_GIMPLE_PASSES_END, PLUGIN_ALL_PASSES_END,
                      PLUGIN_ALL_IPA_PASSES_END, PLUGIN_ALL_PASSES_START, PLUGIN_FINISH_UNIT})
        register_callback(plugin->base_name, event, end_pass, nullptr);
    return 0;
}
