#pragma once

#include <optional>

#include <boost/unordered/unordered_flat_map.hpp>

#include "events/events.h"

namespace heapsnoop::analysis {

/// Keeps what a range of a stream says about the memory outside the heap: the gauges over time, and the samples of
/// either memory that are alive and were taken while a thread or a class loader was made.
class OutsideLog final : public events::Sink {
public:
    static constexpr size_t kMaxReadings = 128;

    /// What a sample is evidence of.
    enum Sign : uint8_t {
        kThreadMade = 1,
        kThreadStarted = 2,
        kLoaderMade = 4,
        kClassDefined = 8,
        kVirtualThread = 16,  // takes back kThreadMade
    };

    struct Witness {
        uint64_t born_ns;
        events::StackId stack;
        uint8_t signs;
        bool is_in_heap;
    };

    OutsideLog(uint64_t from_ns, uint64_t to_ns) : from_ns_(from_ns), to_ns_(to_ns) {}

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override;

    /// Evenly spread, with the first and the last.
    const std::vector<events::Gauges>& readings() const { return readings_; }
    const boost::unordered_flat_map<events::ObjectId, Witness>& witnesses() const { return witnesses_; }
    /// By how much the total that is counted at every call of malloc and mmap grew, if that is known.
    std::optional<uint64_t> counted_growth_bytes() const;
    uint8_t signs_of(events::FrameId frame) const { return frames_[frame]; }

private:
    struct TextSigns {
        uint8_t as_class = 0, as_method = 0, as_type = 0;
    };

    void add(const events::Text& text);
    void add(const events::Frame& frame);
    void add(const events::Stack& stack) { stacks_.push_back(stacks_[stack.caller] | frames_[stack.frame]); }
    void add(const events::Sample& sample) { accept_samples({&sample, 1}); }
    void add(const events::Survivor& survivor) { add(survivor.sample); }
    void add(const events::Free& free) { forget(free.id); }
    void add(const events::OffHeapFree& free);
    void add(const events::OffHeapTotal& total);
    void add(const events::Reweigh& reweigh);
    void add(const events::Gauges& gauges);
    void add(const auto& /*event*/) {}
    void forget(events::ObjectId id);

    uint64_t from_ns_, to_ns_;
    bool is_past_range_ = false;
    std::vector<events::Gauges> readings_;
    uint64_t spacing_ns_ = 0;
    uint64_t first_total_bytes_ = 0, last_total_bytes_ = 0;
    bool has_lost_total_ = false;

    // By id.
    std::vector<TextSigns> texts_{TextSigns{}};
    std::vector<uint8_t> frames_{0}, stacks_{0};
    boost::unordered_flat_map<events::ObjectId, Witness> witnesses_;
};

}  // namespace heapsnoop::analysis
