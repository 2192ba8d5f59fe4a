#include "target/process/loaded_library.h"

#include <libelf.h>

#include <cstring>

namespace heapsnoop::target {
namespace {

using hotspot::Address;

constexpr uint16_t kMaxSegments = 64;
constexpr uint64_t kMaxDynamicEntries = 1024;
constexpr int kMaxChainLinks = 4096;

}  // namespace

LoadedLibrary::LoadedLibrary(const hotspot::Memory& memory, Address start) : memory_(memory) {
    const auto header = memory_.get<Elf64_Ehdr>(start);
    if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phnum > kMaxSegments) {
        return;
    }
    segments_.resize(header->e_phnum);
    if (!memory_.read(start + header->e_phoff, std::as_writable_bytes(std::span(segments_)))) return;
    bias_ = start;
    for (const auto& segment : segments_) {
        if (segment.p_type == PT_LOAD && segment.p_offset == 0) bias_ = start - segment.p_vaddr;
    }
    for (const auto& segment : segments_) {
        if (segment.p_type == PT_DYNAMIC) read_dynamic_section(segment);
    }
}

void LoadedLibrary::read_dynamic_section(const Elf64_Phdr& segment) {
    for (uint64_t index = 0; index < kMaxDynamicEntries; ++index) {
        const auto entry = memory_.get<Elf64_Dyn>(bias_ + segment.p_vaddr + index * sizeof(Elf64_Dyn));
        if (!entry || entry->d_tag == DT_NULL) return;
        // glibc relocates these pointers in place, and musl does not.
        const Address table = entry->d_un.d_ptr < bias_ ? bias_ + entry->d_un.d_ptr : entry->d_un.d_ptr;
        if (entry->d_tag == DT_SYMTAB) symbols_ = table;
        if (entry->d_tag == DT_STRTAB) names_ = table;
        if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = table;
        if (entry->d_tag == DT_HASH) sysv_hash_ = table;
    }
}

std::optional<Address> LoadedLibrary::address(std::string_view symbol) const {
    const auto found = value(symbol);
    if (!found) return std::nullopt;
    return bias_ + *found;
}

std::optional<uint64_t> LoadedLibrary::file_offset(std::string_view symbol) const {
    const auto found = value(symbol);
    if (!found) return std::nullopt;
    for (const auto& segment : segments_) {
        const uint64_t distance = *found - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && distance < segment.p_filesz) return segment.p_offset + distance;
    }
    return std::nullopt;
}

std::optional<uint64_t> LoadedLibrary::value(std::string_view symbol) const {
    return gnu_hash_ ? value_by_gnu_hash(symbol) : value_by_sysv_hash(symbol);
}

// In 32-bit words: bucket count, first hashed symbol, 64-bit Bloom words, shift; the filter; buckets; chains.
std::optional<uint64_t> LoadedLibrary::value_by_gnu_hash(std::string_view symbol) const {
    const uint32_t bucket_count = word(gnu_hash_, 0);
    if (bucket_count == 0) return std::nullopt;
    const uint64_t buckets = 4 + 2 * uint64_t{word(gnu_hash_, 2)};
    const uint64_t chains = buckets + bucket_count - word(gnu_hash_, 1);
    uint64_t index = word(gnu_hash_, buckets + elf_gnu_hash(std::string(symbol).c_str()) % bucket_count);
    for (int link = 0; index != 0 && link < kMaxChainLinks; ++link, ++index) {
        if (const auto found = value_if_named(index, symbol)) return found;
        if (word(gnu_hash_, chains + index) & 1) break;
    }
    return std::nullopt;
}

// In 32-bit words: bucket count, chain count; buckets; chains.
std::optional<uint64_t> LoadedLibrary::value_by_sysv_hash(std::string_view symbol) const {
    const uint64_t bucket_count = word(sysv_hash_, 0);
    if (bucket_count == 0) return std::nullopt;
    uint64_t index = word(sysv_hash_, 2 + elf_hash(std::string(symbol).c_str()) % bucket_count);
    for (int link = 0; index != 0 && link < kMaxChainLinks; ++link) {
        if (const auto found = value_if_named(index, symbol)) return found;
        index = word(sysv_hash_, 2 + bucket_count + index);
    }
    return std::nullopt;
}

std::optional<uint64_t> LoadedLibrary::value_if_named(uint64_t index, std::string_view symbol) const {
    const auto entry = memory_.get<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym));
    if (!entry || entry->st_shndx == SHN_UNDEF) return std::nullopt;
    if (memory_.text(names_ + entry->st_name, symbol.size() + 1) != symbol) return std::nullopt;
    return entry->st_value;
}

uint32_t LoadedLibrary::word(Address table, uint64_t index) const {
    return memory_.get<uint32_t>(table + index * sizeof(uint32_t)).value_or(0);
}

}  // namespace heapsnoop::target
