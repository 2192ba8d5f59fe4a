#pragma once

#include <array>
#include <deque>

#include "analysis/life.h"

namespace heapsnoop::analysis {

/// The selection over time, for charts, in a fixed number of equal slots. When the stream outgrows them they double in
/// length, so in the end over half are in use. Amounts are estimated bytes.
class Timeline : public Follower {
public:
    static constexpr size_t kSlots = 128;

    struct Slot {
        double allocated_bytes = 0;
        // By this slot's collections.
        double freed_bytes = 0;
        double promoted_bytes = 0;
        uint64_t pause_ns = 0;
        // The highest readings, for the whole JVM; 0 if there was none.
        uint64_t heap_used_bytes = 0;
        uint64_t heap_committed_bytes = 0;
    };

    /// One row's bytes in each slot. The running sum of `allocated` less `freed` is what it has in the heap,
    /// beyond `carried`.
    struct Series {
        double carried = 0;  // by a checkpoint
        std::array<float, kSlots> allocated{};
        std::array<float, kSlots> freed{};
    };

    explicit Timeline(uint64_t from_ns) : born_from_ns_(from_ns), from_ns_(from_ns) {}

    void started(const events::Start& start) override;
    void carried(const Life& life) override;
    void born(const Life& life, const Weighted& sample, bool in_tlab) override;
    void collected(const Outcome& outcome) override;
    void freed_late(const Life& life) override { count_death(life, latest_ns_); }
    void measured(const events::Gauges& gauges) override;

    /// Slot 0 begins at the profile's `begin_ns`.
    uint64_t slot_ns() const { return slot_ns_; }
    std::span<const Slot> slots() const { return std::span(slots_).first((latest_ns_ - from_ns_) / slot_ns_ + 1); }
    double carried_bytes() const { return carried_bytes_; }
    const Series& series(size_t row) const;

private:
    Series& series_of(const Life& life);
    size_t slot_at(uint64_t time_ns);
    void count_death(const Life& life, uint64_t time_ns);
    void double_slots();

    uint64_t born_from_ns_;
    uint64_t from_ns_;
    double carried_bytes_ = 0;
    uint64_t latest_ns_ = from_ns_;
    uint64_t slot_ns_ = 1'000'000;
    std::array<Slot, kSlots> slots_{};
    std::deque<Series> series_;
};

}  // namespace heapsnoop::analysis
