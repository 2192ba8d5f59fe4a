#pragma once

#include <elfutils/libdw.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace heapsnoop::native {

struct Registers {
    uint64_t pc, sp, fp;
};

/// Their numbers in this CPU's unwind tables.
struct DwarfRegisters {
    uint8_t fp, sp, return_address;
};
extern const DwarfRegisters kDwarfRegisters;

struct StackCopy {
    uint64_t address;
    std::span<const std::byte> bytes;
};

/// The caller's registers, with a pc of 0 at the start of the thread. Empty if the rules need another register, or
/// memory outside the copy.
std::optional<Registers> step_out(Dwarf_Frame* rules, const Registers& callee, const StackCopy& stack);

}  // namespace heapsnoop::native
