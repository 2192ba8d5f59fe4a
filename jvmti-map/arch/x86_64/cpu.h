// What the helper knows of the CPU. The build puts the folder of the CPU that it builds for on the include path.
#pragma once

#include <elf.h>

#include <cstdint>

// For large zeroed tables, which the linker then puts behind all other variables.
#define HS_APART [[gnu::section(".lbss")]]

namespace helper::cpu {

inline constexpr uint32_t kElfMachine = EM_X86_64;

/// The relocations that put a function's address into a library: for its PLT, its other code, and its data.
inline constexpr uint32_t kJumpSlot = R_X86_64_JUMP_SLOT, kGlobalData = R_X86_64_GLOB_DAT, kAbsolute = R_X86_64_64;

/// The walker reads this much below a thread's last Java frame: the return address that its call has pushed.
inline constexpr uint64_t kStackBytesBelowSp = 8;

}  // namespace helper::cpu
