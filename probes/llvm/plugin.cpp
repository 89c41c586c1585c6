// Tells the probe where each pass and analysis of LLVM's new pass manager begins and ends,
// and what each pass runs on and leaves.
#include "passwatch_probe.h"
#include "runtime/own_code.h"
#include "sizes/llvm_ir.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

// Pass managers and the like only run other passes, and the rest only look.
static bool isStep(llvm::StringRef name)
{
    for (const char *part : {"PassManager", "PassAdaptor", "RepeatedPass", "InlinerWrapperPass",
                             "AnalysisPass", "VerifierPass", "WriterPass", "PrintModulePass"})
        if (name.contains(part))
            return false;
    return true;
}

// LLVM 22 and those before it pass the unit of IR as an Any, and later ones as an IRUnitRef.
#if __has_include(<llvm/IR/IRUnitRef.h>)
using Unit = llvm::IRUnitRef;

template <typename Kind> static const Kind *as(const Unit &unit)
{
    return llvm::dyn_cast<Kind>(unit);
}
#else
using Unit = llvm::Any;

template <typename Kind> static const Kind *as(const Unit &unit)
{
    const Kind *const *found = llvm::any_cast<const Kind *>(&unit);
    return found ? *found : nullptr;
}
#endif

// With <<, each function would number the metadata of the whole module.
static std::string digest(const Unit &unit)
{
    std::string text;
    llvm::raw_string_ostream out(text);
    if (auto *module = as<llvm::Module>(unit))
        out << *module;
    else if (auto *function = as<llvm::Function>(unit))
        function->print(out);
    else if (auto *loop = as<llvm::Loop>(unit))
        loop->getHeader()->getParent()->print(out);
    else if (auto *component = as<llvm::LazyCallGraph::SCC>(unit))
        for (const llvm::LazyCallGraph::Node &node : *component)
            node.getFunction().print(out);
    return std::to_string(std::hash<std::string>{}(out.str()));
}

// passes/compile/steps.h describes the trace.
static void followSteps(llvm::PassInstrumentationCallbacks &callbacks)
{
    static const char *const path = getenv("PASSWATCH_TRACE");
    static const char *const limit = getenv("PASSWATCH_STEPS");
    static const char *const skipped = getenv("PASSWATCH_SKIP");
    static FILE *const trace = path ? fopen(path, "a") : nullptr;
    static long steps = 0;
    if (!trace && !limit && !skipped)
        return;
    auto note = [](llvm::StringRef name, const std::string &state) {
        steps += isStep(name);
        if (trace && isStep(name))
            fprintf(trace, "%s\t%s\n", name.str().c_str(), state.c_str());
    };
    callbacks.registerAfterPassCallback(
        [=](llvm::StringRef name, const Unit &unit, const llvm::PreservedAnalyses &kept) {
            note(name, trace && isStep(name) && !kept.areAllPreserved() ? digest(unit) : "");
        });
    callbacks.registerAfterPassInvalidatedCallback(
        [=](llvm::StringRef name, auto &&...) { note(name, "removed"); });
    callbacks.registerShouldRunOptionalPassCallback([](llvm::StringRef name, auto &&...) {
        return (!limit || steps < atol(limit)) && (!skipped || name != skipped);
    });
}

// The function that a pass runs on, or the first of several; null for a module.
static const llvm::Function *functionOf(const Unit &unit)
{
    if (auto *loop = as<llvm::Loop>(unit))
        return loop->getHeader()->getParent();
    if (auto *component = as<llvm::LazyCallGraph::SCC>(unit))
        return &component->begin()->getFunction();
    return as<llvm::Function>(unit);
}

static void tellSizes(const Unit &unit)
{
    if (auto *module = as<llvm::Module>(unit))
        tellSize(passwatch_course, *module);
    else if (auto *component = as<llvm::LazyCallGraph::SCC>(unit))
        for (const llvm::LazyCallGraph::Node &node : *component)
            tellSize(passwatch_course, node.getFunction());
    else if (const llvm::Function *function = functionOf(unit))
        tellSize(passwatch_course, *function);
}

// A pass that deletes its loop leaves no unit to look at.
static const llvm::Function *functionOfLoop;

static void tellUnit(const Unit &unit)
{
    static bool hasInput;
    const llvm::Function *function = functionOf(unit);
    if (!hasInput) {
        passwatch_pass_begin("(input)");
        tellSizes(unit);
        passwatch_pass_end();
    }
    hasInput = true;
    functionOfLoop = as<llvm::Loop>(unit) ? function : nullptr;
    llvm::StringRef name = function ? function->getName() : "";
    passwatch_course->unit(name.data(), name.size());
}

// After a pass has begun, and before it ends.
static void followSizes(llvm::PassInstrumentationCallbacks &callbacks)
{
    callbacks.registerBeforeNonSkippedPassCallback(
        [](llvm::StringRef, const Unit &unit) { PASSWATCH_UNCOUNTED(tellUnit(unit)); });
    callbacks.registerAfterPassCallback(
        [](llvm::StringRef name, const Unit &unit, const llvm::PreservedAnalyses &kept) {
            PASSWATCH_UNCOUNTED(isStep(name) && !kept.areAllPreserved() ? tellSizes(unit) : void());
        });
    callbacks.registerAfterPassInvalidatedCallback([](auto &&...) {
        if (functionOfLoop)
            PASSWATCH_UNCOUNTED(tellSize(passwatch_course, *functionOfLoop));
        functionOfLoop = nullptr;
    });
}

static void registerCallbacks(llvm::PassBuilder &builder)
{
    llvm::PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks();
    if (!callbacks)
        return;
    auto begin = [](llvm::StringRef name, auto &&...) {
        passwatch_pass_begin_n(name.data(), name.size());
    };
    auto end = [](auto &&...) { passwatch_pass_end(); };
    callbacks->registerBeforeNonSkippedPassCallback(begin);
    if (passwatch_course)
        followSizes(*callbacks);
    callbacks->registerAfterPassCallback(end);
    callbacks->registerAfterPassInvalidatedCallback(end);
    callbacks->registerBeforeAnalysisCallback(begin);
    callbacks->registerAfterAnalysisCallback(end);
    followSteps(*callbacks);
}

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "passwatch", LLVM_VERSION_STRING, registerCallbacks};
}
