#pragma once

#include <functional>
#include <list>

#include "fleet/discovery/jvm_discovery.h"
#include "fleet/full_heap_searches.h"
#include "fleet/traced_jvm.h"
#include "util/signals/stop_signals.h"

namespace heapsnoop::fleet {

/// Traces every admitted JVM on the host with one set of programs, on one thread.
class Daemon {
public:
    /// Gives the settings at the start and at each SIGHUP, or throws.
    using Configure = std::function<Config()>;

    explicit Daemon(Configure configure);

    /// Until SIGTERM or Ctrl-C. Then it ends every recording, detaches, and gives the receivers a moment.
    void run();

private:
    void step();
    void charge(Clock::duration cpu);
    void admit(Admitted admitted);
    void run_timers();
    void drop(TracedJvm& jvm, Refusal refusal);
    void remove_ended();
    void reload();

    StopSignals signals_;  // before any thread is started
    Configure configure_;
    Config config_;
    Store store_;
    exporting::Exporters exporters_;
    capture::BpfPrograms programs_;
    JvmDiscovery discovery_;
    std::list<TracedJvm> traced_;
    FullHeapSearches searches_;
    uint64_t last_trace_id_ = 0;
    Clock::time_point timers_due_, reloaded_at_ = Clock::time_point::min();
};

}  // namespace heapsnoop::fleet
