#include "capture/session.h"
#include "cli/commands.h"
#include "cli/options/row_limit.h"
#include "render/retention.h"
#include "render/words.h"
#include "retention/search_budget.h"
#include "tracing/loop.h"
#include "tracing/running_recording.h"
#include "tracing/tracer.h"
#include "tracing/why_search.h"
#include "util/output/output_file.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

using namespace std::chrono_literals;

using FindingsFormat = std::string (*)(const analysis::RetentionReport&, size_t top);

constexpr auto kFindingsFormats =
    std::to_array<render::Word<FindingsFormat>>({{"text", render::findings_text}, {"json", render::findings_json}});
constexpr auto kDefaultSampling = 10s;
constexpr uint64_t kDefaultIntervalBytes = 64 << 10;  // finer than a recording's, since the time is short

struct WhyOptions {
    std::string target;
    std::optional<std::chrono::nanoseconds> duration;
    std::optional<uint64_t> interval_bytes;
    bool live = false;
    std::optional<std::string> recording, class_name;
    bool histogram = false, collect = false;
    std::vector<std::string> app_packages;
    tracing::SearchLimits limits{10s, 64 << 20};
    std::optional<size_t> top;
    FindingsFormat format = render::findings_text;

    bool asks_to_sample() const { return duration || interval_bytes || live; }

    void check() const {
        if (int{asks_to_sample()} + int{recording.has_value()} + int{class_name.has_value()} + int{histogram} > 1) {
            throw UsageError(
                "sampling (-d, -i, --live), --recording, --class and --histogram exclude each other; "
                "give one of them");
        }
        if (collect && !histogram) throw UsageError("only --histogram counts garbage; leave out --gc");
        if (interval_bytes && (*interval_bytes < 1024 || *interval_bytes > 1 << 30)) {
            throw UsageError("-i is out of range; give a size from 1k to 1g");
        }
        if (limits.memory_bytes < helper::search::kLeastMemoryBytes || limits.memory_bytes > uint64_t{64} << 30) {
            throw UsageError("--max-memory is out of range; give a size from 16m to 64g");
        }
        if (limits.pause < 1ms || limits.pause > 1h) {
            throw UsageError("--max-pause is out of range; give a time from 1ms to 1h");
        }
    }

    size_t rows() const {
        if (top) return *top;
        if (!histogram) return 5;
        return format == render::findings_text ? 30 : render::kAllRows;
    }
};

analysis::RetentionReport sample_and_search(const target::Jvm& jvm, const WhyOptions& options,
                                            analysis::SearchTargets& suspects) {
    const pid_t pid = jvm.process().pid();
    if (jvm.describe().collector == events::Collector::kGenerationalZ && !options.live) {
        throw Error(
            "on generational ZGC, watching samples keeps garbage alive; use --histogram and --class, or accept "
            "that with --live");
    }
    capture::BpfPrograms programs(capture::kDefaultRingBytes);
    capture::Session session(
        programs, jvm,
        {.interval_bytes = options.interval_bytes.value_or(kDefaultIntervalBytes), .live = capture::LiveTracking::kOn},
        suspects);
    const auto duration = options.duration.value_or(kDefaultSampling);
    fmt::print(stderr, "sampling for {}\n", format_duration(duration));
    for (const auto deadline = Clock::now() + duration; Clock::now() < deadline;) {
        tracing::step(programs, std::span(&session, 1), {.deadline = deadline});
        if (session.ended()) throw Error("process {} ended before the search; give a shorter -d", pid);
    }
    return tracing::search_sites(jvm, options.limits, suspects, options.rows());
}

analysis::RetentionReport find_holders(const target::Jvm& jvm, const WhyOptions& options) {
    if (options.histogram) return tracing::count_classes(jvm, options.limits, tracing::Collect{options.collect});
    if (options.class_name) return tracing::search_class(jvm, options.limits, *options.class_name, options.rows());

    std::optional<analysis::SearchTargets> suspects;
    const auto new_suspects = [&]() -> analysis::SearchTargets& {
        return suspects.emplace(analysis::Grouping{analysis::By::kSite, options.app_packages});
    };
    std::optional<tracing::RunningRecording> recording;
    if (options.recording) recording.emplace(jvm.process(), *options.recording);
    if (!options.recording && !options.asks_to_sample()) recording = tracing::RunningRecording::find(jvm.process());
    if (!recording) return sample_and_search(jvm, options, new_suspects());
    fmt::print(stderr, "joining the recording {}\n", printable(recording->name()));
    recording->replay_up_to_now(new_suspects);
    return tracing::search_sites(jvm, options.limits, *suspects, options.rows());
}

int run_why(const WhyOptions& options) {
    options.check();
    const target::Jvm jvm = tracing::traceable_jvm(options.target);
    capture::SearchBudget::require_headroom(jvm, options.limits.memory_bytes);
    if (!options.histogram) tracing::require_searchable(jvm);
    fmt::print(stderr, "this will pause process {} for up to {} in all{}, and add up to {} to its memory\n",
               jvm.process().pid(), format_duration(options.limits.pause),
               options.collect ? " after a full collection" : "", format_bytes(options.limits.memory_bytes));
    analysis::RetentionReport findings = find_holders(jvm, options);
    findings.app_packages = options.app_packages;
    OutputFile::standard_output().write(options.format(findings, options.rows()));
    return 0;
}

}  // namespace

void add_why(Command& root) {
    const auto options = std::make_shared<WhyOptions>();
    WhyOptions& set = *options;
    using Text = const std::string&;
    auto command = root.subcommand("why", "Show what keeps the live objects reachable. This pauses the JVM",
                                   "sudo heapsnoop why 4242                  what holds the objects that pile up now\n"
                                   "sudo heapsnoop why 4242 --histogram      the whole heap by class\n"
                                   "sudo heapsnoop why 4242 --class Session  what holds the instances of one");
    command.required(
        "PID", [&set](Text text) { set.target = text; }, "A JVM's pid, main class or jar");
    command.option(
        "-d,--duration", "TIME", [&set](Text text) { set.duration = parse_duration(text); },
        "Sample for this long first (default: join a running recording, or else 10s)");
    command.option(
        "-i,--interval", "SIZE", [&set](Text text) { set.interval_bytes = parse_bytes(text); },
        "Take one sample per this many allocated bytes (default: 64k)");
    command.flag("--live", set.live, "Sample even on generational ZGC, where that keeps garbage alive");
    command.option(
        "--recording", "FILE", [&set](Text text) { set.recording = text; },
        "Join the running recording that writes this file");
    command.option(
        "--class", "NAME", [&set](Text text) { set.class_name = text; },
        "Start from the instances of this class, however old");
    command.flag("--histogram", set.histogram, "List the whole heap by class");
    command.flag("--gc", set.collect, "Force a full collection before the histogram");
    command.option(
        "--app", "PACKAGE", [&set](Text text) { set.app_packages.push_back(text); },
        "Prefer sites in this package; may be repeated");
    command.option(
        "--max-pause", "TIME", [&set](Text text) { set.limits.pause = parse_duration(text); },
        "Pause the JVM for at most this long in all (default: 10s)");
    command.option(
        "--max-memory", "SIZE", [&set](Text text) { set.limits.memory_bytes = parse_bytes(text); },
        "Add at most this much to the JVM's memory (default: 64m)");
    command.option(
        "--top", "N", [&set](Text text) { set.top = parse_row_limit(text); },
        "Keep the first N rows, or all with 0 (default: 5; of a histogram, 30 in text and all in JSON)");
    command.choice("--format", kFindingsFormats, set.format, "Default: text");
    command.action([options] { return run_why(*options); });
}

}  // namespace heapsnoop::cli
