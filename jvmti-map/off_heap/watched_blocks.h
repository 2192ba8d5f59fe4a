#pragma once

#include "jvmti-map/base/watch_threshold.h"
#include "jvmti-map/liveness/change_reporter.h"

namespace helper::off_heap {

/// The sampled blocks whose ends are awaited. Any thread adds and ends them, also in a signal handler or after a fork,
/// so none takes a lock or waits. The helper's thread reports them, and only then is a slot used again.
///
/// A slot's key is one of the states, or else stands for a watched block in a way that the derived class chooses.
template <uint32_t kSlots, uint32_t kCapacity>
class WatchedBlocks {
public:
    uint32_t size() const { return count_; }
    bool is_crowded() const { return count_ >= threshold_.crowded_count(); }

    // These are for the helper's thread.

    /// With an interval of 0 it admits none, and drops those that it can.
    void configure(uint32_t interval_bytes) {
        threshold_.configure(interval_bytes, kCapacity);
        if (interval_bytes != 0) return;
        threshold_.reset();
        for_each([&](uint32_t slot, uint64_t key) {
            if (key == kFreed || key >= kFirstKey) vacate(slot, key);
        });
    }

    /// Reading all keys would push the program's data out of the CPU's cache.
    void report_frees(ChangeReporter& reporter) {
        ChangeBatch batch(reporter, HS_BATCH_OFF_HEAP_FREE);
        const auto report = [&](uint32_t slot, uint64_t key) {
            if (key != kFreed) return;
            const Details& block = details_[slot];
            batch.add(
                describe(slot, std::min<uint64_t>((block.freed_ns - block.born_ns) / 1000, HS_MAX_WATCH_WEIGHT_BYTES)));
            vacate(slot, key);
        };
        for (uint32_t group = 0; group < kSlots / kGroupSlots; group++) {
            if (has_freed_[group] && has_freed_[group].exchange(false))
                for_each(report, group * kGroupSlots, (group + 1) * kGroupSlots);
        }
    }

    /// Thins the table by one step if it is crowded, and admits more again when it has long had room.
    void balance(ChangeReporter& reporter) {
        threshold_.relax(count_, now_ns());
        if (!threshold_.raise(count_)) return;
        const uint64_t threshold = threshold_.raised_bytes();
        ChangeBatch batch(reporter, HS_BATCH_REWEIGH);
        for_each([&](uint32_t slot, uint64_t key) {
            Details& block = details_[slot];
            if (key < kFirstKey || block.weight_bytes >= threshold) return;
            if (block.priority_bytes >= threshold) return batch.add(describe(slot, block.weight_bytes = threshold));
            if (const hs_change dropped = describe(slot, 0); vacate(slot, key)) batch.add(dropped);
        });
    }

    void list(ChangeBatch& batch) {
        for_each([&](uint32_t slot, uint64_t key) {
            if (key != kClaimed) batch.add(describe(slot, details_[slot].weight_bytes));
        });
    }

protected:
    enum State : uint64_t {
        kEmpty,
        kClaimed,
        kHeld,  // by a thread that is announcing the block, or may be about to free it
        kFreed,
        kFirstKey,
    };
    static constexpr uint32_t kNone = kSlots;

    /// In an index of the derived class: a slot plus one. It is cleared when that slot is vacated.
    using Link = std::atomic<uint16_t>;

    struct Details {
        uint64_t id : 56, space : 8;
        uint64_t weight_bytes, priority_bytes;
        uint64_t born_ns, freed_ns;
        Link* link;  // may be null
    };

    /// Takes the next empty slot from `first` on, and sets `alloc.object.watch_weight_bytes`. The slot is then held.
    uint32_t admit(uint32_t first, hs_alloc& alloc) {
        hs_object& object = alloc.object;
        const uint64_t threshold = threshold_.for_newcomer(count_);
        if (!threshold_.is_admitting() || alloc.priority_bytes < threshold) return kNone;
        for (uint32_t tried = 0; tried < kSlots; tried++) {
            const uint32_t slot = (first + tried) % kSlots;
            if (!change(slot, kEmpty, kClaimed)) continue;
            count_++;
            object.watch_weight_bytes =
                std::min<uint64_t>(std::max<uint64_t>(object.weight_bytes, threshold), HS_MAX_WATCH_WEIGHT_BYTES);
            details_[slot] = {object.id, object.space, object.watch_weight_bytes, alloc.priority_bytes, object.time_ns};
            keys_[slot] = kHeld;
            return slot;
        }
        return kNone;
    }

    bool change(uint32_t slot, uint64_t from, uint64_t to) {
        return keys_[slot].load(std::memory_order_relaxed) == from && keys_[slot].compare_exchange_strong(from, to);
    }

    /// For a slot that is held.
    void mark_freed(uint32_t slot) {
        details_[slot].freed_ns = now_ns();
        keys_[slot] = kFreed;
        has_freed_[slot / kGroupSlots] = true;
    }

    hs_change describe(uint32_t slot, uint64_t amount) const {
        return {details_[slot].id, amount, 0, details_[slot].space};
    }

    void for_each(auto visit, uint32_t first = 0, uint32_t end = kSlots) {
        for (uint32_t slot = first; slot < end && count_ != 0; slot++) {
            if (const uint64_t key = keys_[slot].load(std::memory_order_acquire); key != kEmpty) visit(slot, key);
        }
    }

    alignas(64) std::atomic<uint64_t> keys_[kSlots]{};
    Details details_[kSlots]{};

private:
    static constexpr uint32_t kGroupSlots = 32;
    static_assert(kSlots % kGroupSlots == 0);

    bool vacate(uint32_t slot, uint64_t key) {
        if (!change(slot, key, kClaimed)) return false;
        if (uint16_t own = slot + 1; Link* link = details_[slot].link) link->compare_exchange_strong(own, 0);
        keys_[slot] = kEmpty;
        count_--;
        return true;
    }

    WatchThreshold threshold_;
    std::atomic<uint32_t> count_;
    std::atomic<bool> has_freed_[kSlots / kGroupSlots]{};
};

}  // namespace helper::off_heap
