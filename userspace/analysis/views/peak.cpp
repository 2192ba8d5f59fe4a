#include "analysis/views/peak.h"
#include "analysis/view.h"

namespace heapsnoop::analysis {
namespace {

/// Births this close share an entry, which is well under the shortest pause.
constexpr uint64_t kGrainNs = 100'000;
/// Where nothing collects, later births join the last entry.
constexpr size_t kMaxUnexaminedEntries = 1 << 20;

}  // namespace

void Peak::recalled(const events::Collection& collection) {
    young_horizon_ns_ = std::max(young_horizon_ns_, collection.young_horizon_ns);
    old_horizon_ns_ = std::max(old_horizon_ns_, collection.old_horizon_ns);
}

[[gnu::flatten]] void Peak::born(std::span<const Birth> births) {
    for (const Birth& birth : births) add_object(birth.object);
}

void Peak::add_object(const TrackedObject& object) {
    if (object.weight_bytes == 0) return;
    const auto bytes = static_cast<double>(object.weight_bytes);
    if (object.born_ns <= young_horizon_ns_) {
        examined_bytes_ += bytes;
    } else if (unexamined_.empty() || (object.born_ns > unexamined_.back().first_born_ns + kGrainNs &&
                                       unexamined_.size() < kMaxUnexaminedEntries)) {
        unexamined_.push_back({object.born_ns, bytes});
    } else {
        unexamined_.back().bytes += bytes;
    }
}

void Peak::add_bytes(const TrackedObject& object, double bytes) {
    if (object.born_ns <= young_horizon_ns_ || unexamined_.empty() ||
        object.born_ns < unexamined_.front().first_born_ns) {
        examined_bytes_ += bytes;
    } else {
        std::prev(std::ranges::upper_bound(unexamined_, object.born_ns, {}, &BirthGroup::first_born_ns))->bytes +=
            bytes;
    }
}

void Peak::reweighed(const TrackedObject& object, uint64_t weight_bytes) {
    add_bytes(object, static_cast<double>(weight_bytes) - static_cast<double>(object.weight_bytes));
}

void Peak::count_death(const TrackedObject& object) {
    add_bytes(object, -static_cast<double>(object.weight_bytes));
    if (is_survivor(object)) dead_since_.emplace_back(object, evidence_at_peak(object));
}

void Peak::collected(const CollectionOutcome& outcome) {
    const NumberedCollection& collection = outcome.collection;
    young_horizon_ns_ = std::max(young_horizon_ns_, collection.young_horizon_ns);
    double change_bytes = 0;
    auto examined_end = unexamined_.begin();
    for (; examined_end != unexamined_.end() && examined_end->first_born_ns <= young_horizon_ns_; ++examined_end) {
        change_bytes += examined_end->bytes;
    }
    unexamined_.erase(unexamined_.begin(), examined_end);
    for (const TrackedObject& object : outcome.dead) {
        if (object.born_ns <= young_horizon_ns_ && !is_survivor(object)) [[likely]] {
            change_bytes -= static_cast<double>(object.weight_bytes);
        } else {
            count_death(object);
        }
    }
    examined_bytes_ += change_bytes;
    old_horizon_ns_ = std::max(old_horizon_ns_, collection.old_horizon_ns);

    if (collection.start_ns < from_ns_ || collection.young_horizon_ns == 0) return;
    if (collection_ && examined_bytes_ <= peak_bytes_) return;
    collection_ = collection;
    peak_bytes_ = examined_bytes_;
    dead_since_.clear();
}

Evidence Peak::evidence_at_peak(const TrackedObject& object) const {
    const bool was_young = is_young(object.space) || object.old_since_ns > collection_->start_ns;
    return was_young || object.old_since_ns <= old_horizon_ns_ ? Evidence::kConfirmed : Evidence::kUnchecked;
}

void Peak::for_each_survivor(const Profile& profile, const ObjectVisitor& visit) const {
    for (const auto& [object, evidence] : dead_since_) visit(object, evidence);
    profile.for_each_live([&](const TrackedObject& object, Evidence /*now*/) {
        if (is_survivor(object)) visit(object, evidence_at_peak(object));
    });
}

constinit const View View::kPeak{
    .word = "peak",
    .detail = kKeep<Peak>,
    .for_each_survivor =
        [](const Profile& profile, const ObjectVisitor& visit) {
            profile.kept<Peak>().for_each_survivor(profile, [&](const TrackedObject& object, Evidence evidence) {
                if (object.row != TrackedObject::kNoRow) visit(object, evidence);
            });
        },
    .rows = surviving_rows,
};

}  // namespace heapsnoop::analysis
