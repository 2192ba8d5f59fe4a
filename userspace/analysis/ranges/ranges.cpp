#include "analysis/ranges/ranges.h"

namespace heapsnoop::analysis {

void Ranges::reach(uint64_t time_ns) {
    latest_ns_ = std::max({latest_ns_, time_ns, from_ns_});
    for (; (latest_ns_ - from_ns_) / Timeline::kSlots >= slot_ns_; slot_ns_ *= 2) {
        for (CellTable* table : {&allocated_, &freed_, &promoted_, &survived_}) table->halve_slots();
    }
}

uint8_t Ranges::slot_at(uint64_t time_ns) const {
    return std::min<uint64_t>((time_ns - std::min(time_ns, from_ns_)) / slot_ns_, Timeline::kSlots - 1);
}

SlotSpan Ranges::span_of_survivor(const TrackedObject& object) const {
    const auto first = std::ranges::lower_bound(horizons_, object.born_ns, {}, &Horizon::born_ns);
    return {slot_at(object.born_ns), slot_at(first == horizons_.end() ? latest_ns_ : first->start_ns)};
}

void Ranges::add_horizon(const events::Collection& collection) {
    const uint64_t born_ns = std::max(collection.young_horizon_ns, collection.old_horizon_ns);
    if (born_ns > (horizons_.empty() ? 0 : horizons_.back().born_ns))
        horizons_.push_back({born_ns, collection.start_ns});
}

void Ranges::born(std::span<const Birth> births) {
    for (const Birth& birth : births) {
        if (!birth.object.is_selected(born_from_ns_)) continue;
        reach(birth.object.born_ns);
        allocated_.add(birth.object.row, birth.weighted(), [&] { return span_from(birth.object.born_ns); });
    }
    death_ns_ = latest_ns_;
}

void Ranges::count_death(const TrackedObject& object) {
    if (!object.is_selected(born_from_ns_)) return;
    freed_.add(object.row, object.weighted(), [&] { return SlotSpan{slot_at(object.born_ns), slot_at(death_ns_)}; });
    const bool has_survived = !horizons_.empty() && object.born_ns <= horizons_.back().born_ns;
    if (!has_survived || slot_at(object.born_ns) == slot_at(death_ns_)) return;
    survived_.add(object.row, object.weighted(), [&] {
        SlotSpan span = span_of_survivor(object);
        span.until = slot_at(death_ns_);
        return span;
    });
}

void Ranges::collected(const CollectionOutcome& outcome) {
    const uint64_t start_ns = outcome.collection.start_ns;
    reach(death_ns_ = start_ns);
    for (const TrackedObject& object : outcome.dead) count_death(object);
    add_horizon(outcome.collection);
    if (start_ns < born_from_ns_) return;
    for (const Moved& move : outcome.moved) {
        if (move.is_promotion() && move.object.row != TrackedObject::kNoRow)
            promoted_.add(move.object.row, move.object.weighted(), [&] { return span_from(start_ns); });
    }
}

CellTable Ranges::cells(const ViewTallies& tallies, uint64_t slot_ns) const {
    const View& view = tallies.view;
    const Profile& profile = tallies.profile;
    CellTable table = view == View::kAlloc     ? allocated_
                      : view == View::kGarbage ? freed_
                      : view == View::kGc      ? promoted_
                      : view == View::kLive    ? survived_
                                               : CellTable();
    table.stop_thinning();

    ByRow<uint8_t> is_in_view;
    for (const RowTallies& row : tallies.found.rows) is_in_view[row.index] = 1;
    const auto add_survivor = [&](const TrackedObject& object, Evidence evidence) {
        if (evidence == Evidence::kUnexamined || is_in_view.get(object.row) == 0) return;
        table.add(object.row, object.weighted(),
                  [&] { return view == View::kLive ? span_of_survivor(object) : span_from(object.born_ns); });
    };
    if (view.for_each_survivor != nullptr) {
        view.for_each_survivor(profile, add_survivor);
    } else if (view == View::kLive || view == View::kLeaks) {
        profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
            if (object.is_selected(born_from_ns_)) add_survivor(object, evidence);
        });
    }
    for (uint64_t length_ns = slot_ns_; length_ns < slot_ns; length_ns *= 2) table.halve_slots();
    return table;
}

}  // namespace heapsnoop::analysis
