// The size of LLVM IR, for the plugin and for the code generator's sizer.
#pragma once

#include "passwatch_probe.h"

#include <llvm/IR/Module.h>

struct Size {
    size_t instructions = 0, operands = 0, blocks = 0, edges = 0;

    void add(const llvm::Function &function)
    {
        for (const llvm::BasicBlock &block : function) {
            blocks++;
            for (const llvm::Instruction &instruction : block) {
                instructions++;
                operands += instruction.getNumOperands();
            }
            if (!block.empty() && block.back().isTerminator())
                edges += block.back().getNumSuccessors();
        }
    }

    void tell(const PasswatchCourse *course, llvm::StringRef unit) const
    {
        course->unit(unit.data(), unit.size());
        course->size("instructions", instructions);
        course->size("operands", operands);
        course->size("blocks", blocks);
        course->size("edges", edges);
    }
};

inline void tellSize(const PasswatchCourse *course, const llvm::Function &function)
{
    Size size;
    size.add(function);
    size.tell(course, function.getName());
}

// The whole comes last, and so accounts for the functions that are gone.
inline void tellSize(const PasswatchCourse *course, const llvm::Module &module)
{
    Size whole;
    for (const llvm::Function &function : module) {
        whole.add(function);
        if (!function.empty())
            tellSize(course, function);
    }
    whole.tell(course, "");
}
