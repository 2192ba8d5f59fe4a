#pragma once

#include <future>
#include <map>
#include <set>

#include "fleet/discovery/admission.h"
#include "util/wait.h"

namespace heapsnoop::fleet {

/// Finds the JVMs that should be traced, gets them ready, and remembers why the others are not. Whatever touches
/// another process runs on another thread, so one that is stuck holds up nothing else.
class JvmDiscovery {
public:
    /// Never blocks. Gives the JVMs that have become ready; each is left alone until `release`.
    std::vector<Admitted> advance(const Config& config);

    void release(pid_t pid) { candidates_.erase(pid); }
    void refuse(Refusal refusal);

    /// After a change of the rules.
    void reconsider();

    std::vector<exporting::Untraced> untraced() const;

private:
    struct Candidate {
        Clock::time_point first_seen, next_check;
        std::optional<exporting::Untraced> untraced;
        std::future<Admission> admission;
        bool is_traced = false;
    };
    struct Scan {
        std::set<pid_t> present;
        std::vector<target::JvmProcessInfo> jvms;
    };

    void start_scan();
    void finish_scan(const Scan& scan, const Config& config);

    std::map<pid_t, Candidate> candidates_;  // every process, since any may yet become a JVM
    std::set<pid_t> admitting_;
    std::future<Scan> scan_;
    Clock::time_point scan_started_;
};

}  // namespace heapsnoop::fleet
