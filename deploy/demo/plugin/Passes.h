// Tidy: four small function passes, as an out-of-tree LLVM plugin.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/PassManager.h>

struct InlineSmall : llvm::PassInfoMixin<InlineSmall> {
    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
};

struct FoldConstants : llvm::PassInfoMixin<FoldConstants> {
    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
};

struct LocalCSE : llvm::PassInfoMixin<LocalCSE> {
    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
};

struct SweepDead : llvm::PassInfoMixin<SweepDead> {
    llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &);
};
