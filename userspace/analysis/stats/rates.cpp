#include "analysis/stats/rates.h"

namespace heapsnoop::analysis {

void Rates::remember(std::deque<Reading>& readings, Reading reading) const {
    if (readings.empty()) readings.push_back({0, {}});
    if (reading.time_ns <= readings.back().time_ns) return;
    readings.push_back(std::move(reading));
    while (readings.size() > 2 && readings.back().time_ns - readings[1].time_ns >= window_ns_) readings.pop_front();
}

double Rates::rate(const std::deque<Reading>& readings, size_t row) {
    if (readings.size() < 2) return 0;
    const auto bytes = [row](const Reading& reading) { return row < reading.bytes.size() ? reading.bytes[row] : 0; };
    const auto elapsed_ns = static_cast<double>(readings.back().time_ns - readings.front().time_ns);
    return (bytes(readings.back()) - bytes(readings.front())) * 1e9 / elapsed_ns;
}

std::vector<Rates::Row> Rates::update(const Profile& profile) {
    const History& history = profile.history();
    std::vector<Row> rows(profile.rows().size());
    std::vector<Tally> live(rows.size());
    profile.for_each_live([&](const TrackedObject& object, Evidence evidence) {
        if (evidence == Evidence::kUnexamined || !object.is_selected(profile.selection().from_ns)) return;
        live[object.row].add(object.weighted());
        if (evidence == Evidence::kUnchecked)
            rows[object.row].unchecked_bytes += static_cast<double>(object.weight_bytes);
    });

    Reading allocated_now{history.duration_ns, {}};
    Reading live_now{history.young_horizon_ns(), {}};
    for (const Profile::Row& row : profile.rows()) allocated_now.bytes.push_back(row.allocated.bytes());
    for (const Tally& tally : live) live_now.bytes.push_back(tally.bytes());
    if (allocated_.empty()) allocated_.push_back({history.start.segment_ns, {}});
    remember(allocated_, std::move(allocated_now));
    remember(live_, std::move(live_now));

    for (size_t index = 0; index < rows.size(); ++index) {
        rows[index].key = profile.rows()[index].key;
        rows[index].live = live[index].estimate();
        rows[index].growth_bytes_per_s = rate(live_, index);
        rows[index].allocated_bytes_per_s = rate(allocated_, index);
    }
    return rows;
}

}  // namespace heapsnoop::analysis
