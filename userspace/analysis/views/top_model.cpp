#include "analysis/views/top_model.h"

namespace heapsnoop::analysis {

TopModel::TopModel(const std::vector<std::string>& app_packages, const Selection& selection, const By& by)
    : profiles_(app_packages, selection, {}, {}, by) {}

void TopModel::accept(const events::Event& event) {
    profiles_.accept(event);
    const auto* sample = std::get_if<events::Sample>(&event);
    if (sample != nullptr && (sample->memory != events::Memory::kJavaHeap) == profile().selection().off_heap)
        allocated_bytes_[{profile().grouper().key_of(*sample), sample->stack}] += sample->weight_bytes;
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

std::vector<TopModel::Path> TopModel::paths_to(RowKey row) const {
    std::map<events::StackId, Path> by_stack;
    for (const auto& [origin, bytes] : allocated_bytes_) {
        const auto& [key, stack] = origin;
        if (key.type == row.type && by().shares_row(key.place, row.place, profile().names()))
            by_stack[stack].allocated_bytes += bytes;
    }
    // Both profiles visit the same objects in the same order.
    std::vector<uint32_t> stack_rows;
    profiles_.stacks.for_each_live([&](const TrackedObject& object, Evidence) { stack_rows.push_back(object.row); });
    auto next = stack_rows.begin();
    profile().for_each_live([&, &rows = profile().rows()](const TrackedObject& object, Evidence evidence) {
        const uint32_t stack_row = *next++;
        if (evidence != Evidence::kUnexamined && object.row != TrackedObject::kNoRow && rows[object.row].key == row)
            by_stack[profiles_.stacks.rows()[stack_row].key.place].live_bytes += object.weight_bytes;
    });
    std::vector<Path> paths;
    paths.reserve(by_stack.size());
    for (const auto& [stack, path] : by_stack) paths.push_back({stack, path.live_bytes, path.allocated_bytes});
    return paths;
}

TopModel::Activity TopModel::activity() const {
    const Activity &first = totals_.front(), &last = totals_.back();
    return {last.window_ns - first.window_ns, last.collections - first.collections, last.pause_ns - first.pause_ns};
}

}  // namespace heapsnoop::analysis
