#include "analysis/profile.h"

#include "analysis/fold.h"
#include "analysis/outside/outside_log.h"
#include "analysis/rows/cutoff.h"
#include "analysis/rows/memory_filter.h"

namespace heapsnoop::analysis {
namespace {

UnsampledBound unsampled_bound(uint64_t interval_bytes, uint64_t lost_bytes, const Profile& profile) {
    const Tally& allocated = profile.history().allocated;
    return {interval_bytes, allocated.samples() == 0 ? 0 : static_cast<double>(lost_bytes) / allocated.bytes(),
            profile.history().unseen_bytes(profile.begin_ns()), profile.history().hidden_bytes(profile.begin_ns())};
}

class Tee : public events::Sink {
public:
    Tee(std::shared_ptr<Sink> first, std::shared_ptr<Sink> second) : sinks_{std::move(first), std::move(second)} {}

    void accept(const events::Event& event) override {
        for (const auto& sink : sinks_) sink->accept(event);
    }
    void accept_samples(std::span<const events::Sample> samples) override {
        for (const auto& sink : sinks_) sink->accept_samples(samples);
    }
    void accept_frees(std::span<const events::Free> frees) override {
        for (const auto& sink : sinks_) sink->accept_frees(frees);
    }

private:
    std::array<std::shared_ptr<Sink>, 2> sinks_;
};

}  // namespace

Profile::Profile(Grouping grouping, Selection selection, const Details& details, std::shared_ptr<Sink> observer)
    : fold_(std::make_shared<Fold>(std::move(grouping), std::move(selection), details)), state_(fold_->main) {
    const uint64_t to_ns = fold_->selection.to_ns;
    narrowed_ = fold_;
    if (observer) narrowed_ = std::make_shared<Tee>(fold_, std::move(observer));
    input_ = narrowed_;
    if (to_ns != kForever) input_ = std::make_shared<Cutoff>(to_ns, *narrowed_);
    if (fold_->selection.off_heap) {
        input_ = std::make_shared<OffHeapFilter>(input_);
    } else {
        input_ = std::make_shared<HeapFilter>(input_);
    }
    outside_ = std::make_shared<OutsideLog>(fold_->selection.from_ns, to_ns);
    input_ = std::make_shared<Tee>(input_, outside_);

    Details of_whole;
    std::ranges::copy_if(details, std::back_inserter(of_whole), &Detail::needs_whole_stream);
    if (of_whole.empty() || !fold_->selection.has_range()) return;
    Selection unbounded = fold_->selection;
    unbounded.from_ns = 0;
    unbounded.to_ns = kForever;
    whole_stream_ = std::make_shared<Profile>(grouper().grouping(), std::move(unbounded), of_whole);
    input_ = std::make_shared<Tee>(input_, whole_stream_);
}

Profile::Profile(Profile& stacks, const Details& details)
    : fold_(stacks.fold_),
      state_(fold_->add_sites(details)),
      outside_(stacks.outside_),
      whole_stream_(stacks.whole_stream_),
      narrowed_(stacks.narrowed_),
      input_(stacks.input_) {}

Profile::~Profile() = default;

void Profile::use_second_thread() { fold_->use_second_thread(); }

const Names& Profile::names() const { return fold_->names; }

const History& Profile::history() const { return fold_->history; }

const Grouper& Profile::grouper() const { return state_.table.grouper; }

const std::vector<Profile::Row>& Profile::rows() const { return fold_->rows_of(state_); }

const std::vector<std::string>& Profile::pools() const { return state_.table.pools.labels(); }

std::span<const uint32_t> Profile::rows_by_stack() const {
    fold_->settle();
    return fold_->site_rows();
}

void Profile::for_each_live(const ObjectVisitor& visit) const {
    for (const TrackedObject* object : fold_->live_objects())
        visit(fold_->with_row_in(state_, *object), object->evidence(history()));
}

const Selection& Profile::selection() const { return fold_->selection; }

uint64_t Profile::begin_ns() const { return std::max(selection().from_ns, history().start.segment_ns); }

uint64_t Profile::end_ns() const { return std::min(selection().to_ns, history().duration_ns); }

UnsampledBound Profile::unsampled_allocation() const {
    const History& past = history();
    return unsampled_bound(past.coarseness.interval_bytes(), past.quality.lost_bytes, *this);
}

UnsampledBound Profile::unsampled_live() const {
    const History& past = history();
    return unsampled_bound(std::max(past.coarseness.interval_bytes(), past.live_coarseness.interval_bytes()),
                           past.quality.lost_bytes + past.quality.lost_live_bytes, *this);
}

const ViewAccumulator& Profile::accumulator(const std::type_info& type) const {
    fold_->settle();
    return *state_.accumulators.at(state_.index_of(type));
}

}  // namespace heapsnoop::analysis
