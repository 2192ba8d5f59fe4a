#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "util/fd.h"

namespace heapsnoop::native {

/// The unwind tables and symbols of one ELF file. Offsets count from where its first byte is mapped.
class Library {
public:
    using FrameRules = std::unique_ptr<Dwarf_Frame, void (*)(void*)>;

    /// Anything but an ELF file has no code.
    explicit Library(Fd file);

    bool has_code() const { return !code_.empty(); }
    bool has_code_at(uint64_t offset) const;

    /// Null where the file has none.
    FrameRules rules_at(uint64_t offset) const;

    /// Demangled.
    std::optional<std::string> function_at(uint64_t offset);

private:
    struct Range {
        uint64_t start, end;
    };
    struct Function {
        Range range;
        size_t names_section, name;
    };

    void read_functions();

    Fd file_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
    std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> cfi_;
    uint64_t first_address_ = 0;
    std::vector<Range> code_;
    std::optional<std::vector<Function>> functions_;  // by address
};

}  // namespace heapsnoop::native
