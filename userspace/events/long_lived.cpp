#include "events/long_lived.h"

#include <algorithm>

namespace heapsnoop::events {
namespace {

std::pair<StackId, TextId> origin(const Departed& object) { return {object.sample.stack, object.sample.type}; }

}  // namespace

void LongLivedDead::add(const Departed& object, uint64_t now_ns) {
    if (object.lifetime_ns < long_lifetime_ns(now_ns)) return;
    objects_.push_back(object);
    if (objects_.size() == max_objects_ && prune(now_ns).size() > after_thinning()) thin();
}

void LongLivedDead::limit(size_t count) {
    max_objects_ = std::min(count, kMaxObjects);
    while (objects_.size() >= max_objects_) thin();
}

std::span<Departed> LongLivedDead::prune(uint64_t now_ns) {
    std::erase_if(objects_, [=](const Departed& object) { return object.lifetime_ns < long_lifetime_ns(now_ns); });
    return objects_;
}

/// Halves the runs that `end_of_run(first)` picks; an empty run leaves `first` alone. Of two neighbours, one is drawn
/// by weight and stands for both.
void LongLivedDead::merge_pairs(const auto& end_of_run) {
    auto kept = objects_.begin();
    for (auto next = objects_.begin(); next != objects_.end();) {
        const auto end = end_of_run(next);
        if (end == next) *kept++ = *next++;
        for (; next < end; next += std::min<ptrdiff_t>(2, end - next)) {
            const uint64_t first_bytes = next->sample.live_weight_bytes;
            const uint64_t bytes = first_bytes + (end - next > 1 ? next[1].sample.live_weight_bytes : 0);
            const bool takes_second =
                bytes > first_bytes && std::uniform_int_distribution<uint64_t>(1, bytes)(random_) > first_bytes;
            *kept = next[takes_second ? 1 : 0];
            kept->sample.weight_bytes = kept->sample.live_weight_bytes = bytes;
            ++kept;
        }
    }
    objects_.erase(kept, objects_.end());
}

/// The stacks with the most dead are thinned first, so that a small cache keeps the proof of its turnover.
void LongLivedDead::thin() {
    std::ranges::sort(objects_, {}, [](const Departed& one) { return std::pair(origin(one), one.sample.time_ns); });
    for (ptrdiff_t least_run = kMaxObjects / 8; least_run > 1 && objects_.size() > after_thinning(); least_run /= 2) {
        merge_pairs([&](auto first) {
            const auto end = std::ranges::upper_bound(first, objects_.end(), origin(*first), {}, origin);
            return end - first >= least_run ? end : first;
        });
    }
    if (objects_.size() > after_thinning()) merge_pairs([this](auto /*first*/) { return objects_.end(); });
}

}  // namespace heapsnoop::events
