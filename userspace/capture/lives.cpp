#include "capture/lives.h"

#include <algorithm>

namespace heapsnoop::capture {

events::Space to_space(uint64_t hs_space) {
    return hs_space <= HS_SPACE_HUMONGOUS ? static_cast<events::Space>(hs_space) : events::Space::kUnknown;
}

bool Lives::born(const events::Sample& sample) {
    // While in doubt the dead pile up beside the helper's full set.
    constexpr size_t kMaxLives = size_t{16} * HS_MAX_WATCHED;
    if (lives_.size() < kMaxLives &&
        lives_.try_emplace(sample.id, Life{sample.live_weight_bytes, 0, static_cast<uint8_t>(sample.space)}).second) {
        return true;
    }
    lost_bytes_ += sample.live_weight_bytes;
    return false;
}

void Lives::follow(uint32_t sequence) {
    if (static_cast<int32_t>(sequence - next_sequence_) < 0) return;
    if (sequence != next_sequence_) {
        in_doubt_ = true;
        in_resync_ = false;
    }
    next_sequence_ = sequence + 1;
}

void Lives::apply(const hs_batch_header& header, std::span<const hs_change> changes) {
    follow(header.sequence);
    if (header.first != 0) {
        in_resync_ = true;
        for (auto& [id, life] : lives_) life.unlisted = 1;
    }
    for (const hs_change& change : changes) apply(static_cast<hs_batch_kind>(header.kind), change);
    if (header.last != 0 && in_resync_) end_resync();
}

void Lives::apply(hs_batch_kind kind, const hs_change& change) {
    const auto found = lives_.find(change.id);
    if (found == lives_.end()) return;
    Life& life = found->second;
    life.unlisted = 0;
    if (kind == HS_BATCH_FREE) {
        sink_.accept(events::Free{change.id, in_doubt_});
        lives_.erase(found);
    } else if (kind == HS_BATCH_LOST || change.watch_weight_bytes == 0) {
        if (kind == HS_BATCH_LOST) lost_bytes_ += life.weight_bytes;
        sink_.accept(events::Reweigh{change.id, 0});
        lives_.erase(found);
    } else {
        if (change.watch_weight_bytes > life.weight_bytes) {
            life.weight_bytes = change.watch_weight_bytes;
            sink_.accept(events::Reweigh{change.id, life.weight_bytes});
        }
        if (kind == HS_BATCH_MOVE || (kind == HS_BATCH_RESYNC && in_doubt_ && change.space != life.space)) {
            life.space = change.space;
            sink_.accept(events::Move{change.id, to_space(change.space)});
        }
    }
}

void Lives::end_resync() {
    in_resync_ = false;
    // Otherwise those that are not listed died in a collection whose report is on its way.
    if (!in_doubt_) return;
    boost::unordered::erase_if(lives_, [&](const auto& entry) {
        if (entry.second.unlisted == 0) return false;
        sink_.accept(events::Free{entry.first, true});
        return true;
    });
    in_doubt_ = false;
    release_held();
}

void Lives::collected(uint32_t sequence, const std::optional<events::Collection>& collection) {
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

void Lives::release_held() {
    if (!held_) return;
    if (in_doubt_) held_->young_horizon_ns = held_->old_horizon_ns = 0;
    sink_.accept(*held_);
    held_.reset();
}

}  // namespace heapsnoop::capture
