#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>

#include "bpf/protocol.h"

namespace heapsnoop::capture {

/// Decides whether the eBPF walker can be trusted on one JVM. Until then each stack is taken with JVMTI too.
class WalkerTrial {
public:
    enum class Verdict : uint8_t { kOpen, kTrusted, kDistrusted };
    enum class Outcome : uint8_t { kAgreed, kDiffered, kFailed };

    /// Where the JVM compiles, only stacks with a compiled frame show enough of its layout.
    explicit WalkerTrial(bool jvm_compiles) : needs_compiled_frames_(jvm_compiles) {}

    void note_stack(uint64_t id, std::span<const hs_frame> frames);
    /// For a sample of which JVMTI has given the whole stack.
    void observe(uint64_t walked_id, Outcome outcome);

    Verdict verdict() const { return verdict_; }

private:
    bool needs_compiled_frames_;
    std::unordered_set<uint64_t> telling_stacks_;
    uint64_t agreed_ = 0, failed_ = 0;
    Verdict verdict_ = Verdict::kOpen;
};

/// The stacks of virtual threads end in frames of their own, so agreement on other threads does not vouch for them.
struct WalkerTrials {
    explicit WalkerTrials(bool jvm_compiles) : platform(jvm_compiles), virtual_threads(jvm_compiles) {}

    WalkerTrial& of(bool is_virtual) { return is_virtual ? virtual_threads : platform; }

    WalkerTrial platform, virtual_threads;
};

}  // namespace heapsnoop::capture
