#pragma once

#include <bit>

#include "retention/graph/object_graph.h"

namespace heapsnoop::retention {

/// Which objects of a copy are nodes: a bit for each word, and the node's id in place of the object's mark word.
class Marks {
public:
    explicit Marks(const MemoryCopy& heap)
        : heap_(heap), bits_(large_vector<uint64_t>(heap.bytes() / kWordBytes / 64 + 1)) {}

    void set(std::byte* object, NodeId node) {
        const uint64_t word = word_of(object);
        bits_[word / 64] |= uint64_t{1} << word % 64;
        std::memcpy(object, &node, sizeof node);
    }
    /// ObjectGraph::kTop for an object that is not marked.
    NodeId node_at(const std::byte* object) const {
        const uint64_t word = word_of(object);
        return (bits_[word / 64] >> word % 64 & 1) != 0 ? load<NodeId>(object) : ObjectGraph::kTop;
    }
    void prefetch(const std::byte* object) const {
        __builtin_prefetch(object);
        __builtin_prefetch(&bits_[word_of(object) / 64]);
    }

    /// How far the first mark lies from `start`, or `bytes` if none is nearer.
    uint64_t distance_to_next(const std::byte* start, uint64_t bytes) const {
        const uint64_t first = word_of(start);
        for (uint64_t word = first; word < first + bytes / kWordBytes; word = (word / 64 + 1) * 64) {
            if (const uint64_t rest = bits_[word / 64] >> word % 64; rest != 0) {
                return std::min(bytes, (word + std::countr_zero(rest) - first) * kWordBytes);
            }
        }
        return bytes;
    }

    /// The last marked object before `place`, if that is within about `reach_bytes`.
    const std::byte* previous(const std::byte* place, uint64_t reach_bytes) const {
        const uint64_t first = word_of(place);
        uint64_t earlier = bits_[first / 64] & ((uint64_t{1} << first % 64) - 1);
        for (uint64_t index = first / 64;; earlier = bits_[--index]) {
            if (earlier != 0) return place - (first - (index * 64 + std::bit_width(earlier) - 1)) * kWordBytes;
            if (index == 0 || (first - index * 64) * kWordBytes > reach_bytes) return nullptr;
        }
    }

private:
    static constexpr uint64_t kWordBytes = sizeof(Address);

    uint64_t word_of(const std::byte* place) const { return heap_.offset_of(place) / kWordBytes; }

    const MemoryCopy& heap_;
    std::vector<uint64_t> bits_;
};

}  // namespace heapsnoop::retention
