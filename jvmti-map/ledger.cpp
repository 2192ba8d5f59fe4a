#include "jvmti-map/ledger.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace helper {
namespace {

// In kept samples. With fewer than one thread's end per kDoubtPerEnd of them, the repeats are too long to matter.
constexpr int64_t kDoubtPerEnd = 1024, kLeastDoubt = 4 * kDoubtPerEnd, kMostDoubt = 8 * kDoubtPerEnd;
constexpr uint32_t kBriefEvents = 64;
constexpr double kInstalments = 16;
constexpr double kMaxInheritedBytes = 32 << 20;

std::atomic<int64_t> doubt;
std::atomic<int64_t> inherited_bytes;

}  // namespace

bool Ledger::draws_repeat() { return doubt.load(std::memory_order_relaxed) > kLeastDoubt; }

void Ledger::count_kept_sample() {
    if (doubt.load(std::memory_order_relaxed) > 0) doubt--;
}

void Ledger::reset() { doubt = inherited_bytes = 0; }

double Ledger::settle(double weight_bytes, double size_bytes, double passed_bytes, bool fine) {
    owed_bytes_ += passed_bytes - weight_bytes;
    const double beyond_bytes = weight_bytes - size_bytes;
    double paid_bytes = 0;
    if (events_ >= kBriefEvents) {
        paid_bytes = std::clamp(owed_bytes_ / kInstalments, -beyond_bytes / 2, beyond_bytes / 2);
    } else if (fine) {
        if (events_ == 0) {
            const auto share_bytes = static_cast<int64_t>(static_cast<double>(inherited_bytes) / kInstalments);
            inherited_bytes -= share_bytes;
            // Each event is paid the bytes before it, so a thread's first site loses what lies between its last event
            // and its end. That is on average what a thread leaves at its own end. Any more is spread out.
            const double first_bytes = std::clamp(static_cast<double>(share_bytes), 0.0, 2 * beyond_bytes);
            owed_bytes_ += first_bytes;
            inheritance_bytes_ = static_cast<double>(share_bytes) - first_bytes;
        }
        const double instalment_bytes = inheritance_bytes_ / kInstalments;
        inheritance_bytes_ -= instalment_bytes;
        owed_bytes_ += instalment_bytes;
        paid_bytes = std::clamp(owed_bytes_, -beyond_bytes, kInstalments * beyond_bytes);
    }
    events_ = std::min(events_ + 1, kBriefEvents);
    owed_bytes_ -= paid_bytes;
    return weight_bytes + paid_bytes;
}

void Ledger::close(double passed_bytes) const {
    if (doubt < kMostDoubt) doubt += kDoubtPerEnd;
    const double left_bytes = owed_bytes_ + inheritance_bytes_ + passed_bytes;
    if (events_ < kBriefEvents && std::abs(static_cast<double>(inherited_bytes) + left_bytes) < kMaxInheritedBytes) {
        inherited_bytes += static_cast<int64_t>(left_bytes);
    }
}

}  // namespace helper
