// What the helper knows of the CPU. The build puts the folder of the CPU that it builds for on the include path.
#pragma once

#include <elf.h>

#include <cstdint>

// The linker has no place apart for large zeroed tables.
#define HS_APART

namespace helper::cpu {

inline constexpr uint32_t kElfMachine = EM_AARCH64;

/// The relocations that put a function's address into a library: for its PLT, its other code, and its data.
inline constexpr uint32_t kJumpSlot = R_AARCH64_JUMP_SLOT, kGlobalData = R_AARCH64_GLOB_DAT,
                          kAbsolute = R_AARCH64_ABS64;

/// The walker reads this much below a thread's last Java frame: the return address that a stub may have pushed.
inline constexpr uint64_t kStackBytesBelowSp = 8;

}  // namespace helper::cpu
