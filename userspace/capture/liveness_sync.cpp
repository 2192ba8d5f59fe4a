#include "capture/liveness_sync.h"

#include <algorithm>

namespace heapsnoop::capture {

events::Space to_space(uint64_t hs_space) {
    static_assert(HS_SPACE_HUMONGOUS == static_cast<int>(events::Space::kHumongous));
    return hs_space <= HS_SPACE_HUMONGOUS ? static_cast<events::Space>(hs_space) : events::Space::kUnknown;
}

events::Memory to_memory(uint64_t hs_space) {
    using enum events::Memory;
    return !HS_IS_OFF_HEAP(hs_space) ? kJavaHeap : hs_space == HS_SPACE_MALLOC ? kMalloc : kMmap;
}

bool LivenessSync::born(const events::Sample& sample) {
    // While frees are being lost, dead objects pile up here beside the helper's full set.
    constexpr size_t kMaxObjects = size_t{16} * HS_MAX_WATCHED;
    if (state_.size() < kMaxObjects && state_.objects().find(sample.id) == nullptr) {
        state_.add(sample);
        return true;
    }
    lost_bytes_ += sample.live_weight_bytes;
    return false;
}

void LivenessSync::inherit(CheckpointState state, uint64_t lost_bytes) {
    state_ = std::move(state);
    lost_bytes_ = lost_bytes;
    needs_resync_ = true;
}

void LivenessSync::carry_over(IdRemapper& remapper, events::Sink& checkpoint) {
    if (held_) held_->cause = remapper.text(held_->cause);
    state_.carry_over(remapper, checkpoint);
}

void LivenessSync::forget(const auto& free) {
    if (keeps_the_dead_) {
        state_.add(free);
    } else {
        state_.objects().add(free);
    }
}

void LivenessSync::emit(const events::Free& free) {
    // When it was freed is unknown, and the least is claimed.
    if (const auto& object = *state_.objects().find(free.id); object.memory != events::Memory::kJavaHeap)
        return emit(events::OffHeapFree{free.id, object.born_ns});
    thinner_.pass(free);
    forget(free);
}

void LivenessSync::emit(const events::OffHeapFree& free) {
    sink_.accept(free);
    forget(free);
}

void LivenessSync::follow(uint32_t sequence) {
    if (static_cast<int32_t>(sequence - next_sequence_) < 0) return;
    if (sequence != next_sequence_) {
        needs_resync_ = true;
        in_resync_ = false;
    }
    next_sequence_ = sequence + 1;
}

void LivenessSync::apply(const hs_batch_header& header, std::span<const hs_change> changes) {
    // An earlier resync may have been filtered by other settings.
    const bool is_earlier = static_cast<int32_t>(header.sequence - next_sequence_) < 0;
    follow(header.sequence);
    if (header.first != 0 && !is_earlier) {
        in_resync_ = true;
        state_.objects().for_each([](events::ObjectId /*id*/, auto& object) { object.is_marked = true; });
    }
    for (const hs_change& change : changes) apply(static_cast<hs_batch_kind>(header.kind), change);
    if (header.last != 0 && in_resync_) end_resync();
}

void LivenessSync::apply(hs_batch_kind kind, const hs_change& change) {
    CheckpointState::Object* object = state_.objects().find(change.id);
    if (object == nullptr) return;
    object->is_marked = false;
    if (kind == HS_BATCH_FREE) {
        emit(events::Free{change.id, needs_resync_});
    } else if (kind == HS_BATCH_OFF_HEAP_FREE && object->memory != events::Memory::kJavaHeap) {
        emit(events::OffHeapFree{change.id, object->born_ns + uint64_t{change.watch_weight_bytes} * 1000});
    } else if (kind == HS_BATCH_UNMAP) {
        const double share = std::min(static_cast<double>(change.watch_weight_bytes) * 0x1p-32, 1.0);
        emit(events::Reweigh{change.id, static_cast<uint64_t>(share * static_cast<double>(object->weight_bytes))});
    } else if (kind == HS_BATCH_LOST || change.watch_weight_bytes == 0) {
        if (kind == HS_BATCH_LOST) lost_bytes_ += object->weight_bytes;
        emit(events::Reweigh{change.id, 0});
    } else {
        if (change.watch_weight_bytes > object->weight_bytes)
            emit(events::Reweigh{change.id, change.watch_weight_bytes});
        const events::Space space = to_space(change.space);
        if (kind == HS_BATCH_MOVE || (kind == HS_BATCH_RESYNC && needs_resync_ && space != object->space))
            emit(events::Move{change.id, space});
    }
}

void LivenessSync::end_resync() {
    in_resync_ = false;
    // Otherwise those that are not listed died in a collection whose report is on its way.
    if (!needs_resync_) return;
    std::vector<events::ObjectId> unlisted;
    for (const auto& [id, object] : state_.objects().sorted_by_id()) {
        if (object->is_marked) unlisted.push_back(id);
    }
    for (const events::ObjectId id : unlisted) emit(events::Free{id, true});
    needs_resync_ = false;
    release_held();
}

void LivenessSync::collected(uint32_t sequence, const std::optional<events::Collection>& collection) {
    follow(sequence);
    if (!collection) return;
    events::Collection latest = *collection;
    if (held_) {
        latest.young_horizon_ns = std::max(latest.young_horizon_ns, held_->young_horizon_ns);
        latest.old_horizon_ns = std::max(latest.old_horizon_ns, held_->old_horizon_ns);
    }
    release_held();
    held_ = latest;
    if (!needs_resync_) release_held();
}

void LivenessSync::release_held() {
    if (!held_) return;
    if (needs_resync_) held_->young_horizon_ns = held_->old_horizon_ns = 0;
    emit(*held_);
    held_.reset();
}

}  // namespace heapsnoop::capture
