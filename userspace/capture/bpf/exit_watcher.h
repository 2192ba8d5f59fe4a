#pragma once

#include <optional>

#include "bpf/protocol.h"
#include "target/process/process.h"

namespace heapsnoop::capture {

/// Learns how processes end. Where the kernel has no BTF, or refuses the program, it learns nothing.
class ExitWatcher {
public:
    /// For the basic program libbpf parses the kernel's BTF, which takes half as long as the rest of heapsnoop's start.
    explicit ExitWatcher(bool is_basic);

    bool works() const { return static_cast<bool>(link_); }

    /// An index is below HS_MAX_JVMS, and stands for the last process that was given with it.
    void watch(uint32_t index, const target::Process& process) const;
    std::optional<hs_exit> exit(uint32_t index) const;

private:
    Fd exits_, link_;
    Fd traced_;  // the basic program has none
};

}  // namespace heapsnoop::capture
