/* Calls `pressure` with a known value in each callee-saved register. It calls `scramble`, which
 * spoils all the other registers. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Loads the registers from `before`, calls `pressure(words)`, and stores them to `after`. */
void call_pressure(uint64_t *words, const uint64_t *before, uint64_t *after);
/* Nonzero if `scramble` was called with a misaligned stack. */
uint64_t misalignment;

#ifdef __aarch64__
#define SAVED 19
#define EACH(op, base)                                                                             \
    op "p x19, x20, [" base ", 0]\n" op "p x21, x22, [" base ", 16]\n"                             \
    op "p x23, x24, [" base ", 32]\n" op "p x25, x26, [" base ", 48]\n"                            \
    op "p x27, x28, [" base ", 64]\n" op "p d8, d9, [" base ", 80]\n"                              \
    op "p d10, d11, [" base ", 96]\n" op "p d12, d13, [" base ", 112]\n"                           \
    op "p d14, d15, [" base ", 128]\n" op "r x29, [" base ", 144]\n"
__asm__(".text\n.globl call_pressure, scramble\n"
        "call_pressure: sub sp, sp, 176\n" EACH("st", "sp") "stp x2, x30, [sp, 160]\n"
        EACH("ld", "x1") "bl pressure\n"
        "ldp x2, x30, [sp, 160]\n" EACH("st", "x2") EACH("ld", "sp") "add sp, sp, 176\nret\n"
        "scramble: mov x0, sp\nand x0, x0, 15\nadrp x1, misalignment\nstr x0, [x1, :lo12:misalignment]\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\nmov x\\n, -1\n.endr\n"
        ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\nmovi v\\n\\().16b, 255\n.endr\n"
        "ret\n");
#else
#define SAVED 6
#define EACH(text) ".set at, 0\n.irp r,rbx,rbp,r12,r13,r14,r15\n" text "\n.set at, at + 8\n.endr\n"
__asm__(".text\n.globl call_pressure, scramble\n"
        "call_pressure: sub $56, %rsp\n" EACH("mov %\\r, at(%rsp)") "mov %rdx, 48(%rsp)\n"
        EACH("mov at(%rsi), %\\r") "call pressure\n"
        "mov 48(%rsp), %rdx\n" EACH("mov %\\r, at(%rdx)") EACH("mov at(%rsp), %\\r") "add $56, %rsp\nret\n"
        "scramble: lea 8(%rsp), %rax\nand $15, %rax\nmov %rax, misalignment(%rip)\n"
        ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\nmov $-1, %\\r\n.endr\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\npcmpeqb %xmm\\n, %xmm\\n\n.endr\n"
        "ret\n");
#endif

int main(void) {
    uint64_t words[120], before[SAVED], after[SAVED];
    for (int i = 0; i < 120; i++) words[i] = 0x0123456789abcdefu * (i + 1);
    for (int i = 0; i < SAVED; i++) before[i] = 0xfedcba9876543210u + i;
    misalignment = 1;
    call_pressure(words, before, after);
    printf("registers %s, values %s, stack %s\n", memcmp(before, after, sizeof before) ? "lost" : "kept",
           memcmp(words, words + 40, 320) || memcmp(words, words + 80, 320) ? "lost" : "kept",
           misalignment ? "misaligned" : "aligned");
}
