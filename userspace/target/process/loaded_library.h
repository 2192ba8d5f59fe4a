#pragma once

#include <elf.h>

#include <string_view>
#include <vector>

#include "hotspot/cached_memory.h"

namespace heapsnoop::target {

/// The exported symbols of a shared library, read from the memory of the process that loaded it. The file is not
/// needed: it may be deleted, replaced, or in another mount namespace. Anything but a library exports nothing.
class LoadedLibrary {
public:
    /// `start` is where the beginning of the file is mapped. `memory` must outlive this object.
    LoadedLibrary(const hotspot::Memory& memory, hotspot::Address start);

    std::optional<hotspot::Address> address(std::string_view symbol) const;
    std::optional<uint64_t> file_offset(std::string_view symbol) const;

private:
    void read_dynamic_section(const Elf64_Phdr& segment);
    std::optional<uint64_t> value(std::string_view symbol) const;
    std::optional<uint64_t> value_by_gnu_hash(std::string_view symbol) const;
    std::optional<uint64_t> value_by_sysv_hash(std::string_view symbol) const;
    std::optional<uint64_t> value_if_named(uint64_t index, std::string_view symbol) const;
    uint32_t word(hotspot::Address table, uint64_t index) const;

    hotspot::CachedMemory memory_;
    std::vector<Elf64_Phdr> segments_;
    hotspot::Address bias_ = 0, symbols_ = 0, names_ = 0, gnu_hash_ = 0, sysv_hash_ = 0;
};

}  // namespace heapsnoop::target
