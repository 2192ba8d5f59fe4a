#include "native/step.h"

#include <dwarf.h>

#include <cstring>

namespace heapsnoop::native {
namespace {

std::optional<uint64_t> word_at(const StackCopy& stack, std::optional<uint64_t> address) {
    uint64_t word = 0;
    if (!address || stack.bytes.size() < sizeof word || *address - stack.address > stack.bytes.size() - sizeof word)
        return std::nullopt;
    std::memcpy(&word, &stack.bytes[*address - stack.address], sizeof word);
    return word;
}

/// Knows the operations that compilers use in frames that make calls.
std::optional<uint64_t> evaluate(std::span<const Dwarf_Op> operations, const Registers& callee,
                                 std::optional<uint64_t> frame_address, const StackCopy& stack) {
    const auto from_register = [&](uint64_t number, uint64_t offset) -> std::optional<uint64_t> {
        if (number != kDwarfRegisters.fp && number != kDwarfRegisters.sp) return std::nullopt;
        return (number == kDwarfRegisters.fp ? callee.fp : callee.sp) + offset;
    };
    std::optional<uint64_t> value;
    for (const Dwarf_Op& operation : operations) {
        if (operation.atom == DW_OP_call_frame_cfa) {
            value = frame_address;
        } else if (operation.atom == DW_OP_bregx) {
            value = from_register(operation.number, operation.number2);
        } else if (operation.atom >= DW_OP_breg0 && operation.atom <= DW_OP_breg31) {
            value = from_register(operation.atom - DW_OP_breg0, operation.number);
        } else if (operation.atom == DW_OP_plus_uconst && value) {
            *value += operation.number;
        } else {
            value = operation.atom == DW_OP_deref ? word_at(stack, value) : std::nullopt;
        }
        if (!value) break;
    }
    return value;
}

}  // namespace

std::optional<Registers> step_out(Dwarf_Frame* rules, const Registers& callee, const StackCopy& stack) {
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(rules, &operations, &count) != 0) return std::nullopt;
    const auto frame_address = evaluate({operations, count}, callee, std::nullopt, stack);
    const auto saved = [&](uint8_t number, uint64_t otherwise) -> std::optional<uint64_t> {
        Dwarf_Op room[3];
        if (dwarf_frame_register(rules, number, room, &operations, &count) != 0) return std::nullopt;
        return count == 0 ? otherwise : word_at(stack, evaluate({operations, count}, callee, frame_address, stack));
    };
    const auto pc = saved(kDwarfRegisters.return_address, 0);
    if (!frame_address || !pc) return std::nullopt;
    return Registers{*pc, *frame_address, saved(kDwarfRegisters.fp, callee.fp).value_or(0)};
}

}  // namespace heapsnoop::native
