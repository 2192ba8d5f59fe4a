#pragma once

#include <span>
#include <vector>

#include "capture/bpf/loading.h"
#include "capture/bpf/uprobe.h"

namespace heapsnoop::capture {

/// The program that runs on the helper's probes, as this kernel can have it, and its maps.
class ProbePrograms {
public:
    explicit ProbePrograms(uint64_t ring_bytes);

    int map(const char* name) const { return map_fd(object_, name); }

    /// Runs the program at these places of a file, in that process alone, until the result is closed.
    std::vector<Fd> attach(const ProbedFile& file, std::span<const Uprobe> uprobes) const;

private:
    Fd attach_relay(const ProbedFile& file, const Uprobe& uprobe) const;

    BpfObject object_;
    int program_fd_;
};

}  // namespace heapsnoop::capture
