// Whether the daemon traces a JVM, and getting it ready. These calls may wait for the JVM, so they run on a thread
// each.
#pragma once

#include <memory>
#include <variant>

#include "fleet/config.h"
#include "fleet/status.h"
#include "target/discovery.h"
#include "target/helper.h"

namespace heapsnoop::fleet {

struct Admitted {
    target::Sighting sighting;
    std::unique_ptr<target::Jvm> jvm;
    Labels labels;
    std::optional<target::Helper> helper;  // after `prepare`
};

struct Refusal {
    Untraced untraced;
    std::chrono::nanoseconds retry_after;
};

using Admission = std::variant<Admitted, Refusal>;

Refusal refusal(const target::Sighting& sighting, std::string kind, std::string reason,
                std::chrono::nanoseconds retry_after = std::chrono::minutes(1));

/// Only reads, and of an excluded JVM only its command line.
Admission examine(const Config& config, const target::Sighting& sighting);

/// The same, and then loads the helper and checks that it answers.
Admission prepare(const Config& config, const target::Sighting& sighting);

}  // namespace heapsnoop::fleet
