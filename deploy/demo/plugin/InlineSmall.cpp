// Puts the bodies of small functions in the place of their calls.
#include "Passes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

static const unsigned largestCallee = 20;

static bool isWorthIt(const CallBase &call)
{
    const Function *callee = call.getCalledFunction();
    return callee && !callee->isDeclaration() && callee != call.getFunction() &&
           callee->getInstructionCount() <= largestCallee;
}

PreservedAnalyses InlineSmall::run(Function &function, FunctionAnalysisManager &)
{
    SmallVector<CallBase *> calls;
    for (Instruction &instruction : instructions(function))
        if (auto *call = dyn_cast<CallBase>(&instruction); call && isWorthIt(*call))
            calls.push_back(call);
    for (CallBase *call : calls) {
        InlineFunctionInfo info;
        InlineFunction(*call, info);
    }
    return PreservedAnalyses::none();
}
