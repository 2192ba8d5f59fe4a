#pragma once

#include <string_view>

#include "export/labels.h"
#include "fleet/config/config.h"
#include "target/jvm.h"

namespace heapsnoop::fleet {

/// No label is longer.
inline constexpr size_t kMaxLabelBytes = 253;

/// Reads only local files, and nothing of the JVM's environment or arguments goes into a label.
exporting::Labels label(const target::Jvm& jvm, const events::Start& start, const Config& config);

/// The class as it is, or the file without its directory, extension and version, which change between releases.
std::string service_of_main(std::string_view main);

/// From the text of /proc/PID/mountinfo. Empty if it does not say.
std::string container_name_in(std::string_view mountinfo, std::string_view pod_uid);

/// Empty where the cgroups do not say.
struct Placement {
    std::string container;  // 64 hexadecimal digits
    std::string pod_uid;

    /// From the text of /proc/PID/cgroup.
    static Placement parse(std::string_view cgroups);
};

}  // namespace heapsnoop::fleet
