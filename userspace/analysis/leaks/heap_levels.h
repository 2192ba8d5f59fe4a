// What the whole heap held, as far as a stream says. Two readings differ by noise, and by garbage that the collector
// left in place, and neither may be taken for growth.
#pragma once

#include <optional>
#include <vector>

#include "analysis/tracked_object.h"

namespace heapsnoop::analysis {

/// The heap after two collections that covered all of it.
struct HeapChange {
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t before_bytes;
    uint64_t after_bytes;
    double noise_bytes;    // of their difference: buffers and pages that are partly filled
    double garbage_bytes;  // the most that the collector may have left in place

    double bytes() const { return static_cast<double>(after_bytes) - static_cast<double>(before_bytes); }
    double doubtful_bytes() const { return std::max(noise_bytes, garbage_bytes); }
    double least_bytes() const { return bytes() - doubtful_bytes(); }
    double most_bytes() const { return bytes() + noise_bytes; }
    /// The JVM gives back the compilers' memory some seconds after their work.
    bool is_level_off_heap() const { return bytes() <= noise_bytes && bytes() >= -4 * noise_bytes; }
};

class HeapLevels {
public:
    /// No more than that was alive then.
    struct Ceiling {
        uint64_t time_ns;
        uint64_t bytes;
    };

    void start(const events::Start& start);
    void add(std::span<const Birth> births);
    void add_ceiling(uint64_t time_ns, uint64_t used_bytes);
    /// `fresh_bytes` were allocated after it began, and are in its reading.
    void add(const events::Collection& collection, double fresh_bytes);

    /// Off the heap the level is counted at every call, and not only after collections. 0 is unknown.
    void add_off_heap_total(uint64_t time_ns, uint64_t bytes) {
        if (bytes != 0) levels_.push_back({time_ns, bytes});
    }

    /// Each is later and lower than the one before.
    const std::vector<Ceiling>& ceilings() const { return ceilings_; }
    /// From the last level up to `from_ns`, or else from the first, which must be before `to_ns`, to the last.
    std::optional<HeapChange> change(uint64_t from_ns, uint64_t to_ns, const History& history) const;
    /// By how much it has grown since the level of that time or its last repeat that freed more, or 0 if there is none.
    double growth_since(uint64_t time_ns) const;

private:
    struct Level {
        uint64_t time_ns;
        uint64_t bytes;
        double fresh_bytes;
        bool is_forced;
        bool is_repeat;  // forced just after another that was

        double used_bytes() const { return static_cast<double>(bytes) + fresh_bytes; }
    };

    const Level& level_at_start(uint64_t from_ns) const;

    std::vector<Ceiling> ceilings_;
    std::vector<Level> levels_;
    uint64_t medium_page_bytes_ = 0;  // of ZGC
    bool uses_medium_pages_ = false;
    events::Collection last_;  // that gave a level
};

}  // namespace heapsnoop::analysis
