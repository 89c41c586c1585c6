/* The way into a hooked function and back out.
 *
 * Every register is kept but x16 and x17, which the linker's own stubs may change at any call. Of
 * SVE's vectors that is the first 128 bits.
 *
 * The function returns to a stub that stands for its return address, and is followed by the
 * distance to that address's place in hook_return_addresses. Unwinders tell frames apart by their
 * address, so the stub's record claims 16 bytes and restores the stack pointer by a rule. */
#include "probes/hooks/inside/inside.h"

// clang-format off
__asm__(".macro registers action\n"
        "    \\action x0, x1, [sp, 0]\n"
        "    \\action x2, x3, [sp, 16]\n"
        "    \\action x4, x5, [sp, 32]\n"
        "    \\action x6, x7, [sp, 48]\n"
        "    \\action x8, x9, [sp, 64]\n"
        "    \\action x10, x11, [sp, 80]\n"
        "    \\action x12, x13, [sp, 96]\n"
        "    \\action x14, x15, [sp, 112]\n"
        "    \\action x17, x18, [sp, 128]\n"
        "    \\action x16, x30, [sp, 144]\n"
        ".endm\n"

        ".macro vectors action\n"
        "    mov x17, sp\n"
        "    \\action {v0.2d-v3.2d}, [x17], 64\n"
        "    \\action {v4.2d-v7.2d}, [x17], 64\n"
        "    \\action {v8.2d-v11.2d}, [x17], 64\n"
        "    \\action {v12.2d-v15.2d}, [x17], 64\n"
        "    \\action {v16.2d-v19.2d}, [x17], 64\n"
        "    \\action {v20.2d-v23.2d}, [x17], 64\n"
        "    \\action {v24.2d-v27.2d}, [x17], 64\n"
        "    \\action {v28.2d-v31.2d}, [x17], 64\n"
        ".endm\n"

        ".macro call_with_registers function\n"
        "    sub sp, sp, 160\n"
        "    .cfi_def_cfa_offset 160\n"
        "    mrs x17, nzcv\n"
        "    registers stp\n"
        "    .cfi_offset x30, -8\n"
        "    mov x0, sp\n"
        "    sub sp, sp, 512\n"
        "    .cfi_def_cfa_offset 672\n"
        "    vectors st1\n"
        "    bl \\function\n"
        "    vectors ld1\n"
        "    add sp, sp, 512\n"
        "    .cfi_def_cfa_offset 160\n"
        "    registers ldp\n"
        "    .cfi_restore x30\n"
        "    msr nzcv, x17\n"
        "    add sp, sp, 160\n"
        "    .cfi_def_cfa_offset 0\n"
        ".endm\n"

        ".pushsection .text\n"
        ".balign 4\n"
        ".globl hook_entry, hook_stubs\n"
        ".hidden hook_entry, hook_stubs\n"
        "hook_entry:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* bti c */
        "    call_with_registers hook_called\n"
        "    br x16\n"
        "    .cfi_endproc\n"

        "hook_return:\n"
        "    .cfi_startproc\n"
        "    ldr w17, [x30]\n"
        "    ldr x30, [x30, x17]\n"
        "    call_with_registers hook_returned\n"
        "    ret\n"
        "    .cfi_endproc\n"

        "    .cfi_startproc\n"
        "    .cfi_personality 0x1b, hook_unwound\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_val_offset sp, -16\n"
        /* The return address is at p + the word at p, where p is x30 + 4 less any signature. */
        "    .cfi_escape 0x10, 30, 10, 0x8e, 4, 0x40, 0x24, 0x40, 0x25, 0x12, 0x94, 4, 0x22\n"
        "    nop\n" /* an unwinder looks up the instruction before a return address */
        "hook_stubs:\n"
        "    .set place, 0\n"
        "    .rept " TEXT(STUBS) "\n"
        "    bl hook_return\n"
        "    .word hook_return_addresses + place - .\n"
        "    .set place, place + 8\n"
        "    .endr\n"
        "    .cfi_endproc\n"
        ".popsection");
// clang-format on
