// Whether the daemon traces a JVM, and getting it ready. These calls may wait for the JVM, so they run on a thread
// each.
#pragma once

#include <memory>
#include <variant>

#include "export/status.h"
#include "fleet/config/config.h"
#include "target/attach/helper.h"
#include "target/discovery.h"

namespace heapsnoop::fleet {

struct Admitted {
    target::JvmProcessInfo process;
    std::unique_ptr<target::Jvm> jvm;
    exporting::Labels labels;
    std::optional<target::Helper> helper;  // after `prepare`
};

struct Refusal {
    exporting::Untraced untraced;
    std::chrono::nanoseconds retry_after;
};

using Admission = std::variant<Admitted, Refusal>;

Refusal refusal(const target::JvmProcessInfo& process, std::string kind, std::string reason,
                std::chrono::nanoseconds retry_after = std::chrono::minutes(1));

/// Only reads, and of an excluded JVM only its command line.
Admission examine(const Config& config, const target::JvmProcessInfo& process);

/// The same, and then loads the helper and checks that it answers.
Admission prepare(const Config& config, const target::JvmProcessInfo& process);

}  // namespace heapsnoop::fleet
