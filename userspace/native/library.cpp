#include "native/library.h"

#include <cxxabi.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "util/text.h"

namespace heapsnoop::native {
namespace {

constexpr size_t kMaxSegments = 64;
constexpr uint64_t kMaxSymbolTableBytes = 64 << 20;
constexpr size_t kMaxNameBytes = 1024;

/// Each reference to an earlier part of a mangled name can double the demangled one.
bool has_few_references(std::string_view symbol) {
    constexpr int kMostReferences = 20;
    int references = 0;
    for (size_t at = 1; at < symbol.size(); at++) references += symbol[at] == '_' && symbol[at - 1] <= 'Z' ? 1 : 0;
    return references <= kMostReferences;
}

std::string demangled(const std::string& symbol) {
    const std::unique_ptr<char, void (*)(void*)> plain(
        symbol.starts_with("_Z") && has_few_references(symbol)
            ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
            : nullptr,
        std::free);
    return valid_utf8((plain ? std::string_view(plain.get()) : symbol).substr(0, kMaxNameBytes));
}

}  // namespace

Library::Library(Fd file) : file_(std::move(file)), elf_(nullptr, elf_end), cfi_(nullptr, dwarf_cfi_end) {
    elf_version(EV_CURRENT);
    // Read, not mapped: its owner could cut it short.
    elf_.reset(elf_begin(file_.get(), ELF_C_READ, nullptr));
    GElf_Phdr segment{};
    for (size_t i = 0; i < kMaxSegments && gelf_getphdr(elf_.get(), static_cast<int>(i), &segment) != nullptr; i++) {
        if (segment.p_type != PT_LOAD) continue;
        if (segment.p_offset == 0) first_address_ = segment.p_vaddr;
        if ((segment.p_flags & PF_X) != 0) code_.push_back({segment.p_vaddr, segment.p_vaddr + segment.p_memsz});
    }
    if (!code_.empty()) cfi_.reset(dwarf_getcfi_elf(elf_.get()));
}

bool Library::has_code_at(uint64_t offset) const {
    const uint64_t address = first_address_ + offset;
    return std::ranges::any_of(code_,
                               [&](const Range& range) { return address >= range.start && address < range.end; });
}

Library::FrameRules Library::rules_at(uint64_t offset) const {
    Dwarf_Frame* rules = nullptr;
    const bool found = dwarf_cfi_addrframe(cfi_.get(), first_address_ + offset, &rules) == 0;
    return {found ? rules : nullptr, std::free};
}

void Library::read_functions() {
    std::vector<Function>& functions = functions_.emplace();
    uint64_t table_bytes = 0;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        table_bytes += std::min(header.sh_size, kMaxSymbolTableBytes);
        if (table_bytes >= kMaxSymbolTableBytes) break;
        Elf_Data* table = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
            functions.push_back({{symbol.st_value, symbol.st_value + symbol.st_size}, header.sh_link, symbol.st_name});
        }
    }
    std::ranges::stable_sort(functions, {}, [](const Function& function) { return function.range.start; });
}

std::optional<std::string> Library::function_at(uint64_t offset) {
    if (!functions_) read_functions();
    const uint64_t address = first_address_ + offset;
    const auto after = std::ranges::upper_bound(*functions_, address, {},
                                                [](const Function& function) { return function.range.start; });
    if (after == functions_->begin() || address >= after[-1].range.end) return std::nullopt;
    const char* name = elf_strptr(elf_.get(), after[-1].names_section, after[-1].name);
    if (name == nullptr) return std::nullopt;
    return demangled({name, strnlen(name, kMaxNameBytes)});
}

}  // namespace heapsnoop::native
