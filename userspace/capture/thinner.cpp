#include "capture/thinner.h"

#include <algorithm>
#include <bit>

namespace heapsnoop::capture {

void Thinner::pass(events::Sample sample, uint64_t priority_bytes) {
    priority_bytes = std::max({priority_bytes, sample.weight_bytes, sample.live_weight_bytes});
    const bool passes = priority_bytes >= interval_bytes_;
    if (sample.live_weight_bytes != 0 && sample.live_weight_bytes < interval_bytes_) {
        CheckpointState::Object& object = *state_.objects().find(sample.id);
        object.is_held_back = !passes;
        object.priority_bits = std::bit_width(priority_bytes);
        sample.live_weight_bytes = object.coarse_weight_bytes = interval_bytes_;
        may_have_unrefined_ = true;
    }
    if (!passes) return;
    sample.weight_bytes = std::max<uint64_t>(sample.weight_bytes, interval_bytes_);
    ++passed_samples_;
    sink_.accept(sample);
}

bool Thinner::is_in_stream(events::ObjectId id) { return !state_.objects().find(id)->is_held_back; }

void Thinner::pass(const events::Free& free) {
    if (is_in_stream(free.id)) sink_.accept(free);
}

void Thinner::pass(const events::Move& move) {
    if (is_in_stream(move.id)) sink_.accept(move);
}

void Thinner::pass(const events::Reweigh& reweigh) {
    const CheckpointState::Object& object = *state_.objects().find(reweigh.id);
    if (object.is_held_back) return;
    if (reweigh.live_weight_bytes == 0 || reweigh.live_weight_bytes > object.coarse_weight_bytes) sink_.accept(reweigh);
}

void Thinner::pass(const events::Collection& collection) {
    if (collection.young_horizon_ns > young_horizon_ns_) {
        young_horizon_ns_ = collection.young_horizon_ns;
        if (may_have_unrefined_) refine_survivors_partly();
    }
    sink_.accept(collection);
}

/// Otherwise a row could show a few refined survivors with a narrow interval, while no coarse sample stands for a
/// hundred times as many that wait for their turn.
void Thinner::refine_survivors_partly() {
    constexpr uint64_t kMostTimesCoarser = 8;
    state_.objects().for_each([&](events::ObjectId id, CheckpointState::Object& object) {
        const uint64_t interval_bytes = std::bit_floor(kMostTimesCoarser * object.weight_bytes);
        if (object.born_ns > young_horizon_ns_ || object.coarse_weight_bytes <= interval_bytes) return;
        object.coarse_weight_bytes = interval_bytes;
        if (object.priority_bits >= std::bit_width(interval_bytes)) enter(id, object);
    });
}

/// At its present weight in the stream.
void Thinner::enter(events::ObjectId id, CheckpointState::Object& object) {
    if (std::exchange(object.is_held_back, false)) {
        sink_.accept(object.as_survivor(id));
    } else {
        sink_.accept(events::Reweigh{id, object.stream_weight_bytes()});
    }
}

std::vector<Thinner::Entry> Thinner::unrefined_born_by(uint64_t time_ns) {
    std::vector<Entry> entries;
    if (!std::exchange(may_have_unrefined_, false)) return entries;
    state_.objects().for_each([&](events::ObjectId id, CheckpointState::Object& object) {
        if (object.stream_weight_bytes() == object.weight_bytes) return;
        may_have_unrefined_ = true;
        if (object.born_ns <= time_ns) entries.emplace_back(id, &object);
    });
    std::ranges::sort(entries);
    return entries;
}

void Thinner::refine(uint64_t now_ns) {
    constexpr uint64_t kSecondNs = 1'000'000'000;
    constexpr double kSavedSeconds = 10;
    // Where collections are rare, a search of the heap still wants the samples.
    constexpr uint64_t kLongestWaitNs = 60 * kSecondNs;
    const auto before = [now_ns](uint64_t span_ns) { return now_ns - std::min(now_ns, span_ns); };
    const double seconds = static_cast<double>(before(std::exchange(refined_ns_, now_ns))) / kSecondNs;
    refinements_left_ =
        std::min(refinements_left_ + seconds * refinements_per_second_, kSavedSeconds * refinements_per_second_);

    std::vector<Entry> entries =
        unrefined_born_by(std::clamp(young_horizon_ns_, before(kLongestWaitNs), before(kSecondNs)));
    if (const auto count = static_cast<size_t>(refinements_left_); count < entries.size()) {
        boost::unordered_flat_map<events::StackId, uint32_t> seen;
        std::vector<std::pair<uint32_t, Entry>> turns;
        turns.reserve(entries.size());
        for (const Entry& entry : entries) turns.emplace_back(seen[entry.second->stack]++, entry);
        std::ranges::partial_sort(turns, turns.begin() + static_cast<ptrdiff_t>(count));
        entries.resize(count);
        std::ranges::transform(std::span(turns).first(count), entries.begin(), &std::pair<uint32_t, Entry>::second);
    }
    refinements_left_ -= static_cast<double>(entries.size());
    refine(entries);
}

void Thinner::refine_all() { refine(unrefined_born_by(young_horizon_ns_)); }

void Thinner::refine(std::span<const Entry> entries) {
    for (const auto& [id, object] : entries) {
        object->coarse_weight_bytes = 0;
        enter(id, *object);
    }
}

}  // namespace heapsnoop::capture
