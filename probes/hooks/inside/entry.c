/* The way into a hooked function and back out.
 *
 * Every register is kept, since a compiler that sees both sides of a call relies on more than the
 * ABI promises. While the function runs, rbx points to its OpenPass.
 *
 * The frame that calls it takes no room on the stack. Unwinders tell frames apart by their
 * address, so its unwind record claims 8 bytes and restores the stack pointer by a rule. */
#include "probes/hooks/inside/inside.h"

_Static_assert(offsetof(OpenPass, return_address) == 0 && offsetof(OpenPass, callers_rbx) == 8,
               "the unwind record has these offsets");

__asm__(".macro call_with_registers function\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 24\n"
        "    .cfi_offset %rbp, -24\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    .irp register, rbx, rax, r11, r10, r9, r8, rcx, rdx, rsi, rdi\n"
        "    push %\\register\n"
        "    .endr\n"
        "    mov %rsp, %rdi\n"
        "    sub $256, %rsp\n"
        "    and $-16, %rsp\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps %xmm\\n, 16 * \\n(%rsp)\n"
        "    .endr\n"
        "    call \\function\n"
        "    test %al, %al\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps 16 * \\n(%rsp), %xmm\\n\n"
        "    .endr\n"
        "    lea -80(%rbp), %rsp\n"
        "    .irp register, rdi, rsi, rdx, rcx, r8, r9, r10, r11, rax, rbx, rbp\n"
        "    pop %\\register\n"
        "    .endr\n"
        "    .cfi_def_cfa %rsp, 16\n"
        "    .cfi_restore %rbp\n"
        ".endm\n"

        ".pushsection .text\n"
        ".globl hook_entry, hook_return\n"
        ".hidden hook_entry, hook_return\n"
        "hook_entry:\n"
        "    .cfi_startproc\n"
        "    .cfi_def_cfa_offset 16\n"
        "    call_with_registers hook_called\n"
        "    jnz 1f\n"
        "    add $8, %rsp\n"
        "    .cfi_def_cfa_offset 8\n"
        "    jmp *-8(%rsp)\n"
        "1:  .cfi_def_cfa_offset 16\n"
        "    add $16, %rsp\n"
        "    .cfi_endproc\n"

        "    .cfi_startproc\n"
        "    .cfi_personality 0x1b, hook_unwound\n"
        "    .cfi_val_offset %rsp, -8\n"
        "    .cfi_escape 0x10, 16, 2, 0x73, 0\n" /* the return address is at rbx + 0 */
        "    .cfi_escape 0x10, 3, 2, 0x73, 8\n"  /* and rbx is at rbx + 8 */
        "    call *-16(%rsp)\n"
        "hook_return:\n"
        "    push (%rbx)\n"
        "    .cfi_endproc\n"

        "    .cfi_startproc\n"
        "    sub $8, %rsp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    call_with_registers hook_returned\n"
        "    add $8, %rsp\n"
        "    .cfi_def_cfa_offset 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection");
