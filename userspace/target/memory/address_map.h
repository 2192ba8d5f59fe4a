#pragma once

#include "events/events.h"
#include "hotspot/ranges.h"
#include "target/process/mapping.h"

namespace heapsnoop::target {

/// A process's accessible mappings, cut into pieces that each belong to one part of its memory.
class AddressMap {
public:
    using Part = events::Resident::Part;

    struct Piece {
        hotspot::Range range;
        Part part;
        const Mapping* mapping;
    };

    /// Files and mapped buffers are known by their names, and all else begins as kOther. `mappings` must outlive this.
    explicit AddressMap(const std::vector<Mapping>& mappings);

    /// Gives `part` what is still kOther in `ranges`. The heap gets anything, since it can be a file.
    void claim(const hotspot::Ranges& ranges, Part part);

    /// Rising.
    const std::vector<Piece>& pieces() const { return pieces_; }
    /// What is private, anonymous, writable and still kOther.
    hotspot::Ranges unclaimed() const;

private:
    std::vector<Piece> pieces_;
};

}  // namespace heapsnoop::target
