// The kernel's three ways to run a program at a place in a file. The attachments last until their results are closed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "util/fd.h"

struct bpf_program;

namespace heapsnoop::capture {

/// A file as one process has it mapped. No other process is probed.
struct ProbedFile {
    std::string path;
    pid_t pid;
};

struct Uprobe {
    uint64_t offset;
    uint64_t cookie;
};

/// Before the program is loaded. Throws if a seccomp filter would keep it from being attached.
void prepare_for_uprobes(bpf_program* program);

std::vector<Fd> attach_with_cookies(const ProbedFile& file, std::span<const Uprobe> uprobes, int program_fd);
Fd attach_without_cookie(const ProbedFile& file, uint64_t offset, int program_fd);

/// How far into each probe's function this CPU and kernel are best served.
uint64_t probe_site();

}  // namespace heapsnoop::capture
