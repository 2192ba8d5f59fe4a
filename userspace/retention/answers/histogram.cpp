#include "retention/answers/histogram.h"

#include "retention/answers/class_amounts.h"

namespace heapsnoop::retention {
namespace {

/// Walks the gaps between the marked objects. A word that starts no object is skipped: a thread may have been stopped
/// before it wrote a header, and G1 leaves dead objects whose classes are gone.
void add_garbage(const HeapReader& heap, const ObjectGraph& graph, const Marks& marks,
                 std::vector<events::Amount>& amounts) {
    std::map<Address, Address> unused_tlabs;
    for (const StoppedThread& thread : heap.snapshot().threads) {
        unused_tlabs[thread.unused_tlab.start] = thread.unused_tlab.end;
    }
    auto tlab = unused_tlabs.begin();
    const uint64_t step = heap.snapshot().layout.alignment_bytes;
    for (const Range& range : heap.snapshot().heap.ranges()) {
        Address next_mark = range.start;
        for (Address at = range.start; at < range.end;) {
            const std::span<std::byte> rest = heap.snapshot().heap.from(at);
            while (tlab != unused_tlabs.end() && tlab->first < at) ++tlab;
            if (next_mark <= at) next_mark = at + marks.distance_to_next(rest.data(), rest.size());
            if (next_mark == at) {
                at += graph.nodes[marks.node_at(rest.data())].amount().bytes;
            } else if (tlab != unused_tlabs.end() && tlab->first == at && tlab->second > at) {
                at = std::min(((std::min(tlab->second, next_mark) - 1) / step + 1) * step, next_mark);
            } else if (const Object object = heap.parse(at, rest.first(next_mark - at))) {
                amounts[object.type] += {object.bytes, 1};
                at += object.bytes;
            } else {
                at += step;
            }
        }
    }
}

}  // namespace

bool has_countable_garbage(const Snapshot& snapshot) {
    using enum events::Collector;
    return snapshot.collector == kG1 || snapshot.collector == kParallel || snapshot.collector == kSerial ||
           snapshot.collector == kEpsilon;
}

std::vector<events::ClassAmount> histogram(const HeapReader& heap, const ObjectGraph& graph, const Marks& marks,
                                           Counted counted) {
    std::vector<events::Amount> amounts(graph.classes.size());
    for (NodeId node = 0; node < graph.nodes.size(); node++) {
        const bool would_be_cleared =
            (node >= graph.first_of(Strength::kWeak) && node < graph.first_of(Strength::kFinal)) ||
            node >= graph.first_of(Strength::kPhantom);
        if (graph.nodes[node].is_root() || (would_be_cleared && counted == Counted::kSurvivors)) continue;
        amounts[graph.nodes[node].type] += graph.nodes[node].amount();
    }
    if (counted == Counted::kAll) add_garbage(heap, graph, marks, amounts);

    ClassAmounts by_name;
    for (size_t type = 0; type < amounts.size(); type++) {
        if (amounts[type].objects != 0) by_name[graph.classes[type].namesake] += amounts[type];
    }
    return ranked(graph, by_name, SIZE_MAX);
}

}  // namespace heapsnoop::retention
