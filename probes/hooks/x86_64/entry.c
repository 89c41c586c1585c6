/* The way into a hooked function and back out.
 *
 * Every register is kept, with the flags and the whole of each vector: not all languages follow the
 * C ABI, and a compiler that sees both sides of a call relies on more than it promises.
 *
 * So nothing can be handed from the call to the return. Each return address has a stub of its own
 * instead, which calls the function, and knows the address from hook_return_addresses. The stub's
 * frame takes no room on the stack. Unwinders tell frames apart by their address, so its unwind
 * record claims 8 bytes and restores the stack pointer by a rule. */
#include "probes/hooks/inside/inside.h"

#include <cpuid.h>

bool hook_has_xsave;

void hook_check_processor(void)
{
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    hook_has_xsave = ecx & bit_OSXSAVE;
}

// clang-format off
__asm__(".macro vectors action\n"
        "    mov $0xe6, %eax\n" /* SSE, AVX and AVX-512 */
        "    xor %edx, %edx\n"
        "    cmpb $0, hook_has_xsave(%rip)\n"
        "    je 8f\n"
        "    x\\action (%rsp)\n"
        "    jmp 9f\n"
        "8:  fx\\action (%rsp)\n"
        "9:\n"
        ".endm\n"

        /* Leaves the function's result in the zero flag. */
        ".macro call_with_registers function\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 24\n"
        "    .cfi_offset %rbp, -24\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    pushfq\n"
        "    .irp register, rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi\n"
        "    push %\\register\n"
        "    .endr\n"
        "    mov %rsp, %rdi\n"
        "    sub $2688, %rsp\n"
        "    and $-64, %rsp\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n" /* the header of the area */
        "    movq $0, 512 + 8 * \\n(%rsp)\n"
        "    .endr\n"
        "    vectors save64\n"
        "    call \\function\n"
        "    mov %eax, %ecx\n"
        "    vectors rstor64\n"
        "    test %cl, %cl\n"
        ".endm\n"

        ".macro restore_registers\n"
        "    lea -80(%rbp), %rsp\n"
        "    .irp register, rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    popfq\n"
        "    pop %rbp\n"
        "    .cfi_def_cfa %rsp, 16\n"
        "    .cfi_restore %rbp\n"
        "    lea 8(%rsp), %rsp\n"
        "    .cfi_def_cfa_offset 8\n"
        ".endm\n"

        ".pushsection .text\n"
        ".globl hook_entry, hook_stubs\n"
        ".hidden hook_entry, hook_stubs\n"
        "hook_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_def_cfa_offset 16\n"
        "    call_with_registers hook_called\n"
        "    jnz 1f\n"
        "    .cfi_remember_state\n"
        "    restore_registers\n"
        "    jmp *-8(%rsp)\n"
        "1:  .cfi_restore_state\n"
        "    restore_registers\n"
        "    jmp *(%rsp)\n"
        "    .cfi_endproc\n"

        "hook_return:\n"
        "    .cfi_startproc\n"
        "    lea -8(%rsp), %rsp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    call_with_registers hook_returned\n"
        "    restore_registers\n"
        "    ret\n"
        "    .cfi_endproc\n"

        "hook_stubs:\n"
        "    .cfi_startproc\n"
        "    .cfi_personality 0x1b, hook_unwound\n"
        "    .cfi_val_offset %rsp, -8\n"
        /* The return address is where the stub's push reads it: at rip + 6 + the word at rip + 2. */
        "    .cfi_escape 0x10, 16, 7, 0x80, 2, 0x94, 4, 0x80, 6, 0x22\n"
        "    .set place, 0\n"
        "    .rept " TEXT(STUBS) "\n"
        "    lea 8(%rsp), %rsp\n"
        "    call *-16(%rsp)\n"
        "    push hook_return_addresses + place(%rip)\n"
        "    .byte 0xe9\n"
        "    .long hook_return - . - 4\n"
        "    .set place, place + 8\n"
        "    .endr\n"
        "    .cfi_endproc\n"
        ".popsection");
// clang-format on
