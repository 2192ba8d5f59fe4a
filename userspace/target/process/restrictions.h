// What can keep even root from tracing. Each refusal is a cause and, after a semicolon, a remedy.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace heapsnoop::target {

/// The calls that heapsnoop cannot do without, and that seccomp filters commonly refuse.
enum class SystemCall : uint8_t {
    kBpf,
    kPerfEventOpen,
    kPidfdOpen,
    kPidfdGetfd,
    kPidfdSendSignal,
    kOpenat2,
    kPtrace,
    kProcessVmReadv,
};

bool has_seccomp_filter();

/// Tries the call with arguments that make it do nothing. Under a filter a child does, since that may be killed.
std::optional<std::string> refusal_of(SystemCall call);

/// Throws that refusal.
void require_system_call(SystemCall call);

/// Whether Yama keeps everybody out of other processes' memory.
std::optional<std::string> yama_refusal();

}  // namespace heapsnoop::target
