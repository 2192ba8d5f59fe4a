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
    options.off_heap = config.off_heap;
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
      session_(programs, *admitted_.jvm, session_options(config), segment_->input(), std::move(admitted_.helper)),
      table_limit_(config.max_watched) {
    log_line("tracing process {} as {}", admitted_.labels.pid, admitted_.labels.service);
    publish(*segment_);  // so that it is listed from now on
}

void TracedJvm::service() {
    const Stopwatch stopwatch(served_time_);
    session_.service();
    if (ended()) publish(*segment_);
}

void TracedJvm::run_timers(const Config& config, const TableRoom& room) {
    constexpr auto kRetryFileAfter = 10s;
    if (ended()) return;
    const Stopwatch stopwatch(served_time_);
    const Clock::duration age = Clock::now() - segment_began_;
    const uint64_t allowed_bytes = room.allowed_bytes(tables());
    const TableLimit::Step step = table_limit_.check(tables(), allowed_bytes);
    if (step == TableLimit::Step::kRotate || age >= config.rotate_every || segment_->is_full(config.rotate_bytes) ||
        (!segment_->has_file() && age >= kRetryFileAfter)) {
        rotate();
        table_limit_.rotated(tables(), allowed_bytes);
    } else {
        if (step == TableLimit::Step::kRenewSessionNames) renew_session_names();
        const Clock::duration window = Clock::now() - window_began_;
        if (window >= config.window - 100ms || exporters_.wants_window(trace_id_, window)) publish(*segment_);
    }
    session_.set_max_watched(table_limit_.max_watched());
}

Tables TracedJvm::tables() const {
    return {session_.watched(), segment_->input().input_names(), segment_->profile().names()};
}

void TracedJvm::rotate() {
    const auto earlier = std::exchange(segment_, std::make_unique<Segment>(store_, admitted_.labels));
    session_.begin_segment(segment_->input());
    publish(*earlier);
    segment_number_++;
    segment_began_ = Clock::now();
}

void TracedJvm::renew_session_names() {
    segment_->input().restart_input();
    session_.renew_names();
    table_limit_.renewed(tables());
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
                        end, time_taken(), ended(), segment.off_heap_profile()});
    window_start_ = end;
    window_began_ = Clock::now();
}

}  // namespace heapsnoop::fleet
