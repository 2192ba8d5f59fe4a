#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/lease.h"
#include "jvmti-map/search/protocol.h"
#include "util/error.h"

namespace heapsnoop::capture {

namespace search = helper::search;

/// A search of one JVM's heap, on a lease of its own. The helper serves no other request meanwhile, and gives the
/// search up if it is left waiting for a few seconds. All that the JVM sends is bounded, and none of it is trusted.
class HeapSearch {
public:
    struct Limits {
        std::chrono::nanoseconds pause;
        uint64_t memory_bytes;
        std::chrono::nanoseconds estimated_tail{};  // see Command::tail_ns
    };
    struct Answer {
        search::Outcome outcome{};
        std::string text;
        std::vector<search::Edge> edges;
        std::vector<search::Hit> hits;
        std::vector<search::Count> counts;
    };

    /// Lists the classes, with no pause.
    explicit HeapSearch(const target::Helper& helper);
    HeapSearch(const HeapSearch&) = delete;
    HeapSearch& operator=(const HeapSearch&) = delete;
    /// Waits briefly for the helper to drop its tags.
    ~HeapSearch();

    /// Indexed by type.
    const std::vector<std::string>& class_names() const { return class_names_; }
    const std::string& class_name(uint32_t type) const { return class_names_[type < class_names_.size() ? type : 0]; }
    uint64_t heap_used_bytes() const { return heap_used_bytes_; }

    /// Returns how many of the objects are still watched. The ids must rise.
    uint64_t aim_at_objects(std::span<const uint64_t> ids) { return aim(search::Verb::kAimAtObjects, ids); }
    void aim_at_classes(std::span<const uint64_t> types) { aim(search::Verb::kAimAtClasses, types); }

    /// Keeps walks from entering an instance of a class. Throws `refusal` if the JVM may have one, and so does a later
    /// walk that meets the first.
    void forbid_class(std::string_view name, const Error& refusal);

    // Each of these pauses the JVM once.
    Answer walk(const Limits& limits, uint64_t skip);
    Answer count(const Limits& limits);
    Answer collect();

    /// The name of an edge's field, or the class and name of its method. "?" if the JVM no longer knows.
    const std::string& member_name(const search::Edge& edge);

private:
    uint64_t aim(search::Verb verb, std::span<const uint64_t> ids);
    Answer ask(const search::Command& command);
    Answer read_answer(std::chrono::nanoseconds limit, uint64_t limit_bytes);

    pid_t pid_;
    Lease lease_;
    std::vector<std::string> class_names_{"[loaded during the search]"};
    std::map<std::pair<uint32_t, uint32_t>, std::string> member_names_;
    uint64_t heap_used_bytes_ = 0;
    std::optional<Error> refusal_;
};

}  // namespace heapsnoop::capture
