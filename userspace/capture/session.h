#pragma once

#include <memory>
#include <optional>

#include "capture/gauge_sampler.h"
#include "capture/sampling_control.h"

namespace heapsnoop::capture {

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

    std::vector<int> fds() const;

    /// Handles the helper's notices, takes the gauges when they are due, and ends the stream if the JVM has ended.
    void service();

    /// Starts the wait for the JVM that `stop` would, so that many sessions can wait at once. Call `stop` next.
    void prepare_stop();

    /// The first half of `stop`, which leaves the stream open.
    void stop_sampling();

    /// While the session is held, the helper goes on watching its objects after the sampling has stopped, a JVM that
    /// exits waits for as long as it does for a loader, and only `stop` ends the stream.
    void set_held(bool is_held);

    /// Puts a search into the stream, unless that has ended.
    void add(const events::Retention& search);

    /// Ends the stream, after a collection if the options ask for one. Returns false if the JVM refused that.
    bool stop(events::Ending ending);

    /// Ends the present stream as rotated, and starts one on `next` with a checkpoint and with ids of its own. It does
    /// not wait for the JVM. The earlier sink is not used again. Does nothing once the session has ended.
    /// The tables of names start afresh, which keeps their memory flat while class loaders come and go.
    void begin_segment(events::Sink& next);

    /// Forgets the names that no watched object needs, and defines the others anew, with ids that count from 1 again.
    /// The sink must expect that, as a UsedNames does after `restart_input`.
    void renew_names();

    /// Also bounds the long-lived dead, to a quarter of it.
    void set_max_watched(uint32_t count);
    size_t watched() const;

    /// Adds CPU time that this process has spent on the session, which is one of `sessions`, to the cost of its budget.
    void charge(Clock::duration cpu, size_t sessions) { control_.charge(cpu, sessions); }

    /// Whether the JVM collected.
    bool collect();
    /// The same, and again until what references and finalizers release is gone.
    bool collect_until_released();
    /// Asks for a collection, and does not wait for it.
    void request_collection();

    /// What reading its records has cost this process.
    Clock::duration reading_time() const { return slot_.reading_time(); }

    /// What a recent collection left in use, or 0.
    uint64_t heap_after_collection_bytes() const { return helper_.state().heap_after_collection_bytes; }
    /// The stream's time, which stands still once the sampling has stopped.
    uint64_t now_ns() const { return let_go_at_ ? gauge_sampler_.last_time_ns() : elapsed_ns(); }

    const events::Start& start_event() const { return start_; }
    bool is_sampling() const { return !let_go_at_; }
    bool ended() const { return ended_; }
    /// Whether it went on from the recording that the options gave it to join.
    bool has_joined() const { return has_joined_; }

private:
    /// Leads to the sink of the present segment.
    struct Outlet : events::Sink {
        explicit Outlet(events::Sink& first) : sink(&first) {}
        void accept(const events::Event& event) override { sink->accept(event); }
        events::Sink* sink;
    };

    /// A collection that has been requested.
    struct Unawaited {
        uint64_t before_bytes;
        int repeats;
    };

    void start(const Options& options);
    void follow_up_collection(Unawaited done);
    /// Handles notices until there is none, or one that answers `awaited`.
    std::optional<hs_status> read_notices(std::optional<hs_action> awaited);
    std::optional<hs_status> ask(hs_action action, Clock::duration limit);
    std::optional<hs_status> await(hs_action action, Clock::time_point deadline);
    void take_gauges();
    void take_array_fills();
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
    target::Layouts layouts_;
    std::unique_ptr<Translator> translator_;
    BpfPrograms::Slot slot_;
    Lease lease_;
    GaugeSampler gauge_sampler_;
    SamplingControl control_;
    Clock::time_point started_, gauges_due_;
    std::optional<Clock::time_point> let_go_at_, stop_deadline_;
    Clock::time_point out_of_memory_due_;
    std::optional<Unawaited> unawaited_;
    bool is_answering_ = true;
    events::Start start_;
    bool has_joined_ = false;
    bool is_held_ = false;
    bool has_refused_collection_ = false;
    bool exiting_ = false;
    bool ended_ = false;
};

}  // namespace heapsnoop::capture
