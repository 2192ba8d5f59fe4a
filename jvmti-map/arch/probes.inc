// The USDT probes. Each is a function, so its arguments are in the same registers in every build. A CPU's probes.S
// defines `loader_site`, which returns, and `jump`. It then gives `probes` the registers of the first six arguments.

.macro probe name, arguments, loader_site_of
    .section .probes, "aw", @progbits
    .balign 2
    .globl heapsnoop_semaphore_\name
    .hidden heapsnoop_semaphore_\name
heapsnoop_semaphore_\name:
    .2byte 0

    .text
    .balign 16  // the kernel refuses a site that crosses a page
    .globl heapsnoop_probe_\name
    .protected heapsnoop_probe_\name
    .type heapsnoop_probe_\name, @function
heapsnoop_probe_\name:
    .cfi_startproc
    nop
.ifb \loader_site_of
.Lloader_site_\name:
    loader_site
.else
    jump .Lloader_site_\loader_site_of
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

    .section .note.GNU-stack, "", @progbits

.macro probes a, b, c, d, e, f
    probe alloc, "8@\a 8@\b 8@\c 8@\d 8@\e 8@\f"
    probe frame, "8@\a"
    probe pause, ""
    probe gc, "8@\a 8@\b 8@\c 8@\d"
    probe free, "8@\a 8@\b 8@\c"
    probe move, "8@\a 8@\b 8@\c"
    probe watch, "8@\a 8@\b 8@\c"
    probe off_heap_alloc, "8@\a 8@\b 8@\c 8@\d 8@\e 8@\f", alloc
    probe off_heap_free, "8@\a 8@\b 8@\c", watch
    probe off_heap_total, "8@\a -8@\b", gc
.endm
