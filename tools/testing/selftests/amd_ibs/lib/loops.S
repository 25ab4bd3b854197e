/* SPDX-License-Identifier: GPL-2.0 */
/* The workloads' loops, in assembly so that no compiler changes what they do. */
#include "loops.h"

.macro loop_begin name
	.p2align 6
	.globl	\name, \name\()_end
	.type	\name, @function
\name:
	.cfi_startproc
.endm

.macro loop_end name
	dec	%rdi
	jnz	\name
	ret
	.cfi_endproc
\name\()_end:
	.size	\name, . - \name
.endm

.macro share name, loads
loop_begin \name
	.rept	\loads
	mov	(%rsi), %rax
	.endr
	.rept	6 - \loads
	add	%rdi, %rdx
	.endr
loop_end \name
.endm

	.text

loop_begin spin_loop
	add	%rdi, %rax
	xor	%rax, %rdx
loop_end spin_loop

share share0_loop, 1
share share1_loop, 2
share share2_loop, 4

/* Each push is one byte long, so RIP tells how far RSP is below RSI. */
loop_begin push_loop
	.rept	PUSHES
	push	%rdi
	.cfi_adjust_cfa_offset 8
	.endr
	mov	%rsi, %rsp
	.cfi_adjust_cfa_offset -8 * PUSHES
loop_end push_loop

	.globl	push_loop_entry
push_loop_entry:
	mov	%rsp, %rsi
	jmp	push_loop

loop_begin mixed_loop
	mov	%rdi, %rax
	shl	$12, %rax
	and	$(ALL_PAGES - 1) * PAGE, %eax
	mov	0x040(%rsi, %rax), %rdx
	mov	%rdi, 0x080(%rsi, %rax)
	prefetcht0 0x0c0(%rsi, %rax)
	and	$(L3_PAGES - 1) * PAGE, %eax
	mov	0x100(%rsi, %rax), %rdx
	and	$(L2_PAGES - 1) * PAGE, %eax
	mov	0x140(%rsi, %rax), %edx
	mov	0x180(%rsi), %rdx
	mov	%di, 0x188(%rsi)
	lock incq 0x1c0(%rsi)
	movnti	%rdi, 0x200(%rsi)

	/* Branch on a hash of the counter. */
	imul	$0x2545f491, %edi, %ecx
	bswap	%ecx
	imul	$0x2545f491, %ecx, %ecx
	test	%ecx, %ecx
	js	2f
	call	1f
	jmp	2f
1:	ret
2:
loop_end mixed_loop

	.section .note.GNU-stack, "", @progbits
