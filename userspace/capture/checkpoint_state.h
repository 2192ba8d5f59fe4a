#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <random>
#include <vector>

#include "capture/stacks/id_remapper.h"

namespace heapsnoop::capture {

/// What a checkpoint must say about a stream: its watched objects, the dead that lived long, and the collections that
/// give evidence and ages. All of it is bounded, the first by the caller.
class CheckpointState {
public:
    static constexpr size_t kMaxDeparted = 2048;
    /// Greater ages are not told apart.
    static constexpr size_t kMaxAge = 256;

    struct Entry {
        uint64_t born_ns, old_since_ns, size_bytes, weight_bytes;
        events::TextId type;
        events::StackId stack;
        events::ThreadId thread;
        events::Space space : 4, birth_space : 4;
        uint8_t bias_percent;
        bool is_promoted;
        bool is_marked;  // for the owner's use
    };
    using LivesById = boost::unordered_flat_map<events::ObjectId, Entry>;

    void add(const events::Sample& sample);
    void add(const events::Free& free);
    void add(const events::Move& move);
    void add(const events::Reweigh& reweigh);
    void add(const events::Collection& collection);
    void add(const events::PastCollection& past);
    void add(const events::Survivor& survivor);
    void add(const events::Departed& departed);

    LivesById& lives() { return lives_; }
    size_t size() const { return lives_.size(); }

    /// Changes all names to those of a new stream, and gives that its checkpoint.
    void carry_over(IdRemapper& renamer, events::Sink& sink);

private:
    void thin_departed();
    void merge_departed(const auto& is_crowded);

    LivesById lives_;
    std::vector<events::ObjectId> promoted_;  // since the last collection
    std::vector<events::Departed> departed_;
    std::deque<events::PastCollection> collections_;
    uint64_t now_ns_ = 0;
    std::minstd_rand random_;
};

}  // namespace heapsnoop::capture
