#pragma once

#include <string>
#include <vector>

#include "hotspot/kotlin_lines.h"
#include "target/jvm.h"
#include "vmstructs/threads.h"

namespace heapsnoop::target {

/// The layouts that a tracing reads a JVM by, and what heapsnoop does without where one is not confirmed.
struct Layouts {
    struct FeatureOff {
        events::Feature feature;
        std::string cause;  // "nmethod::_state is missing"
    };

    /// `unconfirmed` is from the state of the helper, which checks more than can be seen from outside; 0 without one.
    Layouts(const Jvm& jvm, uint64_t unconfirmed);

    vmstructs::Confirmed<vmstructs::ThreadList> threads;
    vmstructs::Confirmed<vmstructs::ThreadCounters> thread_counters;
    vmstructs::Confirmed<hotspot::CodeLayout> code;
    vmstructs::Confirmed<hotspot::SourceMapLayout> source_maps;
    std::vector<FeatureOff> features_off;
    /// On generational ZGC without its tables, only handles can follow objects, and they keep garbage alive there.
    bool needs_z_handles = false;
};

}  // namespace heapsnoop::target
