#include "tracing/why.h"

#include "capture/session.h"
#include "target/privileges.h"
#include "tracing/loop.h"
#include "tracing/running_recording.h"
#include "tracing/watched_samples.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::tracing {
namespace {

using Subject = analysis::RetentionReport::Subject;

constexpr std::chrono::seconds kDefaultSampling{10};
constexpr uint64_t kDefaultIntervalBytes = 64 << 10;  // finer than a recording's, since the time is short
/// A coarser recording with fewer survivors than this says less than sampling would.
constexpr ptrdiff_t kEnoughSurvivors = 100;

class Why {
public:
    Why(const target::Jvm& jvm, const retention::Query& query, const SampleSource& source)
        : jvm_(jvm), query_(query), source_(source), search_(jvm, query) {}

    analysis::RetentionReport run() {
        const bool takes_samples = query_.subject == Subject::kTree || query_.subject == Subject::kSites;
        std::optional<RunningRecording> recording;
        if (source_.recording) recording.emplace(jvm_.process(), *source_.recording);
        if (takes_samples && !recording && !source_.asks_to_sample())
            recording = RunningRecording::find(jvm_.process());

        const bool is_enough = recording && join(*recording);

        const retention::CopyEstimate estimate = search_.prepare();
        fmt::print(stderr,
                   "this will pause process {} for about {}, and at most {}, to copy {}; heapsnoop needs {} of memory "
                   "for that\n",
                   jvm_.process().pid(), format_duration(estimate.pause), format_duration(query_.limits.max_pause),
                   format_bytes(estimate.heap_bytes), format_bytes(estimate.memory_bytes));
        if (source_.asks_to_sample() || (query_.subject == Subject::kSites && !is_enough)) return sample_and_search();
        return pause_and_search();
    }

private:
    bool needs_z_handles() const {
        if (jvm_.flags().collector() != events::Collector::kGenerationalZ) return false;
        return target::Layouts(jvm_, target::Helper::load(jvm_).state().unconfirmed).needs_z_handles;
    }

    /// Returns whether its samples are enough.
    bool join(const RunningRecording& recording) {
        fmt::print(stderr, "joining the recording {}\n", printable(recording.name()));
        std::optional<WatchedSamples> watched;
        recording.replay_up_to_now([&]() -> events::Sink& { return watched.emplace(query_.app_packages); });
        samples_ = watched->samples();
        return source_.recording || watched->interval_bytes() <= kDefaultIntervalBytes || needs_z_handles() ||
               std::ranges::count(samples_, true, &retention::SampledObject::has_survived) >= kEnoughSurvivors;
    }

    /// Its samples are born after those of a recording that it has joined, so together they count nothing twice.
    analysis::RetentionReport sample_and_search() {
        target::require_tracing_privileges();
        if (needs_z_handles() && !source_.live) {
            throw Error(
                "the tables of this JVM's generational ZGC cannot be read, and without them watching samples keeps "
                "garbage alive; use --tree, or accept that with --live");
        }
        capture::BpfPrograms programs(capture::kDefaultRingBytes);
        WatchedSamples watched(query_.app_packages);
        capture::Session session(
            programs, jvm_,
            {.interval_bytes = source_.interval_bytes.value_or(kDefaultIntervalBytes),
             .live = source_.live ? capture::LiveTracking::kOn : capture::LiveTracking::kWhereHarmless},
            watched);
        const auto duration = source_.duration.value_or(kDefaultSampling);
        fmt::print(stderr, "sampling for {}\n", format_duration(duration));
        for (const auto deadline = Clock::now() + duration; Clock::now() < deadline;) {
            step(programs, std::span(&session, 1), {.deadline = deadline});
            if (session.ended()) {
                throw Error("process {} ended before the search; give a shorter -d", jvm_.process().pid());
            }
        }
        std::ranges::move(watched.samples(), std::back_inserter(samples_));
        search_.prepare();  // The heap has grown meanwhile.
        return pause_and_search();
    }

    analysis::RetentionReport pause_and_search() {
        fmt::print(stderr, "pausing process {}\n", jvm_.process().pid());
        return search_.run(std::move(samples_));
    }

    const target::Jvm& jvm_;
    const retention::Query& query_;
    const SampleSource& source_;
    retention::Search search_;
    std::vector<retention::SampledObject> samples_;
};

}  // namespace

analysis::RetentionReport search_heap(const target::Jvm& jvm, const retention::Query& query,
                                      const SampleSource& source) {
    return Why(jvm, query, source).run();
}

}  // namespace heapsnoop::tracing
