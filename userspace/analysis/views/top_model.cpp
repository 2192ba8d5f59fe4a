#include "analysis/views/top_model.h"

#include <map>

namespace heapsnoop::analysis {

TopModel::TopModel(const std::vector<std::string>& app_packages, const Selection& selection)
    : profiles_(app_packages, selection, {}, {}) {}

void TopModel::accept(const events::Event& event) {
    profiles_.accept(event);
    if (const auto* start = std::get_if<events::Start>(&event))
        totals_.front().window_ns = total_.window_ns = start->segment_ns;
    if (const auto* gauges = std::get_if<events::Gauges>(&event)) {
        total_.window_ns = std::max(total_.window_ns, gauges->time_ns);
        totals_.push_back(total_);
        if (totals_.size() > kWindowSeconds + 1) totals_.pop_front();
    }
    if (const auto* collection = std::get_if<events::Collection>(&event)) {
        total_.pause_ns += collection->pause_ns;
        total_.collections = profiles_.sites.history().collections;
    }
}

std::vector<TopModel::Path> TopModel::paths_to(RowKey site) const {
    const auto leads_there = [&](RowKey key) {
        return profiles_.sites.grouper().key_of({.type = key.type, .stack = key.place}) == site;
    };
    std::map<events::StackId, uint64_t> live_bytes;
    for (const Report::Row& row : Report(profiles_.stacks, View::kLive, Measure::kBytes).rows) {
        if (leads_there(row.key)) live_bytes[row.key.place] = row.estimate.bytes.estimate;
    }
    std::vector<Path> paths;
    for (const Profile::Row& row : profiles_.stacks.rows()) {
        if (leads_there(row.key))
            paths.push_back({row.key.place, live_bytes[row.key.place], rounded(row.allocated.bytes())});
    }
    return paths;
}

TopModel::Activity TopModel::activity() const {
    const Activity &first = totals_.front(), &last = totals_.back();
    return {last.window_ns - first.window_ns, last.collections - first.collections, last.pause_ns - first.pause_ns};
}

}  // namespace heapsnoop::analysis
