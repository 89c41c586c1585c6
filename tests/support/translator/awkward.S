/* A whole program of the instructions that a translator gets wrong most easily. It exits with 0 if
 * all had their effect. */
        .intel_syntax noprefix
        .globl _start
_start: mov r15d, 3
again:
        /* Flags live through calls, returns and jumps of every kind. */
        stc
        call needs_carry
        jnc wrong
        lea rax, [rip + needs_carry]
        call rax
        jnc wrong
        lea rax, [rip + 1f]
        jmp rax
1:      jnc wrong
        mov ecx, 5
2:      inc edx
        loop 2b
        jnc wrong
        jrcxz 3f
        jmp wrong
3:      shl eax, cl
        jnc wrong
        mov eax, 39 /* getpid */
        syscall
after:  jnc wrong
        lea rax, [rip + after]
        cmp rax, rcx
        jne wrong

        /* The red zone lives through everything but a call. */
        mov qword ptr [rsp - 8], 42
        lea rax, [rip + 4f]
        jmp rax
4:      xor eax, eax
        cpuid
        cmp qword ptr [rsp - 8], 42
        jne wrong

        /* Returns that go elsewhere, or drop arguments. */
        call 5f
5:      pop rax
        call detour
        jmp wrong
6:      mov rbx, rsp
        push rax
        call drops
        cmp rbx, rsp
        jne wrong

        /* String instructions: no round, many, and some that stop early. */
        lea rdi, [rip + buffer]
        xor ecx, ecx
        rep stosb
        lea rsi, [rip + text]
        mov ecx, 1
        rep movsb
        lea rdi, [rip + text]
        mov rcx, -1
        xor eax, eax
        repne scasb
        cmp rcx, -9
        jne wrong
        .rept 100
        lea rdx, [rdx + 1]
        .endr
        dec r15d
        jnz again
        xor edi, edi
        jmp 7f
wrong:  mov edi, 1
7:      mov eax, 231 /* exit_group */
        syscall

needs_carry:
        jnc wrong
        ret
detour: lea rax, [rip + 6b]
        mov [rsp], rax
        rep ret
drops:  ret 8

        .data
text:   .asciz "awkward"
buffer: .zero 8
        .section .note.GNU-stack, "", @progbits
