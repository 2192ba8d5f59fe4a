// The USDT probes. Each is a function, so its arguments are in the same registers in every build, and nothing is in
// the red zone when the kernel turns the long nop into a call. bpf/arch/x86_64/probe_sites.h has the offsets.

.macro probe name, arguments, loader_site_of
    .section .probes, "aw", @progbits
    .balign 2
    .globl heapsnoop_semaphore_\name
    .hidden heapsnoop_semaphore_\name
heapsnoop_semaphore_\name:
    .2byte 0

    .text
    .balign 16  // the kernel refuses a ten-byte site that crosses a page
    .globl heapsnoop_probe_\name
    .protected heapsnoop_probe_\name
    .type heapsnoop_probe_\name, @function
heapsnoop_probe_\name:
    .cfi_startproc
    nop
.ifb \loader_site_of
.Lloader_site_\name:
    .byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    nop
    ret
.else
    jmp .Lloader_site_\loader_site_of
.endif
    .cfi_endproc
    .size heapsnoop_probe_\name, . - heapsnoop_probe_\name

    .section .note.stapsdt, "", @note
    .balign 4
    .4byte 8, 2f - 1f, 3
    .asciz "stapsdt"
1:  .8byte heapsnoop_probe_\name, .Lbase, heapsnoop_semaphore_\name
    .asciz "heapsnoop", "\name", "\arguments"
2:  .balign 4
.endm

    .section .stapsdt.base, "a", @progbits
.Lbase:
    .byte 0

    probe alloc, "8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9"
    probe frame, "8@%rdi"
    probe pause, ""
    probe gc, "8@%rdi 8@%rsi 8@%rdx 8@%rcx"
    probe free, "8@%rdi 8@%rsi 8@%rdx"
    probe move, "8@%rdi 8@%rsi 8@%rdx"
    probe watch, "8@%rdi 8@%rsi 8@%rdx"
    probe off_heap_alloc, "8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9", alloc
    probe off_heap_free, "8@%rdi 8@%rsi 8@%rdx", watch
    probe off_heap_total, "8@%rdi -8@%rsi", gc

    .section .note.GNU-stack, "", @progbits
