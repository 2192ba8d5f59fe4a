// A profile is of the Java heap or of the memory off it. These pass a stream on with only the one or the other.
#pragma once

#include <deque>
#include <memory>

#include "events/events.h"

namespace heapsnoop::analysis {

/// Throws UsageError if the stream has none.
void require_off_heap_samples(const events::Start& start);

class HeapFilter : public events::Sink {
public:
    explicit HeapFilter(std::shared_ptr<Sink> sink) : sink_(std::move(sink)) {}

    void accept(const events::Event& event) override;
    void accept_samples(std::span<const events::Sample> samples) override;
    void accept_frees(std::span<const events::Free> frees) override { sink_->accept_frees(frees); }

private:
    std::shared_ptr<Sink> sink_;
    bool is_mixed_ = false;
};

/// Presents the blocks as old objects and each OffHeapTotal as a collection, so that all views count them with the same
/// code. A total examines the blocks. But a Java object may own a block, as a direct buffer does, so only a real
/// collection of old objects confirms it, once cleaners and finalizers have had their time.
class OffHeapFilter : public events::Sink {
public:
    explicit OffHeapFilter(std::shared_ptr<Sink> sink) : sink_(std::move(sink)) {}

    void accept(const events::Event& event) override;
    void accept_frees(std::span<const events::Free> /*frees*/) override {}

private:
    void pass(events::Start start);
    void pass(const events::AnyOf<events::Sample, events::Survivor, events::Departed> auto& block);
    void pass(const events::OffHeapFree& free) { sink_->accept(events::Free{free.id}); }
    void pass(const events::OffHeapTotal& total);
    void pass(const events::Collection& collection);
    void pass(const events::PastCollection& past) { pass(past.collection); }
    void pass(events::Gauges gauges);
    void pass(const events::AnyOf<events::Free, events::Move, events::Retention> auto& /*of_the_heap*/) {}
    void pass(const auto& event) { sink_->accept(event); }

    std::shared_ptr<Sink> sink_;
    std::deque<events::Collection> unsettled_;  // of old objects, whose cleaners may still be running
    uint64_t settled_horizon_ns_ = 0;
    uint64_t forced_until_ns_ = 0;
    uint64_t counts_from_ns_ = 0;
};

}  // namespace heapsnoop::analysis
