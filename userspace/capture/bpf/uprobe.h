#pragma once

#include <cstdint>
#include <vector>

#include "target/attach/helper.h"
#include "util/fd.h"

struct bpf_program;

namespace heapsnoop::capture {

/// Before the program is loaded.
void prepare_for_probes(bpf_program* program);

/// Runs the program on the helper's probes, in that JVM alone, until the result is closed.
std::vector<Fd> attach_probes(const target::Helper& helper, int program_fd, uint32_t jvm_index);

/// How far into each probe's function this CPU and kernel are best served.
uint64_t probe_site();

}  // namespace heapsnoop::capture
