#include "cli/options/capture_options.h"

#include <array>
#include <bit>

#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

constexpr std::array<std::pair<const char*, hs_stack_mode>, 3> kStackModes{
    {{"auto", HS_STACKS_AUTO}, {"jvmti", HS_STACKS_JVMTI}, {"verify", HS_STACKS_VERIFY}}};

uint32_t parse_count_within(const std::string& text, uint32_t least, uint32_t most) {
    const uint64_t count = parse_count(text);
    if (count < least || count > most) {
        throw UsageError("{} is out of range; give a number from {} to {}", text, least, most);
    }
    return static_cast<uint32_t>(count);
}

}  // namespace

uint64_t parse_bytes_within(const std::string& text, uint64_t least, uint64_t most) {
    const uint64_t bytes = parse_bytes(text);
    if (bytes < least || bytes > most) {
        throw UsageError("{} is out of range; give a size from {} to {}", text, format_bytes(least),
                         format_bytes(most));
    }
    return bytes;
}

void CaptureOptions::add_to(Command& command) {
    command.option("-d,--duration", "TIME", into(given.duration, parse_duration),
                   "Stop after this long, such as 30s or 5m (default: at Ctrl-C or the JVM's end)");
    command.option(
        "-i,--interval", "SIZE",
        [this](const std::string& text) {
            given.session.interval_bytes = std::max<uint64_t>(parse_bytes_within(text, 0, 1 << 30), HS_EVERY_OBJECT);
            has_interval = true;
        },
        "Take one sample per this many allocated bytes (default: 512k, or less with --gc). 0 takes every object, and "
        "first forces a GC");
    command.option(
        "--rate", "N",
        [this](const std::string& text) { given.session.samples_per_second = parse_count_within(text, 1, 100'000); },
        "Adjust the interval to take about this many samples a second");
    command.flag("--off-heap", given.session.off_heap,
                 "Also sample malloc and mmap, by redirecting the JVM's calls of them");
    command.flag("--native", given.session.native_frames, "Show the frames of JNI libraries among the Java frames");
    command.flag(
        "--live", live,
        "If the tables of generational ZGC cannot be read, follow objects with handles, which keep garbage alive");
    command.flag("--no-live", no_live, "Count allocations only");
    command.choice(
        "--stacks", kStackModes, given.session.stacks,
        "How to take stacks: in eBPF where that works (default), always with JVMTI, or both ways to compare them");
    command.option(
        "--max-watched", "N",
        [this](const std::string& text) { given.session.max_watched = parse_count_within(text, 128, HS_MAX_WATCHED); },
        "Follow at most this many objects at a time; more are dropped at random, which widens intervals (default: "
        "65536)");
    command.option(
        "--ring", "SIZE",
        [this](const std::string& text) {
            given.ring_bytes = std::bit_ceil(parse_bytes_within(text, 64 << 10, 1 << 30));
        },
        "The buffer between the kernel and heapsnoop (default: 2m)");
}

void CaptureOptions::add_joining_to(Command& command) {
    given.joins_daemon = true;
    command.flag("--no-join", no_join, "Do not start from the live objects that a daemon has seen in this JVM");
}

tracing::Settings CaptureOptions::checked() const {
    if (live && no_live) throw UsageError("--live and --no-live contradict each other; give one of them");
    if (given.session.samples_per_second != 0 && given.session.interval_bytes == HS_EVERY_OBJECT) {
        throw UsageError("--rate skips objects and -i 0 takes them all; give one of them");
    }
    if (given.session.off_heap && given.session.stacks == HS_STACKS_JVMTI) {
        throw UsageError("JVMTI cannot take a stack inside malloc, as --off-heap needs; leave out --stacks jvmti");
    }
    tracing::Settings settings = given;
    if (live) settings.session.live = capture::LiveTracking::kOn;
    if (no_live) settings.session.live = capture::LiveTracking::kOff;
    // Beside forced collections the samples cost little, and a verdict on a slow leak needs them. With
    // --live, though, each may keep garbage alive.
    settings.session.refines_when_slow =
        given.session.collect_at_end && !has_interval && !live && given.session.samples_per_second == 0;
    if (no_join) settings.joins_daemon = false;
    return settings;
}

}  // namespace heapsnoop::cli
