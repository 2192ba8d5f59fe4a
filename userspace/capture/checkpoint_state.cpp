#include "capture/checkpoint_state.h"

#include <algorithm>
#include <span>

namespace heapsnoop::capture {
namespace {

using events::Departed;
using events::PastCollection;

/// It takes a helper that reports no collections to get here.
constexpr size_t kMaxPromoted = 1 << 20;

events::Sample sample_of(events::ObjectId id, const CheckpointState::Entry& life) {
    return {.id = id,
            .time_ns = life.born_ns,
            .size_bytes = life.size_bytes,
            .weight_bytes = life.weight_bytes,
            .live_weight_bytes = life.weight_bytes,
            .type = life.type,
            .stack = life.stack,
            .thread = life.thread,
            .space = life.birth_space,
            .bias_percent = life.bias_percent};
}

void rename(auto& object, IdRemapper& renamer) {
    object.type = renamer.text(object.type);
    object.stack = renamer.stack(object.stack);
    object.thread = renamer.thread(object.thread);
}

std::pair<events::StackId, events::TextId> origin(const Departed& object) {
    return {object.sample.stack, object.sample.type};
}

}  // namespace

void CheckpointState::add(const events::Sample& sample) {
    now_ns_ = std::max(now_ns_, sample.time_ns);
    if (sample.live_weight_bytes == 0) return;
    lives_[sample.id] =
        Entry{sample.time_ns, sample.time_ns, sample.size_bytes, sample.live_weight_bytes, sample.type, sample.stack,
              sample.thread,  sample.space,   sample.space,      sample.bias_percent,      false,       false};
}

void CheckpointState::add(const events::Survivor& survivor) {
    add(survivor.sample);
    const auto found = lives_.find(survivor.sample.id);
    if (found == lives_.end()) return;
    found->second.space = survivor.space;
    found->second.old_since_ns = survivor.old_since_ns;
    found->second.is_promoted = survivor.is_promoted;
    if (survivor.old_since_ns == events::kNotYetKnown) promoted_.push_back(found->first);
}

void CheckpointState::add(const events::Free& free) {
    const auto found = lives_.find(free.id);
    if (found == lives_.end()) return;
    const uint64_t lifetime_ns = now_ns_ - found->second.born_ns;
    if (lifetime_ns >= now_ns_ / events::kLongLifeDivisor)
        add(Departed{sample_of(free.id, found->second), lifetime_ns});
    lives_.erase(found);
}

void CheckpointState::add(const events::Move& move) {
    const auto found = lives_.find(move.id);
    if (found == lives_.end()) return;
    Entry& life = found->second;
    if (is_young(life.space) && !is_young(move.to) && life.old_since_ns != events::kNotYetKnown) {
        life.old_since_ns = events::kNotYetKnown;
        if (promoted_.size() < kMaxPromoted) promoted_.push_back(move.id);
    }
    life.space = move.to;
}

void CheckpointState::add(const events::Reweigh& reweigh) {
    const auto found = lives_.find(reweigh.id);
    if (found == lives_.end()) return;
    found->second.weight_bytes = reweigh.live_weight_bytes;
    if (reweigh.live_weight_bytes == 0) lives_.erase(found);
}

void CheckpointState::add(const events::Collection& collection) {
    for (const events::ObjectId id : std::exchange(promoted_, {})) {
        const auto found = lives_.find(id);
        if (found == lives_.end()) continue;
        found->second.old_since_ns = collection.start_ns;
        found->second.is_promoted = !collection.forced && found->second.space == events::Space::kOld;
    }
    const uint64_t earlier = collections_.empty() ? 0 : collections_.back().number;
    add(PastCollection{collection, earlier + (ages_objects(collection) ? 1 : 0)});
}

void CheckpointState::add(const PastCollection& past) {
    now_ns_ = std::max(now_ns_, past.collection.start_ns);
    collections_.push_back(past);
    if (collections_.size() < kMaxAge + kMaxAge / 2) return;

    const auto basis = [this](uint64_t events::Collection::*horizon) {
        return &*std::ranges::max_element(collections_, {}, [=](const auto& one) { return one.collection.*horizon; });
    };
    const PastCollection* young = basis(&events::Collection::young_horizon_ns);
    const PastCollection* old = basis(&events::Collection::old_horizon_ns);
    std::deque<PastCollection> kept;
    for (size_t index = collections_.size(); index-- > 0;) {
        const PastCollection* one = &collections_[index];
        const bool tells_ages = ages_objects(one->collection) && past.number - one->number < kMaxAge;
        if (kept.empty() || (tells_ages && kept.size() <= kMaxAge + 2) || one == young || one == old)
            kept.push_front(*one);
    }
    collections_ = std::move(kept);
}

void CheckpointState::add(const Departed& departed) {
    departed_.push_back(departed);
    if (departed_.size() == kMaxDeparted) thin_departed();
}

/// Of two neighbours, one is drawn by weight and stands for both, so sums by stack and by time stay unbiased.
void CheckpointState::merge_departed(const auto& is_crowded) {
    auto kept = departed_.begin();
    for (auto next = departed_.begin(); next != departed_.end();) {
        const auto end = is_crowded(next);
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
    departed_.erase(kept, departed_.end());
}

/// The stacks with the most dead give way first, so that a small cache keeps the proof of its turnover.
void CheckpointState::thin_departed() {
    constexpr size_t kWanted = kMaxDeparted / 4 * 3;
    std::erase_if(departed_,
                  [this](const Departed& object) { return object.lifetime_ns < now_ns_ / events::kLongLifeDivisor; });
    if (departed_.size() <= kWanted) return;
    std::ranges::sort(departed_, {}, [](const Departed& one) { return std::pair(origin(one), one.sample.time_ns); });
    for (ptrdiff_t crowd = kMaxDeparted / 8; crowd > 1 && departed_.size() > kWanted; crowd /= 2) {
        merge_departed([&](auto first) {
            const auto end = std::ranges::upper_bound(first, departed_.end(), origin(*first), {}, origin);
            return end - first >= crowd ? end : first;
        });
    }
    if (departed_.size() > kWanted) merge_departed([this](auto /*first*/) { return departed_.end(); });
}

void CheckpointState::carry_over(IdRemapper& renamer, events::Sink& sink) {
    for (PastCollection& past : collections_) {
        past.collection.cause = renamer.text(past.collection.cause);
        sink.accept(past);
    }
    std::erase_if(departed_,
                  [this](const Departed& object) { return object.lifetime_ns < now_ns_ / events::kLongLifeDivisor; });
    for (Departed& object : departed_) {
        rename(object.sample, renamer);
        sink.accept(object);
    }
    std::vector<std::pair<events::ObjectId, Entry*>> in_order;
    in_order.reserve(lives_.size());
    for (auto& [id, life] : lives_) in_order.emplace_back(id, &life);
    std::ranges::sort(in_order);
    for (const auto& [id, life] : in_order) {
        rename(*life, renamer);
        sink.accept(events::Survivor{sample_of(id, *life), life->space, life->old_since_ns, life->is_promoted});
    }
    lives_.rehash(0);
}

}  // namespace heapsnoop::capture
