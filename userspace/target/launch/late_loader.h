#pragma once

#include <sys/types.h>

#include <functional>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace heapsnoop::target {

/// Attaches to the JVMs of a command that had to start without the helper. Each attach has a thread, since it waits
/// for its JVM.
class LateLoader {
public:
    struct Outcome {
        pid_t pid;
        std::optional<std::string> failure;
    };

    /// Never blocks. Starts on the new JVMs among the processes that `is_ours` picks, and gives one finished attach.
    /// A JVM that ends first has no outcome.
    std::optional<Outcome> advance(const std::function<bool(pid_t)>& is_ours);

    bool is_busy() const { return !attaching_.empty(); }

private:
    std::set<pid_t> settled_;  // strangers, and JVMs that have had their attach
    std::map<pid_t, std::future<std::optional<Outcome>>> attaching_;
};

}  // namespace heapsnoop::target
