/* The switch between the program's registers and the translator's, and the few other routines
 * whose addresses the signal handler has to know.
 *
 * From enter_cache up to leave_cache a thread is on its way through the cache, and a signal makes
 * it single-step. Nothing here touches the program's stack below its red zone. */
#include "probes/exact/switch.h"

#include <asm/unistd.h>

#define DIRECTION_FLAG 0x400
#define ALIGNMENT_CHECK_FLAG 0x40000

#define ROUTINE(name) .globl name; .hidden name; name

        .intel_syntax noprefix
        .text

/* In the order of a signal's context. */
.macro each_register action
        .set place, GS_REGISTERS
        .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp
        \action \name
        .set place, place + 8
        .endr
.endm
.macro load name
        mov \name, gs:[place]
.endm
.macro store name
        mov gs:[place], \name
.endm

ROUTINE(enter_cache):
        .irp name, rbx, rbp, r12, r13, r14, r15
        push \name
        .endr
        mov gs:[GS_OWN_RSP], rsp
        mov rax, gs:[GS_FLAGS]
        or rax, gs:[GS_TRAP_FLAG]
        push rax
        popfq
        each_register load
        jmp qword ptr gs:[GS_RESUME]

/* A return that did not come back to its call is an indirect jump. */
ROUTINE(missed_landing):
        pop rcx
ROUTINE(missed_return):
        mov gs:[GS_SPILL], rcx
        pop rcx
        mov gs:[GS_TARGET], rcx
        movzx ecx, cx
        mov ecx, [jump_table + rcx * 4]
        jmp rcx

ROUTINE(missed_call):
        mov dword ptr gs:[GS_EXIT], LEFT_AT_CALL
        jmp 1f
ROUTINE(missed_jump):
        mov dword ptr gs:[GS_EXIT], LEFT_AT_JUMP
1:      mov rcx, gs:[GS_SPILL]

ROUTINE(leave_cache):
        each_register store
        mov rsp, gs:[GS_OWN_RSP]
        pushfq
        pop qword ptr gs:[GS_FLAGS]
        test dword ptr gs:[GS_FLAGS], DIRECTION_FLAG | ALIGNMENT_CHECK_FLAG
        jz 1f
        push 0
        popfq
1:
        .irp name, r15, r14, r13, r12, rbp, rbx
        pop \name
        .endr
        ret

ROUTINE(interruptible_call):
        mov rax, rdi
        mov rdi, [rsi]
        mov rdx, [rsi + 16]
        mov r10, [rsi + 24]
        mov r8, [rsi + 32]
        mov r9, [rsi + 40]
        mov rsi, [rsi + 8]
ROUTINE(interruptible_check):
        cmp qword ptr gs:[GS_TRAP_FLAG], 0
        jne interruptible_restart
ROUTINE(interruptible_syscall):
        syscall
        ret
ROUTINE(interruptible_restart):
        mov rax, RESTART
        ret

ROUTINE(careful_copy):
        mov rcx, rdx
ROUTINE(careful_move):
        rep movsb
        mov eax, 1
        ret
ROUTINE(careful_failure):
        xor eax, eax
        ret

ROUTINE(clone_onto):
        mov r10, rcx
        mov eax, __NR_clone
        syscall
        test rax, rax
        jz 1f
        ret
1:      mov rdi, r9
        call thread_begin

ROUTINE(return_from_signal):
        mov eax, __NR_rt_sigreturn
        syscall

        .section .note.GNU-stack, "", @progbits
