#include "capture/checkpoint_state.h"

#include <algorithm>

namespace heapsnoop::capture {

events::Survivor CheckpointState::Object::as_survivor(events::ObjectId id) const {
    const events::Sample sample{.id = id,
                                .time_ns = born_ns,
                                .size_bytes = size_bytes,
                                .weight_bytes = stream_weight_bytes(),
                                .live_weight_bytes = stream_weight_bytes(),
                                .type = type,
                                .stack = stack,
                                .thread = thread,
                                .space = birth_space,
                                .bias_percent = bias_percent,
                                .memory = memory};
    return {sample, space, old_since_ns, is_promoted};
}

/// `event` is the sample, or the Survivor that holds it.
void CheckpointState::watch(const events::Sample& sample, const auto& event) {
    now_ns_ = std::max(now_ns_, sample.time_ns);
    Object object{{}, sample.type, sample.stack, sample.thread};
    object.set_from(event);
    objects_.watch(sample.id, object);
}

void CheckpointState::add(const events::Sample& sample) { watch(sample, sample); }

void CheckpointState::add(const events::Survivor& survivor) { watch(survivor.sample, survivor); }

void CheckpointState::record_death(const auto& free) {
    objects_.add(free, [&](const Object& object) {
        if (!object.is_held_back) add(events::Departed{object.as_survivor(free.id).sample, now_ns_ - object.born_ns});
    });
}

void CheckpointState::add(const events::Free& free) { record_death(free); }

void CheckpointState::add(const events::OffHeapFree& free) {
    now_ns_ = std::max(now_ns_, free.time_ns);
    record_death(free);
}

void CheckpointState::remember(const events::NumberedCollection& latest) {
    now_ns_ = std::max(now_ns_, latest.start_ns);
    collections_.push_back(latest);
    if (collections_.size() < kMaxAge + kMaxAge / 2) return;

    const auto young = std::ranges::max_element(collections_, {}, &events::Collection::young_horizon_ns);
    const auto old = std::ranges::max_element(collections_, {}, &events::Collection::old_horizon_ns);
    // It bounds what predates the tracing. An unknown size wraps around to the largest.
    const auto emptiest = std::ranges::min_element(
        collections_, {}, [](const events::Collection& collection) { return collection.heap_used_bytes - 1; });
    std::deque<events::NumberedCollection> kept;
    for (auto one = collections_.end(); one != collections_.begin();) {
        --one;
        const bool tells_ages = ages_objects(*one) && latest.number - one->number < kMaxAge;
        if (kept.empty() || (tells_ages && kept.size() <= kMaxAge + 2) || one == young || one == old || one == emptiest)
            kept.push_front(*one);
    }
    collections_ = std::move(kept);
}

void CheckpointState::carry_over(IdRemapper& remapper, events::Sink& sink) {
    for (events::NumberedCollection& past : collections_) {
        past.cause = remapper.text(past.cause);
        sink.accept(events::PastCollection{static_cast<const events::Collection&>(past), past.number});
    }
    for (events::Departed& object : dead_.prune(now_ns_)) {
        remapper.remap(object);
        sink.accept(object);
    }
    for (const auto& [id, object] : objects_.sorted_by_id()) {
        remapper.remap(*object);
        if (!object->is_held_back) sink.accept(object->as_survivor(id));
    }
    objects_.shrink_to_fit();
}

}  // namespace heapsnoop::capture
