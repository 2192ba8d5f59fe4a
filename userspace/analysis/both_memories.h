#pragma once

#include <functional>
#include <memory>

#include "events/events.h"

namespace heapsnoop::analysis {

/// One stream folded for the Java heap and, if it has sampled that, for the memory off it.
template <typename Profiles>
class BothMemories : public events::Sink {
public:
    /// Gets Selection::off_heap.
    using Make = std::function<std::unique_ptr<Profiles>(bool off_heap)>;

    explicit BothMemories(Make make) : make_(std::move(make)), heap_(make_(false)) {}

    void accept(const events::Event& event) override {
        const auto* start = std::get_if<events::Start>(&event);
        if (start != nullptr && start->off_heap_interval_bytes != 0) off_heap_ = make_(true);
        heap_->accept(event);
        if (off_heap_) off_heap_->accept(event);
    }
    void accept_samples(std::span<const events::Sample> samples) override {
        heap_->accept_samples(samples);
        if (off_heap_) off_heap_->accept_samples(samples);
    }
    void accept_frees(std::span<const events::Free> frees) override { heap_->accept_frees(frees); }

    const Profiles& heap() const { return *heap_; }
    /// May be null.
    const Profiles* off_heap() const { return off_heap_.get(); }

private:
    Make make_;
    std::unique_ptr<Profiles> heap_, off_heap_;
};

}  // namespace heapsnoop::analysis
