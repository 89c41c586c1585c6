#include "Passes.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

using namespace llvm;

static bool addPasses(StringRef name, FunctionPassManager &passes,
                      ArrayRef<PassBuilder::PipelineElement>)
{
    if (name != "tidy")
        return false;
    passes.addPass(InlineSmall());
    passes.addPass(FoldConstants());
    passes.addPass(LocalCSE());
    passes.addPass(SweepDead());
    return true;
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "Tidy", "1.0",
            [](PassBuilder &builder) { builder.registerPipelineParsingCallback(addPasses); }};
}
