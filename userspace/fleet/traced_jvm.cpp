#include "fleet/traced_jvm.h"

#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

/// Adds the time spent in its scope to a sum.
class Stopwatch {
public:
    explicit Stopwatch(Clock::duration& sum) : sum_(sum) {}
    Stopwatch(const Stopwatch&) = delete;
    Stopwatch& operator=(const Stopwatch&) = delete;
    ~Stopwatch() { sum_ += Clock::now() - start_; }

private:
    Clock::duration& sum_;
    Clock::time_point start_ = Clock::now();
};

capture::Options session_options(const Config& config) {
    capture::Options options;
    options.interval_bytes = config.interval_bytes;
    options.samples_per_second = config.samples_per_second;
    options.cpu_share = config.cpu_percent / 100;
    options.max_watched = config.max_watched;
    options.on_budget = options.has_segments = true;
    options.timeout = 1s;
    return options;
}

}  // namespace

TracedJvm::TracedJvm(uint64_t trace_id, Admitted admitted, const Config& config, capture::BpfPrograms& programs,
                     Store& store, exporting::Exporters& exporters)
    : admitted_(std::move(admitted)),
      store_(store),
      exporters_(exporters),
      trace_id_(trace_id),
      segment_(std::make_unique<Segment>(store, admitted_.labels)),
      session_(programs, *admitted_.jvm, session_options(config), segment_->input(), std::move(admitted_.helper)) {
    log_line("tracing process {} as {}", admitted_.labels.pid, admitted_.labels.service);
    publish(*segment_);  // so that it is listed from now on
}

void TracedJvm::service() {
    const Stopwatch stopwatch(served_time_);
    session_.service();
    if (ended()) publish(*segment_);
}

void TracedJvm::run_timers(const Config& config, size_t jvms) {
    constexpr auto kRetryFileAfter = 10s;
    if (ended()) return;
    const Stopwatch stopwatch(served_time_);
    const Clock::duration age = Clock::now() - segment_began_;
    if (age >= config.rotate_every || segment_->is_full(config.rotate_bytes) ||
        (!segment_->has_file() && age >= kRetryFileAfter)) {
        const auto earlier = std::exchange(segment_, std::make_unique<Segment>(store_, admitted_.labels));
        session_.begin_segment(segment_->input());
        needed_names_ = segment_->input().input_names().size();
        publish(*earlier);
        segment_number_++;
        segment_began_ = Clock::now();
    } else if (Clock::now() - window_began_ >= config.window - 100ms) {
        publish(*segment_);
    }
    limit_names(jvms);
}

/// The session names every sample, also those that never reach the file. After a renewal it must read each frame from
/// the JVM again, so the JVMs share as much room as the daemon can spare.
void TracedJvm::limit_names(size_t jvms) {
    constexpr size_t kNewNamesOfAll = 400'000, kLeastNewNames = 8'000;
    capture::UsedNames& input = segment_->input();
    if (input.input_names().size() <= needed_names_ * 3 / 2 + std::max(kLeastNewNames, kNewNamesOfAll / jvms)) return;
    input.restart_input();
    session_.renew_names();
    needed_names_ = input.input_names().size();
}

void TracedJvm::charge(Clock::duration cpu, size_t jvms) {
    charged_time_ = time_taken();
    session_.charge(cpu, jvms);
}

void TracedJvm::stop() {
    if (ended()) return;
    session_.stop(events::Ending::kInterrupted);
    publish(*segment_);
}

void TracedJvm::publish(const Segment& segment) {
    const auto end = std::chrono::system_clock::now();
    exporters_.publish({trace_id_, admitted_.labels, segment.profile(), segment_number_, traced_since_, window_start_,
                        end, time_taken(), ended()});
    window_start_ = end;
    window_began_ = Clock::now();
}

}  // namespace heapsnoop::fleet
