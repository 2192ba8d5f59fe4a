#include "target/memory/address_map.h"

namespace heapsnoop::target {
namespace {

using enum events::Resident::Part;

AddressMap::Part part_by_name(const Mapping& mapping) {
    const std::string_view path = mapping.path;
    if (mapping.is_anonymous() || !mapping.has_file()) return kOther;
    // No disk is behind these, so the kernel cannot take them back as it can page cache.
    for (const std::string_view start : {"/dev/", "/memfd:", "/SYSV", "/anon_hugepage"}) {
        if (path.starts_with(start)) return kOther;
    }
    const bool is_runtimes = path.ends_with("/lib/modules") || path.ends_with("/gconv-modules.cache") ||
                             path.find("/hsperfdata_") != std::string_view::npos;
    return mapping.is_shared && !is_runtimes ? kMappedBuffers : kFiles;
}

}  // namespace

AddressMap::AddressMap(const std::vector<Mapping>& mappings) {
    for (const Mapping& mapping : mappings) {
        // The kernel's own page at the top has no entry in the page map.
        if (mapping.is_accessible && mapping.path != "[vsyscall]")
            pieces_.push_back({mapping.range, part_by_name(mapping), &mapping});
    }
}

void AddressMap::claim(const hotspot::Ranges& ranges, Part part) {
    std::vector<Piece> cut;
    cut.reserve(pieces_.size());
    for (Piece rest : pieces_) {
        if (rest.part == kOther || part == kHeap) {
            for (const hotspot::Range& range : ranges.touching(rest.range)) {
                if (range.start > rest.range.start)
                    cut.push_back({{rest.range.start, range.start}, rest.part, rest.mapping});
                cut.push_back({{std::max(range.start, rest.range.start), std::min(range.end, rest.range.end)},
                               part,
                               rest.mapping});
                rest.range.start = cut.back().range.end;
            }
        }
        if (rest.range.bytes() != 0) cut.push_back(rest);
    }
    pieces_ = std::move(cut);
}

hotspot::Ranges AddressMap::unclaimed() const {
    hotspot::Ranges ranges;
    for (const Piece& piece : pieces_) {
        if (piece.part == kOther && piece.mapping->is_anonymous() && piece.mapping->is_writable)
            ranges.append(piece.range);
    }
    return ranges;
}

}  // namespace heapsnoop::target
