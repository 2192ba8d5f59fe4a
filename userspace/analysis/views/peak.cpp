#include "analysis/views/peak.h"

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
    for (const Birth& birth : births) add_newcomer(birth.life);
}

void Peak::add_newcomer(const TrackedObject& life) {
    if (life.weight_bytes == 0) return;
    const auto bytes = static_cast<double>(life.weight_bytes);
    if (life.born_ns <= young_horizon_ns_) {
        examined_bytes_ += bytes;
    } else if (unexamined_.empty() || (life.born_ns > unexamined_.back().first_born_ns + kGrainNs &&
                                       unexamined_.size() < kMaxUnexaminedEntries)) {
        unexamined_.push_back({life.born_ns, bytes});
    } else {
        unexamined_.back().bytes += bytes;
    }
}

void Peak::add_bytes(const TrackedObject& life, double bytes) {
    if (life.born_ns <= young_horizon_ns_ || unexamined_.empty() || life.born_ns < unexamined_.front().first_born_ns) {
        examined_bytes_ += bytes;
    } else {
        std::prev(std::ranges::upper_bound(unexamined_, life.born_ns, {}, &Newcomers::first_born_ns))->bytes += bytes;
    }
}

void Peak::reweighed(const TrackedObject& life, uint64_t weight_bytes) {
    add_bytes(life, static_cast<double>(weight_bytes) - static_cast<double>(life.weight_bytes));
}

void Peak::bury(const TrackedObject& life) {
    add_bytes(life, -static_cast<double>(life.weight_bytes));
    if (is_survivor(life)) dead_since_.emplace_back(life, hindsight(life));
}

void Peak::collected(const Outcome& outcome) {
    const NumberedCollection& collection = outcome.collection;
    young_horizon_ns_ = std::max(young_horizon_ns_, collection.young_horizon_ns);
    double change_bytes = 0;
    auto examined_end = unexamined_.begin();
    for (; examined_end != unexamined_.end() && examined_end->first_born_ns <= young_horizon_ns_; ++examined_end) {
        change_bytes += examined_end->bytes;
    }
    unexamined_.erase(unexamined_.begin(), examined_end);
    for (const TrackedObject& life : outcome.dead) {
        if (life.born_ns <= young_horizon_ns_ && !is_survivor(life)) [[likely]] {
            change_bytes -= static_cast<double>(life.weight_bytes);
        } else {
            bury(life);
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

Evidence Peak::hindsight(const TrackedObject& life) const {
    const bool was_young = is_young(life.space) || life.old_since_ns > collection_->start_ns;
    return was_young || life.old_since_ns <= old_horizon_ns_ ? Evidence::kConfirmed : Evidence::kUnchecked;
}

void Peak::for_each_survivor(const Profile& profile,
                             const std::function<void(const TrackedObject&, Evidence)>& visit) const {
    for (const auto& [life, evidence] : dead_since_) visit(life, evidence);
    profile.for_each_live([&](const TrackedObject& life, Evidence /*now*/) {
        if (is_survivor(life)) visit(life, hindsight(life));
    });
}

}  // namespace heapsnoop::analysis
