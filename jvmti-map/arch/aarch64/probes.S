#include "jvmti-map/arch/probes.inc"

// bpf/arch/aarch64/probe_sites.h has the offset.
.macro loader_site
    ret
.endm

.macro jump to
    b \to
.endm

    probes x0, x1, x2, x3, x4, x5
