#include "jvmti-map/liveness/watched_set.h"

#include <algorithm>
#include <utility>

#include "jvmti-map/hotspot/memory.h"

namespace helper {
namespace {

uint64_t next_head(uint64_t head, uint32_t link) { return ((head >> 32) + 1) << 32 | link; }

}  // namespace

uint32_t WatchedSet::claim() {
    for (uint64_t head = free_head_; static_cast<uint32_t>(head) != 0;) {
        const uint32_t index = static_cast<uint32_t>(head) - 1;
        if (free_head_.compare_exchange_weak(head, next_head(head, next_free_[index]))) return index;
    }
    for (uint32_t used = used_; used < HS_MAX_WATCHED;) {
        if (used_.compare_exchange_weak(used, used + 1)) return used;
    }
    return kNone;
}

void WatchedSet::release(uint32_t index) {
    states_[index] = State::kFree;
    uint64_t head = free_head_;
    do {
        next_free_[index] = static_cast<uint32_t>(head);
    } while (!free_head_.compare_exchange_weak(head, next_head(head, index + 1)));
    count_--;
}

WatchedSet::Admission::Admission(WatchedSet& set, JNIEnv* jni, jobject object, hs_alloc& alloc) : set_(set) {
    if (!set.is_admitting()) return;
    const uint64_t threshold = set.threshold_.for_newcomer(set.count_);
    if (alloc.priority_bytes < threshold || (index_ = set.claim()) == kNone) return;
    crowds_ = ++set.count_ == set.threshold_.crowded_count();

    const bool forbids_handles = set.forbids_handles_.load(std::memory_order_relaxed);
    if (forbids_handles) set.followed_[index_].store({}, std::memory_order_relaxed);
    const bool needs_handle = !forbids_handles && object != nullptr && alloc.object.space != HS_SPACE_HUMONGOUS;
    jweak handle = needs_handle ? jni->NewWeakGlobalRef(object) : nullptr;
    if (handle == nullptr && needs_handle) {
        jni->ExceptionClear();
        set.release(std::exchange(index_, kNone));
        return;
    }
    alloc.object.watch_weight_bytes =
        std::min<uint64_t>(std::max<uint64_t>(alloc.object.weight_bytes, threshold), HS_MAX_WATCH_WEIGHT_BYTES);
    alloc.object.watch_slot = index_;
    set.set_space(index_, alloc.object.space);
    set.places_[index_] = {handle, object != nullptr ? hotspot::raw_address(object) : 0};
    Details& details = set.details_[index_];
    details.id = alloc.object.id;
    details.weight_bytes = alloc.object.watch_weight_bytes;
    details.priority_bytes = alloc.priority_bytes;
    details.since_ns.store(alloc.object.time_ns, std::memory_order_relaxed);
    set.states_[index_].store(State::kClaimed, std::memory_order_release);
}

void WatchedSet::prefetch() const {
    const auto link = static_cast<uint32_t>(free_head_.load(std::memory_order_relaxed));
    const uint32_t index = (link != 0 ? link - 1 : used_.load(std::memory_order_relaxed)) % HS_MAX_WATCHED;
    __builtin_prefetch(&next_free_[index]);
    __builtin_prefetch(&states_[index]);
    __builtin_prefetch(&spaces_[index]);
    __builtin_prefetch(&places_[index]);
    __builtin_prefetch(&details_[index]);
}

WatchedSet::Admission::~Admission() {
    if (index_ != kNone) set_.states_[index_].store(State::kWatched, std::memory_order_release);
}

void WatchedSet::configure(uint32_t interval_bytes, uint32_t capacity) {
    threshold_.configure(interval_bytes, std::clamp<uint32_t>(capacity, 128, HS_MAX_WATCHED));
}

void WatchedSet::free_retired(JNIEnv* jni) {
    // Downwards, so that the lowest entries are claimed first.
    for (uint32_t index = used_; index-- > 0;) {
        if (state(index) != State::kRetired) continue;
        jni->DeleteWeakGlobalRef(places_[index].handle);
        release(index);
    }
}

bool WatchedSet::thin(uint32_t index) {
    const uint64_t threshold = threshold_.raised_bytes();
    Details& details = details_[index];
    if (details.weight_bytes >= threshold) return false;
    const bool stays = details.priority_bytes >= threshold;
    if (!stays && !retire(index)) return false;
    details.weight_bytes = stays ? threshold : 0;
    return true;
}

}  // namespace helper
