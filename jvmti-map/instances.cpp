#include "jvmti-map/instances.h"

#include "cpu.h"

hs_state heapsnoop_state{.control_fd = -1};

namespace helper {

HS_APART constinit Tables tables{};
constinit Instances instances{};

PerThread& this_thread() {
    static constinit thread_local PerThread own{};
    return *opaque(&own);
}

}  // namespace helper
