#pragma once

#include <array>
#include <functional>

#include "analysis/rows/by_row.h"
#include "analysis/tracked_object.h"

namespace heapsnoop::analysis {

/// The selection over time, for charts, in a fixed number of equal slots. When the stream outgrows them they double in
/// length, so in the end over half are in use. Amounts are estimated bytes.
class Timeline : public ViewAccumulator {
public:
    static constexpr size_t kSlots = 128;
    static constexpr uint64_t kShortestSlotNs = 1'000'000;

    /// A series for each row takes most of the time and memory.
    enum class Depth : uint8_t { kTotals, kRows };

    struct Amounts {
        double allocated_bytes = 0;
        double freed_bytes = 0;
        /// The change in the weight of the watched objects. Once those are thinned, the difference of the other two is
        /// that and all the noise of both, which a running sum would pile up.
        double net_bytes = 0;

        Amounts& operator+=(const Amounts& other) {
            allocated_bytes += other.allocated_bytes;
            freed_bytes += other.freed_bytes;
            net_bytes += other.net_bytes;
            return *this;
        }
    };

    struct Slot : Amounts {
        double promoted_bytes = 0;
        uint64_t pause_ns = 0;
        // The highest readings, for the whole JVM; 0 if there was none.
        uint64_t heap_used_bytes = 0;
        uint64_t heap_committed_bytes = 0;
        uint64_t reading_ns = 0;  // when `heap_used_bytes` was read

        void add_reading(uint64_t time_ns, uint64_t used_bytes, uint64_t committed_bytes);
    };

    /// One row's amounts in each slot. What it has in the heap is its carried bytes and the running sum of `net_bytes`.
    using Series = std::span<const Amounts>;

    explicit Timeline(uint64_t from_ns, Depth depth = Depth::kRows)
        : depth_(depth), born_from_ns_(from_ns), from_ns_(from_ns) {}

    void started(const events::Start& start) override;
    void carried(const TrackedObject& object) override;
    void born(std::span<const Birth> births) override;
    void reweighed(const TrackedObject& object, uint64_t weight_bytes) override;
    void collected(const CollectionOutcome& outcome) override;
    void freed_late(const TrackedObject& object) override;
    void measured(const events::Gauges& gauges) override;

    /// Slot 0 begins at the profile's `begin_ns`.
    uint64_t slot_ns() const { return slot_ns_; }
    std::span<const Slot> slots() const { return std::span(slots_).first((latest_ns_ - from_ns_) / slot_ns_ + 1); }
    /// By a checkpoint.
    double carried_bytes() const { return carried_bytes_; }
    double carried_bytes(size_t row) const { return carried_.get(row); }
    /// In the order of `rows`, which must be distinct. Needs Depth::kRows.
    void for_each_series(std::span<const uint32_t> rows, const std::function<void(uint32_t, Series)>& visit) const;

private:
    /// What one row did in a slot. A slot has none for a row that did nothing, and may have several.
    struct Entry {
        uint32_t row;
        float allocated_bytes;
        float freed_bytes;
        float net_bytes;

        Amounts amounts() const { return {allocated_bytes, freed_bytes, net_bytes}; }
    };

    struct OpenRow : Amounts {
        bool is_listed = false;
    };

    size_t slot_at(uint64_t time_ns);
    void open_slot_at(uint64_t time_ns);
    void close_slot();
    void add_to_open_row(uint32_t row, const Amounts& amounts);
    void add(const TrackedObject& object, const Amounts& amounts);
    void count_death(const TrackedObject& object);
    void double_slots();

    Depth depth_;
    uint64_t born_from_ns_;
    uint64_t from_ns_;
    double carried_bytes_ = 0;
    ByRow<double> carried_;
    uint64_t latest_ns_ = from_ns_;
    uint64_t slot_ns_ = kShortestSlotNs;
    std::array<Slot, kSlots> slots_{};
    std::array<std::vector<Entry>, kSlots> entries_;

    // The slot that was last added to has its rows' sums here, until another is.
    size_t open_slot_ = 0;
    ByRow<OpenRow> open_rows_;
    ByRow<uint32_t> listed_rows_;
    uint32_t listed_count_ = 0;
};

}  // namespace heapsnoop::analysis
