#include "jvmti-map/liveness/humongous.h"

#include <algorithm>

#include "jvmti-map/hotspot/heap.h"
#include "jvmti-map/hotspot/layout.h"

namespace helper {

void HumongousMoves::List::fill() {
    count = heap::list_humongous(addresses, kMaxListed);
    for (size_t i = 0; i < count; i++) shapes[i] = heap::shape_of_array(addresses[i]);
}

size_t HumongousMoves::List::count_before(size_t end, uint64_t shape) const {
    return std::count(shapes, shapes + end, shape);
}

void HumongousMoves::remember(bool follows_full_gc) {
    before.count = 0;
    if (follows_full_gc && heap::is_g1() && hotspot::layout.moves_humongous) before.fill();
}

bool HumongousMoves::changed() {
    const char* cause = heap::cause();
    if (before.count == 0 || (cause[0] != '\0' && strcmp(cause, "G1 Compaction Pause") != 0)) return false;
    after.fill();
    return !std::equal(before.addresses, before.addresses + before.count, after.addresses,
                       after.addresses + after.count);
}

HumongousMoves::Fate HumongousMoves::fate_of(uintptr_t address) const {
    const size_t index = std::find(before.addresses, before.addresses + before.count, address) - before.addresses;
    if (index == before.count || before.count == kMaxListed) return {0, false};
    const uint64_t shape = before.shapes[index];
    const size_t survivors = after.count_before(after.count, shape);
    if (survivors != before.count_before(before.count, shape)) return {0, survivors == 0};
    size_t rank = before.count_before(index, shape);
    size_t found = 0;
    while (after.shapes[found] != shape || rank-- != 0) found++;
    return {after.addresses[found], true};
}

}  // namespace helper
