#include "capture/bpf/loading.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <cstdlib>

#include "target/locked_memory.h"
#include "target/privileges.h"
#include "util/error.h"
#include "util/fd.h"

namespace heapsnoop::capture {
namespace {

int print_libbpf_message(libbpf_print_level level, const char* format, va_list arguments) {
    return level == LIBBPF_WARN && std::getenv("HEAPSNOOP_BPF_LOG") != nullptr ? vfprintf(stderr, format, arguments)
                                                                               : 0;
}

}  // namespace

bool needs_basic_programs() {
    static const bool answer = [] {
        libbpf_set_print(print_libbpf_message);
        target::lift_locked_memory_limit();
        const Fd program = target::load_idle_uprobe_program(0, BPF_F_SLEEPABLE);
        // The basic programs are not safe on a kernel that has refused this one for another reason.
        require_loaded(program || errno == EINVAL);
        return !program;
    }();
    return answer;
}

void require_loaded(bool condition) {
    if (condition) return;
    const int error = errno;
    // The verifier says EACCES too, and a security module would have stopped the check of privileges.
    throw Error("the kernel refused heapsnoop's eBPF programs ({}); {}", std::strerror(error),
                error == EPERM ? target::remedy_for_denial(error)
                               : "run `heapsnoop doctor`, or set HEAPSNOOP_BPF_LOG=1 for the kernel's reasons");
}

int map_fd(const BpfObject& object, const char* name) { return bpf_object__find_map_fd_by_name(object.get(), name); }

}  // namespace heapsnoop::capture
