#include "fleet/discovery/jvm_discovery.h"

#include <algorithm>

#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr auto kScanPeriod = 2s;
constexpr auto kMaxRescanDelay = 30s;
// A task is deferred to the calling thread only if no other can be started.
constexpr auto kOnAnotherThread = std::launch::async | std::launch::deferred;
constexpr ptrdiff_t kMaxAdmissions = 32;

bool is_done(const auto& future) { return future.valid() && future.wait_for(0s) != std::future_status::timeout; }

}  // namespace

std::vector<Admitted> JvmDiscovery::advance(const Config& config) {
    if (is_done(scan_)) finish_scan(scan_.get(), config);
    if (!scan_.valid() && Clock::now() - scan_started_ >= kScanPeriod) start_scan();

    std::vector<Admitted> ready;
    for (auto pid = admitting_.begin(); pid != admitting_.end();) {
        Candidate& candidate = candidates_[*pid];
        if (!is_done(candidate.admission)) {
            ++pid;
            continue;
        }
        pid = admitting_.erase(pid);
        Admission admission = candidate.admission.get();
        if (auto* admitted = std::get_if<Admitted>(&admission)) {
            candidate.is_traced = true;
            candidate.untraced.reset();
            ready.push_back(std::move(*admitted));
        } else {
            refuse(std::get<Refusal>(std::move(admission)));
        }
    }
    return ready;
}

void JvmDiscovery::start_scan() {
    scan_started_ = Clock::now();
    std::set<pid_t> skipped;
    for (const auto& [pid, candidate] : candidates_) {
        if (candidate.is_traced || candidate.admission.valid() || candidate.next_check > scan_started_)
            skipped.insert(pid);
    }
    scan_ = std::async(kOnAnotherThread, [skipped = std::move(skipped)] {
        Scan scan;
        scan.jvms = target::list_jvms([&](pid_t pid) {
            scan.present.insert(pid);
            return !skipped.contains(pid);
        });
        return scan;
    });
}

void JvmDiscovery::finish_scan(const Scan& scan, const Config& config) {
    std::erase_if(candidates_, [&](const auto& entry) {
        return !scan.present.contains(entry.first) && !entry.second.is_traced && !entry.second.admission.valid();
    });
    for (const pid_t pid : scan.present) {
        Candidate& candidate = candidates_.try_emplace(pid, Candidate{scan_started_, scan_started_}).first->second;
        // The longer a process has been no JVM, the less likely it is to become one.
        if (candidate.next_check <= scan_started_) {
            candidate.next_check =
                scan_started_ + std::min<Clock::duration>((scan_started_ - candidate.first_seen) / 4, kMaxRescanDelay);
        }
    }
    for (const target::JvmProcessInfo& process : scan.jvms) {
        Candidate& candidate = candidates_[process.pid];
        if (!candidate.untraced)
            candidate.untraced = refusal(process, "attaching", "heapsnoop is attaching to it").untraced;
        candidate.next_check = scan_started_;
        if (std::ssize(admitting_) == kMaxAdmissions) continue;
        admitting_.insert(process.pid);
        candidate.admission = std::async(kOnAnotherThread, prepare, config, process);
    }
}

void JvmDiscovery::refuse(Refusal refusal) {
    Candidate& candidate = candidates_[static_cast<pid_t>(refusal.untraced.pid)];
    const exporting::Untraced& now = refusal.untraced;
    if (now.kind != "young" && (!candidate.untraced || candidate.untraced->reason != now.reason)) {
        log_line("not tracing process {} ({}): {}", now.pid, now.main, now.reason);
    }
    candidate.is_traced = false;
    candidate.next_check = Clock::now() + refusal.retry_after;
    candidate.untraced = std::move(refusal.untraced);
}

void JvmDiscovery::reconsider() {
    for (auto& [pid, candidate] : candidates_) candidate.next_check = {};
}

std::vector<exporting::Untraced> JvmDiscovery::untraced() const {
    std::vector<exporting::Untraced> all;
    for (const auto& [pid, candidate] : candidates_) {
        if (candidate.untraced) all.push_back(*candidate.untraced);
    }
    return all;
}

}  // namespace heapsnoop::fleet
