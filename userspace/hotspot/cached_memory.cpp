#include "hotspot/cached_memory.h"

#include <algorithm>

#include "vmstructs/reader.h"

namespace heapsnoop::hotspot {

std::span<const std::byte> CachedMemory::rest_of_page(Address address) const {
    const Address start = address - address % kPageBytes;
    const auto [page, is_new] = pages_.try_emplace(start);
    if (is_new && (pages_.size() > max_pages_ || !source_.read(start, page->second))) {
        pages_.erase(page);
        return {};
    }
    return std::span(page->second).subspan(address - start);
}

bool CachedMemory::read(Address address, std::span<std::byte> out) const {
    while (!out.empty()) {
        const auto bytes = rest_of_page(address);
        if (bytes.empty()) return false;
        const size_t count = std::min(bytes.size(), out.size());
        std::copy_n(bytes.begin(), count, out.begin());
        out = out.subspan(count);
        address += count;
    }
    return true;
}

std::string CachedMemory::text(Address address, size_t max_bytes) const {
    std::string buffer(max_bytes, '\0');
    buffer.resize(vmstructs::Reader(*this).text(address, buffer).size());
    return buffer;
}

}  // namespace heapsnoop::hotspot
