#pragma once

#include "capture/session.h"
#include "export/exporters.h"
#include "fleet/cost_limit.h"
#include "fleet/discovery/admission.h"
#include "fleet/store/segment.h"
#include "fleet/table_limit.h"

namespace heapsnoop::fleet {

/// One JVM for as long as the daemon traces it: its session, cut into segments and export windows.
class TracedJvm {
public:
    /// Sampling is on when this returns. The references must outlive it. No two have the same `trace_id`.
    TracedJvm(uint64_t trace_id, Admitted admitted, const Config& config, capture::BpfPrograms& programs, Store& store,
              exporting::Exporters& exporters);

    const target::JvmProcessInfo& process() const { return admitted_.process; }
    const target::Jvm& jvm() const { return *admitted_.jvm; }
    capture::Session& session() { return session_; }
    Segment& segment() { return *segment_; }
    std::vector<int> fds() const { return session_.fds(); }

    /// Handles the JVM's notices. Once it has ended, publishes the last window.
    void service();

    /// Ends the window or the segment if it is due, and keeps its tables within the room. For about once a second.
    void run_timers(const Config& config, const TableRoom& room);
    Tables tables() const;

    /// The elapsed time that it has taken since the last `charge`.
    Clock::duration uncharged_time() const { return time_taken() - charged_time_; }
    /// Counts the CPU time that this has cost towards its budget.
    void charge(Clock::duration cpu, size_t jvms);

    void prepare_stop() { session_.prepare_stop(); }
    void stop();
    bool ended() const { return session_.ended(); }
    bool has_file() const { return segment_->has_file(); }

    /// Whether it has lately taken so much time that the other JVMs could suffer. For about once a second.
    bool is_too_costly() { return cost_limit_.is_exceeded(time_taken(), Clock::now()); }

private:
    Clock::duration time_taken() const { return session_.reading_time() + served_time_; }
    void rotate();
    void renew_session_names();
    void publish(const Segment& segment);

    Admitted admitted_;
    Store& store_;
    exporting::Exporters& exporters_;
    uint64_t trace_id_;
    uint64_t segment_number_ = 0;
    std::unique_ptr<Segment> segment_;
    capture::Session session_;
    std::chrono::system_clock::time_point traced_since_ = std::chrono::system_clock::now(),
                                          window_start_ = traced_since_;
    Clock::time_point segment_began_ = Clock::now(), window_began_ = segment_began_;
    Clock::duration served_time_{}, charged_time_{};
    TableLimit table_limit_;
    CostLimit cost_limit_{segment_began_};
};

}  // namespace heapsnoop::fleet
