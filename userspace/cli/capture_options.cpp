#include "cli/capture_options.h"

#include <array>
#include <bit>

#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

constexpr std::array<std::pair<const char*, hs_stack_mode>, 3> kStackModes{
    {{"auto", HS_STACKS_AUTO}, {"jvmti", HS_STACKS_JVMTI}, {"verify", HS_STACKS_VERIFY}}};

uint64_t parse_bytes_within(const std::string& text, uint64_t least, uint64_t most) {
    const uint64_t bytes = parse_bytes(text);
    if (bytes < least || bytes > most) {
        throw UsageError("{} is out of range; give a size from {} to {}", text, format_bytes(least),
                         format_bytes(most));
    }
    return bytes;
}

uint32_t parse_max_watched(const std::string& text) {
    constexpr uint64_t kLeast = 128;
    const uint64_t count = parse_count(text);
    if (count < kLeast || count > HS_MAX_WATCHED) {
        throw UsageError("{} is out of range; give a number from {} to {}", text, kLeast, HS_MAX_WATCHED);
    }
    return static_cast<uint32_t>(count);
}

}  // namespace

void CaptureOptions::add_to(Command& command) {
    command.option(
        "-d,--duration", "TIME", [this](const std::string& text) { duration = parse_duration(text); },
        "Stop after this long, such as 30s or 5m (default: at Ctrl-C or the JVM's end)");
    command.option(
        "-i,--interval", "SIZE",
        [this](const std::string& text) { session.interval_bytes = parse_bytes_within(text, 64, 1 << 30); },
        "Take one sample per this many allocated bytes (default: 512k)");
    command.flag("--live", live,
                 "Follow objects to their death even on generational ZGC, where that keeps garbage alive");
    command.flag("--no-live", no_live, "Count allocations only");
    command.choice("--stacks", kStackModes, session.stacks,
                   "Who takes stacks: eBPF where it can, always JVMTI, or both to compare them");
    command.option(
        "--max-watched", "N", [this](const std::string& text) { session.max_watched = parse_max_watched(text); },
        "Follow at most this many objects at a time; more are thinned (default: 65536)");
    command.option(
        "--ring", "SIZE",
        [this](const std::string& text) { ring_bytes = std::bit_ceil(parse_bytes_within(text, 64 << 10, 1 << 30)); },
        "The buffer between the kernel and heapsnoop (default: 2m)");
}

capture::Options CaptureOptions::checked() const {
    if (live && no_live) throw UsageError("--live and --no-live contradict each other; give one of them");
    capture::Options options = session;
    if (live) options.live = capture::LiveTracking::kOn;
    if (no_live) options.live = capture::LiveTracking::kOff;
    return options;
}

}  // namespace heapsnoop::cli
