#include "jvmti-map/arch/probes.inc"

// Nothing is in the red zone when the kernel turns the long nop into a call. bpf/arch/x86_64/probe_sites.h has the
// offsets.
.macro loader_site
    .byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    nop
    ret
.endm

.macro jump to
    jmp \to
.endm

    probes %rdi, %rsi, %rdx, %rcx, %r8, %r9
