// Loads the usual program for exits from a light skeleton, which is C only. The kernel then relocates the program by
// itself. libbpf would copy and parse the kernel's BTF, which takes a third of heapsnoop's start.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Calls `keep` with the descriptors of the two maps and the link, which are closed afterwards. On failure it does not.
void hs_attach_to_exits(void (*keep)(void* context, int exits, int traced, int link), void* context);

#ifdef __cplusplus
}
#endif
