#include "analysis/profile.h"

#include "analysis/fold.h"
#include "analysis/rows/cutoff.h"

namespace heapsnoop::analysis {
namespace {

UnsampledBound blindness(uint64_t interval_bytes, uint64_t lost_bytes, const Profile& profile) {
    const Tally& allocated = profile.history().allocated;
    return {interval_bytes, allocated.samples() == 0 ? 0 : static_cast<double>(lost_bytes) / allocated.bytes(),
            profile.history().unseen_bytes(profile.begin_ns()), profile.history().hidden_bytes(profile.begin_ns())};
}

}  // namespace

Profile::Profile(Grouping grouping, Selection selection, Details details)
    : fold_(std::make_shared<Fold>(std::move(grouping), std::move(selection), details)), level_(fold_->main) {
    const uint64_t to_ns = fold_->selection.to_ns;
    entrance_ = fold_;
    if (to_ns != kForever) entrance_ = std::make_shared<Cutoff>(to_ns, *fold_);
}

Profile::Profile(Profile& stacks, Details details)
    : fold_(stacks.fold_), level_(fold_->add_sites(details)), entrance_(stacks.entrance_) {}

Profile::~Profile() = default;

const Names& Profile::names() const { return fold_->names; }

const History& Profile::history() const { return fold_->history; }

const Grouper& Profile::grouper() const { return level_.table.grouper; }

const std::vector<Profile::Row>& Profile::rows() const { return fold_->rows_of(level_); }

void Profile::for_each_live(const std::function<void(const TrackedObject&, Evidence)>& visit) const {
    for (const TrackedObject* life : fold_->live_objects())
        visit(fold_->on_level(level_, *life), life->evidence(history()));
}

const Selection& Profile::selection() const { return fold_->selection; }

uint64_t Profile::begin_ns() const { return std::max(selection().from_ns, history().start.segment_ns); }

uint64_t Profile::end_ns() const { return std::min(selection().to_ns, history().duration_ns); }

UnsampledBound Profile::allocation_blindness() const {
    const History& past = history();
    return blindness(past.coarseness.interval_bytes(), past.quality.lost_bytes, *this);
}

UnsampledBound Profile::live_blindness() const {
    const History& past = history();
    return blindness(std::max(past.coarseness.interval_bytes(), past.live_coarseness.interval_bytes()),
                     past.quality.lost_bytes + past.quality.lost_live_bytes, *this);
}

const Lifetimes& Profile::lifetimes() const { return level_.lifetimes.value(); }

const CollectionLog& Profile::collections() const { return level_.collections.value(); }

const Peak& Profile::peak() const { return level_.peak.value(); }

const Leaks& Profile::leaks() const { return level_.leaks.value(); }

const Timeline& Profile::timeline() const { return level_.timeline.value(); }

}  // namespace heapsnoop::analysis
