// The JDKs in which a bug of their own makes one of heapsnoop's calls fatal.
#pragma once

#include <optional>

#include "target/jvm.h"
#include "util/error.h"

namespace heapsnoop::target {

/// Why no perf map or jitdump may be asked of this JVM, if that is so.
std::optional<Error> perf_map_refusal(const Jvm& jvm);

}  // namespace heapsnoop::target
