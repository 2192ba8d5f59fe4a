#include "capture/stacks/walker_trial.h"

#include <algorithm>

namespace heapsnoop::capture {
namespace {

constexpr uint64_t kAgreementsToTrust = 8;
/// A walk can fail on a sound layout too, when code is unloaded.
constexpr uint64_t kFailuresToDistrust = 256;
constexpr size_t kMaxRememberedStacks = 4096;

}  // namespace

void WalkerTrial::note_stack(uint64_t id, std::span<const hs_frame> frames) {
    if (verdict_ != Verdict::kOpen) return;
    const auto tells = [&](const hs_frame& frame) {
        return (frame.detail & HS_COMPILED) != 0 || (!needs_compiled_frames_ && frame.detail != 0);
    };
    if (telling_stacks_.size() == kMaxRememberedStacks) telling_stacks_.clear();
    if (std::ranges::any_of(frames, tells)) telling_stacks_.insert(id);
}

void WalkerTrial::observe(uint64_t walked_id, Outcome outcome) {
    if (verdict_ != Verdict::kOpen) return;
    if (outcome == Outcome::kAgreed && telling_stacks_.contains(walked_id)) agreed_++;
    if (outcome == Outcome::kFailed) failed_++;
    if (outcome == Outcome::kDiffered || failed_ == kFailuresToDistrust) {
        verdict_ = Verdict::kDistrusted;
    } else if (agreed_ >= kAgreementsToTrust + 4 * failed_) {
        verdict_ = Verdict::kTrusted;
    }
}

}  // namespace heapsnoop::capture
