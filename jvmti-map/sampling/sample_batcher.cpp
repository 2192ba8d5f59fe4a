#include "jvmti-map/sampling/sample_batcher.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "cpu.h"
#include "jvmti-map/base/probes.h"

namespace helper {
namespace {

constexpr uint64_t kGatherNs = 100'000'000;
// Of a Java thread. A native frame that lies further down may be on a coroutine's stack, or a signal handler's.
constexpr uint64_t kSmallestStackBytes = 64 << 10;
constexpr uint64_t kQuietAfterUnloadingNs = 10'000'000'000;

// Each consumer walks each stack, and may have to wait for pages of the code cache. A pause gives that this long.
constexpr uint64_t kPauseBudgetNs = 1'000'000;
constexpr uint32_t kSamplesPerClockReading = 4;

constexpr size_t kCacheLineBytes = 64;

size_t size_class_of(const hs_object& object) { return std::bit_width(object.size_bytes | 1) - 1; }

hs_alloc* next_of(const hs_alloc* alloc) { return reinterpret_cast<hs_alloc*>(alloc->next); }

/// A JVM may have AddressSanitizer preloaded, whose memcpy ends the process at the red zones in native frames.
[[gnu::no_sanitize_address]] void copy_stack(uintptr_t to, uintptr_t from, size_t bytes) {
    using TwoWords [[gnu::vector_size(16), gnu::aligned(8)]] = uint64_t;
    const size_t last = bytes - sizeof(TwoWords);
#pragma GCC unroll 4
    for (size_t at = 0; at < last; at += sizeof(TwoWords))
        *reinterpret_cast<TwoWords*>(to + at) = *reinterpret_cast<const volatile TwoWords*>(from + at);
    *reinterpret_cast<TwoWords*>(to + last) = *reinterpret_cast<const volatile TwoWords*>(from + last);
}

}  // namespace

void SampleBatcher::count_fired(uint32_t count) {
    const uint64_t fired = fired_count_.load(std::memory_order_relaxed) + count;
    fired_count_.store(heapsnoop_state.copied_stacks = fired, std::memory_order_release);
    if ((waiting_ -= count) != 0) return;
    free_ = buffer_.bytes;
    waiting_blocks_ = {};
}

/// Other code may by now lie where their frames point, so their stacks are given up.
void SampleBatcher::drop_stacks() {
    hs_alloc* alloc = oldest_;
    for (uint32_t left = waiting_; left > 0; left--, alloc = next_of(alloc)) {
        if (alloc->sp != 0) alloc->stack_end = 0;
    }
}

/// The copies have left the CPU's caches. Loads from here wait together, where the programs' would wait in turn. And
/// before Linux 6.0 those cannot read a page that has meanwhile been swapped out or marked by NUMA balancing.
void SampleBatcher::touch_waiting() const {
    if (waiting_ == 0) return;
    for (const volatile char* at = buffer_.bytes; at < free_; at += kCacheLineBytes) static_cast<void>(*at);
    static_cast<void>(*static_cast<const volatile char*>(free_ - 1));
}

/// It will be much like the last one. These loads go on behind the program's own work.
void SampleBatcher::prefetch_next_copy(const char* start, size_t last_bytes) const {
    constexpr size_t kMostBytes = 4096;
    const size_t room_bytes = std::end(buffer_.bytes) - start;
    for (size_t at = 0; at < std::min({last_bytes, kMostBytes, room_bytes}); at += kCacheLineBytes)
        __builtin_prefetch(start + at, 1);
}

void SampleBatcher::fire_waiting(const PauseCounters& pauses) {
    touch_waiting();
    if (overdue_ && overdue_code_epoch_ != pauses.code_epoch) drop_stacks();
    if (waiting_ != 0) fire_sample(*oldest_);
    count_fired(waiting_);
    if (std::exchange(overdue_, false)) heapsnoop_probe_pause();
}

void SampleBatcher::fire_some() {
    const uint32_t count = std::min(waiting_, kSamplesPerClockReading);
    hs_alloc* end = oldest_;
    for (uint32_t index = 1; index < count; index++) end = next_of(end);
    hs_alloc* rest = next_of(end);
    end->next = 0;
    fire_sample(*std::exchange(oldest_, rest));
    count_fired(count);
}

bool SampleBatcher::try_fire_all(const PauseCounters& pauses) {
    if (busy_.exchange(true)) return false;
    fire_waiting(pauses);
    busy_ = false;
    return true;
}

/// Returns the address of the copy.
uintptr_t SampleBatcher::keep(uintptr_t address, size_t bytes) {
    char* copy = free_;
    memcpy(copy, reinterpret_cast<const void*>(address), bytes);
    free_ += (bytes + 7) / 8 * 8;
    return reinterpret_cast<uintptr_t>(copy);
}

/// The frames of a class must be named before it unloads, so they should not wait in a JVM where classes do.
bool SampleBatcher::unloads_classes(const hs_object& object) {
    if (class_epoch_ != object.class_epoch && fired_ns_ != 0)
        unloading_until_ns_ = object.time_ns + kQuietAfterUnloadingNs;
    class_epoch_ = object.class_epoch;
    return object.time_ns < unloading_until_ns_;
}

/// Before JDK 20 new code can take the place of a waiting stack's between two collections. This costs at most one probe
/// for each compilation.
bool SampleBatcher::has_compiled(const hs_alloc& alloc) {
    return std::exchange(compiles_, alloc.compiles) != alloc.compiles;
}

/// A large object may be what the JVM is killed for, and no interval allows for the loss of one that was sure to be
/// sampled. Off the heap, the loss must stay within twice the chance error of the count that has been sent.
bool SampleBatcher::may_be_lost(const hs_object& object, uint64_t like_samples) const {
    if (object.size_bytes >= 4 << 20) return false;
    const bool was_likely = object.weight_bytes < 2 * object.size_bytes;
    if (!HS_IS_OFF_HEAP(object.space)) return !was_likely || object.size_bytes < 64 << 10;
    const uint64_t lost = waiting_blocks_[size_class_of(object)] + 1;
    return !was_likely && lost * lost + 4 * lost <= 4 * like_samples;
}

bool SampleBatcher::add(const hs_alloc& alloc) {
    const uint64_t sp = alloc.native.sp != 0 ? alloc.native.sp : alloc.sp;
    if (alloc.native.sp != 0 && alloc.stack_end - sp > kSmallestStackBytes) return false;
    const uint64_t low = sp - cpu::kStackBytesBelowSp;
    const uint64_t high =
        stacks_.frames_end(sp, alloc.stack_end, reinterpret_cast<uintptr_t>(__builtin_thread_pointer()));
    const size_t frames_bytes = alloc.jvmti_depth * sizeof(hs_frame);
    const size_t bytes = sizeof alloc + (high - low) + frames_bytes + alloc.type.length + alloc.thread_name.length + 16;
    // Native frames are copied in any case.
    const size_t most_bytes = alloc.native.sp != 0 ? 2 * kMaxSampleBytes : kMaxSampleBytes;
    if (sp == 0 || sp + sizeof sp > high || bytes > std::min<size_t>(most_bytes, std::end(buffer_.bytes) - free_))
        return false;

    auto* copy = reinterpret_cast<hs_alloc*>(keep(reinterpret_cast<uintptr_t>(&alloc), sizeof alloc));
    copy->stack_end = high;
    copy->stack_shift = reinterpret_cast<uintptr_t>(free_) - low;
    copy_stack(low + copy->stack_shift, low, high - low);
    free_ += high - low;
    copy->type.address = keep(alloc.type.address, alloc.type.length + 1);
    copy->thread_name.address = keep(alloc.thread_name.address, alloc.thread_name.length + 1);
    if (alloc.jvmti_frames != 0) copy->jvmti_frames = keep(alloc.jvmti_frames, frames_bytes);
    if (waiting_++ == 0) {
        oldest_ = copy;
    } else {
        last_->next = reinterpret_cast<uintptr_t>(copy);
    }
    last_ = copy;
    if (HS_IS_OFF_HEAP(alloc.object.space)) waiting_blocks_[size_class_of(alloc.object)]++;
    added_count_.store(fired_count_.load(std::memory_order_relaxed) + waiting_, std::memory_order_release);
    return true;
}

void SampleBatcher::post(const hs_alloc& alloc, const PauseCounters& pauses, uint64_t like_samples) {
    // Other tracers take one sample at a time, on its own thread.
    if ((heapsnoop_semaphore_alloc | heapsnoop_semaphore_off_heap_alloc) != 0) return fire_sample(alloc);
    const hs_object& object = alloc.object;
    if ((HS_IS_OFF_HEAP(object.space) && pauses.in_pause()) || busy_.exchange(true)) return fire_sample(alloc);
    const bool compiling = has_compiled(alloc);
    const char* const begin = free_;
    if (unloads_classes(object) || compiling || overdue_ || object.thread_kind == HS_VIRTUAL_PARTLY_IN_HEAP ||
        !may_be_lost(object, like_samples) || object.time_ns > fired_ns_ + kGatherNs ||
        waiting_ + 1 == HS_MAX_CHAINED || !add(alloc)) {
        if (waiting_ == 0) {
            fire_sample(alloc);
        } else {
            last_->next = reinterpret_cast<uintptr_t>(&alloc);
            fire_waiting(pauses);
        }
        fired_ns_ = object.time_ns;
    }
    const char* const end = free_;
    busy_ = false;
    if (end > begin) prefetch_next_copy(end, end - begin);
    // The pause may have found the batcher busy.
    if (pauses.in_pause() && try_fire_all(pauses)) heapsnoop_probe_pause();
}

bool SampleBatcher::flush_in_pause(const PauseCounters& pauses, uint64_t (*clock_ns)()) {
    if (busy_.exchange(true)) return false;
    touch_waiting();
    for (const uint64_t deadline_ns = clock_ns() + kPauseBudgetNs; waiting_ != 0 && !overdue_;) {
        fire_some();
        overdue_ = waiting_ != 0 && clock_ns() > deadline_ns;
        overdue_code_epoch_ = pauses.code_epoch;
    }
    const bool needs_help = overdue_;
    busy_ = false;
    return needs_help;
}

void SampleBatcher::flush(const PauseCounters& pauses) {
    for (const uint64_t posted = added_count_; fired_count_ < posted && !try_fire_all(pauses);) usleep(20);
}

}  // namespace helper
