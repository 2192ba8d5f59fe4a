#include "capture/bpf/kernel_check.h"

#include <sys/mman.h>

#include "capture/bpf/exit_watcher.h"
#include "capture/bpf/probe_programs.h"
#include "capture/bpf/programs.h"
#include "util/error.h"

namespace heapsnoop::capture {
namespace {

void load_and_attach() {
    const ProbePrograms programs(kDefaultRingBytes);
    const Fd file(memfd_create("heapsnoop-doctor", MFD_CLOEXEC));
    if (!file || ftruncate(file.get(), getpagesize()) != 0)
        throw Error("cannot make a file in memory to try a uprobe on ({}); allow memfd_create", errno_text());
    const Uprobe at_start[] = {{}};
    programs.attach({target::descriptor_path(file), getpid()}, at_start);
}

}  // namespace

std::vector<target::Requirement> check_programs() {
    try {
        load_and_attach();
    } catch (const Error& error) {
        return {{.name = "programs", .problem = error.what()}};
    }
    std::vector<target::Requirement> findings{{"programs", "heapsnoop's eBPF programs load and attach"}};
    const auto limit = [&](const char* name, const char* text) { findings.push_back({name, text, {}, true}); };
    if (needs_basic_programs()) {
        limit("programs",
              "this kernel has no sleepable uprobes, so a stack in memory that is swapped out or marked by NUMA "
              "balancing is [incomplete]; while that is frequent, JVMTI takes the stacks");
    }
    if (!ExitWatcher(needs_basic_programs()).works()) {
        limit("exits", access("/sys/kernel/btf/vmlinux", R_OK) != 0
                           ? "the kernel has no BTF, so a recording cannot say how its JVM ended"
                           : "the kernel refuses the program for exits, so a recording cannot say how its JVM ended");
    }
    return findings;
}

}  // namespace heapsnoop::capture
