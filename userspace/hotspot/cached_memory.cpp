#include "hotspot/cached_memory.h"

#include <algorithm>

namespace heapsnoop::hotspot {

std::span<const std::byte> CachedMemory::rest_of_page(Address address) const {
    const Address start = address - address % kPageBytes;
    const auto [page, is_new] = pages_.try_emplace(start);
    if (is_new && (pages_.size() > kMaxPages || !source_.read(start, page->second))) {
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

std::optional<std::string> CachedMemory::text(Address address, size_t max_bytes) const {
    std::string result;
    while (result.size() < max_bytes) {
        const auto bytes = rest_of_page(address + result.size());
        if (bytes.empty()) return std::nullopt;
        const std::string_view chunk(reinterpret_cast<const char*>(bytes.data()),
                                     std::min(bytes.size(), max_bytes - result.size()));
        const size_t end = chunk.find('\0');
        result += chunk.substr(0, end);
        if (end != std::string_view::npos) break;
    }
    return result;
}

std::optional<std::string> CachedMemory::text_behind(Address pointer, size_t max_bytes) const {
    const Address address = get<Address>(pointer).value_or(0);
    return address ? text(address, max_bytes) : std::nullopt;
}

}  // namespace heapsnoop::hotspot
