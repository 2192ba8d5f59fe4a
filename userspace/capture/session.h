#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "capture/bpf/programs.h"
#include "capture/gauge_sampler.h"
#include "capture/lease.h"
#include "capture/rate_control.h"
#include "capture/stacks/walker_trial.h"
#include "events/events.h"
#include "util/wait.h"

namespace heapsnoop::capture {

class Translator;
struct JoinedRecording;

enum class LiveTracking : uint8_t { kWhereHarmless, kOn, kOff };

struct Options {
    uint64_t interval_bytes = HS_DEFAULT_INTERVAL_BYTES;
    LiveTracking live = LiveTracking::kWhereHarmless;
    hs_stack_mode stacks = HS_STACKS_AUTO;
    bool collect_at_end = false;
    bool perf_map = false;
    bool native_frames = false;
    /// Unless 0, the interval is only where it starts: it is steered to hold this rate.
    uint64_t samples_per_second = 0;
    /// With a rate: cost comes before accuracy, and the interval is the finest that the rate may lead to.
    bool on_budget = false;
    /// Whether `begin_segment` will be called.
    bool has_segments = false;
    /// The longest wait for an answer of the JVM, other than a forced collection.
    std::chrono::seconds patience = Lease::kPatience;
    uint32_t max_watched = HS_MAX_WATCHED;
    /// With HS_STACKS_VERIFY: gets the walked stack and JVMTI's, where they differ.
    std::function<void(events::StackId, events::StackId)> on_difference;
    /// The stream begins with a checkpoint of its live objects, and goes on with its times. Ignored unless it is of the
    /// same helper and live objects are tracked.
    std::shared_ptr<const JoinedRecording> predecessor;
};

/// The tracing of one JVM, from its Start event to its End. Its owner waits on `fds` and the programs' wake-up for at
/// most their poll period, drains them, and calls `service`.
class Session {
public:
    /// Loads the helper if need be. Sampling is on when this returns. The arguments must outlive the session.
    Session(BpfPrograms& programs, const target::Jvm& jvm, const Options& options, events::Sink& sink,
            std::optional<target::Helper> loaded = std::nullopt);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    std::vector<int> fds() const { return {lease_.fd(), jvm_.process().pidfd()}; }

    /// Handles the helper's notices, takes the gauges when they are due, and ends the stream if the JVM has ended.
    void service();

    /// Starts the wait for the JVM that `stop` would, so that many sessions can wait at once. Call `stop` next.
    void prepare_stop();

    /// Ends the stream, after a collection if the options ask for one. Returns false if the JVM refused that.
    bool stop(events::Ending ending);

    /// Ends the present stream as rotated, and starts one on `next` with a checkpoint and with ids of its own. It does
    /// not wait for the JVM. The earlier sink is not used again. Does nothing once the session has ended.
    void begin_segment(events::Sink& next);

    /// Whether the JVM collected.
    bool collect();

    /// What reading its records has cost this process.
    Clock::duration reading_time() const { return slot_.reading_time(); }

    bool ended() const { return ended_; }
    /// Whether it went on from the options' predecessor.
    bool has_joined() const { return has_joined_; }

private:
    /// Leads to the sink of the present segment.
    struct Outlet : events::Sink {
        explicit Outlet(events::Sink& first) : sink(&first) {}
        void accept(const events::Event& event) override { sink->accept(event); }
        events::Sink* sink;
    };

    void start(const Options& options, const std::optional<hs_layout>& layout);
    /// Handles notices until there is none, or one that answers `awaited`.
    std::optional<hs_status> read_notices(std::optional<hs_action> awaited);
    std::optional<hs_status> ask(hs_action action, Clock::duration limit);
    std::optional<hs_status> await(hs_action action, Clock::time_point deadline);
    void repair();
    bool is_on_trial() const;
    void choose_stack_mode();
    void hold_rate();
    void take_gauges();
    void let_go();
    void end(events::Ending ending, uint32_t code);
    void end_with_jvm();
    uint64_t elapsed_ns() const;

    BpfPrograms& programs_;
    const target::Jvm& jvm_;
    Outlet sink_;
    bool collect_at_end_;
    Clock::duration drain_limit_;
    target::Helper helper_;
    std::optional<WalkerTrial> trial_;
    std::unique_ptr<Translator> translator_;
    BpfPrograms::Slot slot_;
    Lease lease_;
    GaugeSampler gauge_sampler_;
    hs_request held_{};
    std::optional<RateControl> rate_;
    Clock::time_point started_, gauges_due_, repair_due_;
    std::optional<Clock::time_point> let_go_at_, stop_deadline_;
    Clock::time_point out_of_memory_due_;
    bool is_answering_ = true;
    events::Start start_;
    bool has_joined_ = false;
    bool exiting_ = false;
    bool ended_ = false;
};

}  // namespace heapsnoop::capture
