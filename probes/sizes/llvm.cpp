// The sizer for LLVM's legacy pass manager, which runs the code generator. A pass's entry for crash
// reports says what it runs on. Its members are private, so this is built with -fno-access-control.
#include "runtime/sizer.h"

#include "runtime/own_code.h"
#include "sizes/llvm_ir.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/IR/LegacyPassManagers.h>

static const llvm::MachineFunction *machineCodeOf(llvm::Pass &pass, const llvm::Function &function)
{
    auto *machine = pass.getAnalysisIfAvailable<llvm::MachineModuleInfoWrapperPass>();
    const llvm::MachineFunction *code =
        machine ? machine->getMMI().getMachineFunction(function) : nullptr;
    return code && !code->empty() ? code : nullptr;
}

static void tellSize(const PasswatchCourse *course, const llvm::MachineFunction &function)
{
    Size size;
    for (const llvm::MachineBasicBlock &block : function) {
        size.blocks++;
        size.edges += block.succ_size();
        for (const llvm::MachineInstr &instruction : block.instrs()) {
            size.instructions++;
            size.operands += instruction.getNumOperands();
        }
    }
    size.tell(course, function.getFunction().getName());
}

void passwatch_sizer(const PasswatchCourse *course, const SizedPass *pass, bool has_run)
{
    // Once there is machine code, the IR is no longer the program, even when the code is freed.
    static thread_local const llvm::Function *lowered;
    static thread_local bool hasInput;
    const auto *entry =
        static_cast<const llvm::PassManagerPrettyStackEntry *>(llvm::SavePrettyStackState());
    if (pass->is_call || !entry || entry->P != pass->arguments[0])
        return;
    const auto *block = llvm::dyn_cast_or_null<llvm::BasicBlock>(entry->V);
    const auto *function =
        block ? block->getParent() : llvm::dyn_cast_or_null<llvm::Function>(entry->V);
    if (!function) {
        bool hasChanged = has_run && !entry->P->getAsPMDataManager() && !lowered;
        if (entry->M && (hasChanged || !hasInput))
            tellSize(course, *entry->M);
        hasInput = true;
        course->unit("", 0);
    } else if (!has_run) {
        course->unit(function->getName().data(), function->getName().size());
    } else if (const llvm::MachineFunction *code = machineCodeOf(*entry->P, *function)) {
        lowered = function;
        tellSize(course, *code);
    } else if (function != lowered) {
        tellSize(course, *function);
    }
}
