#include "capture/liveness_sync.h"

#include <algorithm>

namespace heapsnoop::capture {

events::Space to_space(uint64_t hs_space) {
    return hs_space <= HS_SPACE_HUMONGOUS ? static_cast<events::Space>(hs_space) : events::Space::kUnknown;
}

bool LivenessSync::born(const events::Sample& sample) {
    // While in doubt the dead pile up beside the helper's full set.
    constexpr size_t kMaxLives = size_t{16} * HS_MAX_WATCHED;
    if (ledger_.lives().size() < kMaxLives && !ledger_.lives().contains(sample.id)) {
        ledger_.add(sample);
        return true;
    }
    lost_bytes_ += sample.live_weight_bytes;
    return false;
}

void LivenessSync::inherit(CheckpointState ledger, uint64_t lost_bytes) {
    ledger_ = std::move(ledger);
    lost_bytes_ = lost_bytes;
    in_doubt_ = true;
}

void LivenessSync::carry_over(IdRemapper& renamer) {
    if (held_) held_->cause = renamer.text(held_->cause);
    ledger_.carry_over(renamer, sink_);
}

void LivenessSync::emit(const events::Free& free) {
    if (keeps_the_dead_) {
        ledger_.add(free);
    } else {
        ledger_.lives().erase(free.id);
    }
    sink_.accept(free);
}

void LivenessSync::follow(uint32_t sequence) {
    if (static_cast<int32_t>(sequence - next_sequence_) < 0) return;
    if (sequence != next_sequence_) {
        in_doubt_ = true;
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
        for (auto& [id, life] : ledger_.lives()) life.is_marked = true;
    }
    for (const hs_change& change : changes) apply(static_cast<hs_batch_kind>(header.kind), change);
    if (header.last != 0 && in_resync_) end_resync();
}

void LivenessSync::apply(hs_batch_kind kind, const hs_change& change) {
    const auto found = ledger_.lives().find(change.id);
    if (found == ledger_.lives().end()) return;
    CheckpointState::Entry& life = found->second;
    life.is_marked = false;
    if (kind == HS_BATCH_FREE) {
        emit(events::Free{change.id, in_doubt_});
    } else if (kind == HS_BATCH_LOST || change.watch_weight_bytes == 0) {
        if (kind == HS_BATCH_LOST) lost_bytes_ += life.weight_bytes;
        emit(events::Reweigh{change.id, 0});
    } else {
        if (change.watch_weight_bytes > life.weight_bytes) emit(events::Reweigh{change.id, change.watch_weight_bytes});
        const events::Space space = to_space(change.space);
        if (kind == HS_BATCH_MOVE || (kind == HS_BATCH_RESYNC && in_doubt_ && space != life.space))
            emit(events::Move{change.id, space});
    }
}

void LivenessSync::end_resync() {
    in_resync_ = false;
    // Otherwise those that are not listed died in a collection whose report is on its way.
    if (!in_doubt_) return;
    std::vector<events::ObjectId> unlisted;
    for (const auto& [id, life] : ledger_.lives()) {
        if (life.is_marked) unlisted.push_back(id);
    }
    for (const events::ObjectId id : unlisted) emit(events::Free{id, true});
    in_doubt_ = false;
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
    if (!in_doubt_) release_held();
}

void LivenessSync::release_held() {
    if (!held_) return;
    if (in_doubt_) held_->young_horizon_ns = held_->old_horizon_ns = 0;
    emit(*held_);
    held_.reset();
}

}  // namespace heapsnoop::capture
