# The ROM of an emulated PC that has no operating system. It enters 64-bit mode with AVX-512 on,
# copies the disk that `bochs.rs` has made to CODE, makes its calls, and stops in the debugger.
#
# The memory at REQUESTS holds 64-bit words: the address for the replies, and then calls up to a
# zero. A call is the address of its code, a count, and that many words, whose address the code
# receives. The replies are those of `runner.c`, after a word that counts their bytes.

    .intel_syntax noprefix
    .set ROM, 0xf0000
    .set TABLES, 0x1000             # Three levels of page tables, a page each.
    .set GATES, 0x4000              # The handlers of the 32 exceptions.
    .set NEXT_CALL, 0x5000
    .set NEXT_REPLY, 0x5008
    .set STACK, CODE

    .code16
start:
    # Map the first gigabyte to itself, in pages of 2 MiB.
    mov dword ptr [TABLES], TABLES + 0x1003
    mov dword ptr [TABLES + 0x1000], TABLES + 0x2003
    mov eax, 0x83
    mov di, TABLES + 0x2000
1:  mov [di], eax
    add eax, 1 << 21
    add di, 8
    cmp di, TABLES + 0x3000
    jne 1b
    mov eax, TABLES
    mov cr3, eax
    mov eax, 0x40620                # CR4: PAE, OSFXSR, OSXMMEXCPT and OSXSAVE.
    mov cr4, eax
    mov ecx, 0xc0000080             # EFER: long mode.
    rdmsr
    or ah, 1
    wrmsr
    lgdtd cs:[segment_table - start]
    mov eax, 0x80000033             # CR0: protection and paging, with a working FPU.
    mov cr0, eax
    .byte 0x66, 0xea                # A far jump into the 64-bit segment.
    .long ROM + long_mode - start
    .word 8

    .code64
long_mode:
    xor ecx, ecx
    xor edx, edx
    mov eax, 0xe7                   # XCR0: the x87, SSE, AVX and AVX-512 registers.
    xsetbv
    # Each gate leads to `handlers`, at eight bytes for each exception.
    mov edi, GATES
    movabs rax, 0x000f8e0000080000 + handlers - start
    mov ecx, 32
1:  mov [rdi], rax
    add rax, 8
    add edi, 16
    loop 1b
    lidt [rip + gate_table]

    # Read SECTORS sectors from the first ATA disk, each with a command of its own.
    mov edi, CODE
    xor ebx, ebx
1:  mov rsi, 0x20e000000001         # The registers from port 0x1f2: a count, the sector, a command.
    mov rax, rbx
    shl rax, 8
    or rax, rsi
    mov edx, 0x1f2
2:  out dx, al
    shr rax, 8
    inc edx
    cmp edx, 0x1f8
    jne 2b
    dec edx
3:  in al, dx                       # Wait until it is not busy.
    test al, al
    js 3b
    mov edx, 0x1f0
    mov ecx, 256
    rep insw
    inc ebx
    cmp ebx, SECTORS
    jne 1b

    mov qword ptr [NEXT_CALL], REQUESTS + 8
    mov rdi, [REQUESTS]
    add rdi, 8

# rdi is where the next reply goes.
next_call:
    mov [NEXT_REPLY], rdi
    mov rax, [REQUESTS]
    sub rdi, rax
    sub rdi, 8
    mov [rax], rdi
    mov esp, STACK
    mov rbx, [NEXT_CALL]
    cmp qword ptr [rbx], 0
    je stop
    mov rax, [rbx + 8]
    lea rdi, [rbx + 16]
    lea rax, [rdi + 8 * rax]
    mov [NEXT_CALL], rax
    call [rbx]
    mov rdi, [NEXT_REPLY]
    add rdi, 16                     # Two zeros, which the memory holds already.
    lea rsi, [rbx + 16]
    mov rcx, [rbx + 8]
    rep movsq
    jmp next_call

stop:
    xchg bx, bx                     # The debugger's breakpoint.
    jmp stop

# Each handler gives Linux's signal for its exception. Some exceptions push a code after the address.
.macro handler signal, has_code=0
    .balign 8
    mov al, \signal
    .if \has_code
    pop rdx
    .endif
    jmp failed
.endm

    .balign 8
handlers:
    handler 8                       # Division: SIGFPE.
    .rept 3
    handler 5                       # Breakpoints and the like: SIGTRAP.
    .endr
    .rept 4
    handler 4                       # Among these is the undefined instruction: SIGILL.
    .endr
    .rept 24
    handler 11, 1                   # Faults of protection and paging: SIGSEGV.
    .endr

failed:
    mov rdi, [NEXT_REPLY]
    mov [rdi], al
    pop rax
    sub rax, CODE
    mov [rdi + 8], rax
    add rdi, 16
    jmp next_call

segments:
    .quad 0, 0x00209b0000000000
segment_table:
    .word 15
    .long ROM + segments - start
gate_table:
    .word 32 * 16 - 1
    .quad GATES

    # The CPU starts 16 bytes before the end of the ROM, which it also sees below 1 MiB.
    .org 0xfff0
    .byte 0xea
    .word 0, ROM >> 4
    .org 0x10000
