#pragma once

#include <optional>

#include "bpf/protocol.h"
#include "capture/bpf/loading.h"
#include "target/process/process.h"

namespace heapsnoop::capture {

/// Learns how processes end. Where the kernel has no BTF, or refuses the program, it learns nothing.
class ExitWatcher {
public:
    /// Parsing the kernel's BTF takes as long as all the rest of heapsnoop's start.
    explicit ExitWatcher(bool is_basic);

    bool works() const { return object_ != nullptr; }

    /// An index is below HS_MAX_JVMS, and stands for the last process that was given with it.
    void watch(uint32_t index, const target::Process& process) const;
    std::optional<hs_exit> exit(uint32_t index) const;

private:
    bool is_basic_;
    BpfObject object_;
};

}  // namespace heapsnoop::capture
