#pragma once

#include <utility>

#include "jvmti-map/hotspot/safe_memory.h"
#include "vmstructs/z_walker.h"

namespace helper {

/// Objects whose marks the helper's thread reads with one system call.
class ZMarkBatch {
public:
    static constexpr uint32_t kCapacity = 256;

    struct Item {
        vmstructs::AtomicZFollowed* word;
        vmstructs::ZFollowed object;
        vmstructs::ZMark mark;
    };

    void add(const Item& item) {
        items_[count_++] = item;
        if (item.mark.kind != vmstructs::ZMark::kInBitmap) return;
        pieces_[piece_count_++] = {reinterpret_cast<void*>(item.mark.byte), 1};
        __builtin_prefetch(reinterpret_cast<const void*>(item.mark.byte));
    }

    bool read(const hotspot::SafeMemory& pipe) {
        return pipe.gather({pieces_, piece_count_}, std::as_writable_bytes(std::span(bytes_, piece_count_)));
    }

    /// Visits the dead, and empties the batch.
    void take_dead(auto visit) {
        uint32_t piece = 0;
        for (const Item& item : std::span(items_, std::exchange(count_, 0))) {
            if (item.mark.given(item.mark.kind == vmstructs::ZMark::kInBitmap ? bytes_[piece++] : 0) ==
                vmstructs::ZMark::kDead)
                visit(item);
        }
        piece_count_ = 0;
    }

private:
    // With room for a witness.
    Item items_[kCapacity + 1]{};
    iovec pieces_[kCapacity + 1]{};
    uint8_t bytes_[kCapacity + 1]{};
    uint32_t count_ = 0, piece_count_ = 0;
};

}  // namespace helper
