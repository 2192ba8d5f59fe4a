#pragma once

#include <deque>

#include "capture/stacks/id_remapper.h"
#include "events/long_lived.h"
#include "events/tracker.h"

namespace heapsnoop::capture {

/// What a checkpoint must say about a stream: its watched objects, the dead that lived long, and the collections that
/// give evidence and ages. All of it is bounded, the first by the caller.
class CheckpointState {
public:
    /// Greater ages are not told apart.
    static constexpr size_t kMaxAge = 256;

    struct Object : events::WatchedObject {
        events::TextId type = 0;
        events::StackId stack = 0;
        events::ThreadId thread = 0;
        // Until a Thinner has refined it, the stream has it at no less than this weight, or not at all.
        uint32_t coarse_weight_bytes = 0;
        uint8_t priority_bits = 0;  // the width of its priority
        bool is_held_back = false;
        bool is_marked = false;  // for the owner's use

        uint64_t stream_weight_bytes() const {
            return is_held_back ? 0 : std::max<uint64_t>(weight_bytes, coarse_weight_bytes);
        }
        events::Survivor as_survivor(events::ObjectId id) const;
    };
    static_assert(sizeof(Object) == 56);

    void add(const events::Sample& sample);
    void add(const events::Survivor& survivor);
    void add(const events::Free& free);
    void add(const events::OffHeapFree& free);
    void add(const events::Move& move) { objects_.add(move); }
    void add(const events::Reweigh& reweigh) { objects_.add(reweigh); }
    void add(const events::Collection& collection) { remember(objects_.add(collection)); }
    void add(const events::PastCollection& past) { remember(objects_.add(past)); }
    void add(const events::Departed& departed) { dead_.add(departed, now_ns_); }

    void limit_departed(size_t count) { dead_.limit(count); }

    events::Tracker<Object>& objects() { return objects_; }
    size_t size() const { return objects_.size(); }

    /// Changes all names to those of a new stream, and gives that its checkpoint, without the objects held back.
    void carry_over(IdRemapper& remapper, events::Sink& sink);

private:
    void watch(const events::Sample& sample, const auto& event);
    void record_death(const auto& free);
    void remember(const events::NumberedCollection& latest);

    events::Tracker<Object> objects_;
    events::LongLivedDead dead_;
    std::deque<events::NumberedCollection> collections_;
    uint64_t now_ns_ = 0;
};

}  // namespace heapsnoop::capture
