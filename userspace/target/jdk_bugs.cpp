#include "target/jdk_bugs.h"

namespace heapsnoop::target {

// A compiled method can be unloaded while its CompiledMethodLoad event waits (JDK-8173361, JDK-8212160). Both were
// fixed in JDK 14, and in the updates 11.0.10 and 13.0.7. JDK 12 had ended by then.
std::optional<Error> perf_map_refusal(const Jvm& jvm) {
    const int major = jvm.major_version();
    if (major >= 14) return std::nullopt;
    const int update = jvm.update_version();
    if ((major == 11 && update >= 10) || (major == 13 && update >= 7)) return std::nullopt;
    return Error(
        "process {} runs JDK {}.0.{}, which can crash when it lists its compiled code for a perf map (JDK-8173361); "
        "run the program on JDK {} or later",
        jvm.process().pid(), major, update, major == 11 ? "11.0.10" : "13.0.7");
}

}  // namespace heapsnoop::target
