#pragma once

#include "events/memory_report.h"
#include "hotspot/footprint/class_census.h"
#include "target/memory/jvm_ranges.h"

namespace heapsnoop::target {

/// Measures where a JVM's resident memory is, from outside and while it runs.
class MemoryMeter {
public:
    /// `jvm` must outlive this.
    explicit MemoryMeter(const Jvm& jvm);

    /// Looks at every page. Throws if that cannot be done.
    events::MemoryReport report();

    /// Costs the same for any size of heap, which it takes to be what the kernel counts and no other part has. Unknown
    /// if it fails, as it does once the JVM has ended.
    events::Resident resident();

    /// 0 is unknown. Loaders are counted anew only after classes have come or gone.
    uint32_t classes() const;
    uint32_t class_loaders();

private:
    struct Effort;

    std::optional<events::MemoryReport> measure(const Effort& effort);
    uint64_t counter(size_t index) const { return jvm_.process().at<uint64_t>(class_counters_[index]); }

    const Jvm& jvm_;
    JvmRanges ranges_;
    std::optional<hotspot::ClassCensus> census_;
    std::array<hotspot::Address, 4> class_counters_;  // two of those loaded, and two of those unloaded
    uint64_t class_changes_ = 0;                      // at the last census
};

}  // namespace heapsnoop::target
