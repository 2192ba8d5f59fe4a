#include "render/notes/ending.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "render/labels.h"
#include "render/words.h"

namespace heapsnoop::render {
namespace {

constexpr auto kEndings = std::to_array<Word<events::Ending>>({
    {"duration", events::Ending::kDuration},
    {"interrupted", events::Ending::kInterrupted},
    {"exited", events::Ending::kExited},
    {"signalled", events::Ending::kSignalled},
    {"killed_for_memory", events::Ending::kKilledForMemory},
    {"out_of_memory_exit", events::Ending::kOutOfMemoryExit},
    {"gone", events::Ending::kGone},
    {"rotated", events::Ending::kRotated},
});

EndingText describe_signal(uint32_t signal, const std::string& time) {
    const char* abbreviation = signal < NSIG ? sigabbrev_np(static_cast<int>(signal)) : nullptr;
    const std::string name = abbreviation ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", signal);
    for (const uint32_t fault : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
        if (signal != fault) continue;
        return {"crashed", fmt::format("The JVM crashed with {} at {}; look for its hs_err file.", name, time)};
    }
    return {ending_word(events::Ending::kSignalled),
            fmt::format("The JVM was killed by {} at {}, and not by the kernel's OOM killer.", name, time)};
}

EndingText describe(const events::End& end, uint64_t length_ns) {
    using enum events::Ending;
    const std::string time = time_label(end.time_ns);
    const std::string_view kind = ending_word(end.ending);
    switch (end.ending) {
        case kDuration:
            return {kind, fmt::format("The recording reached its time limit after {}.", time_label(length_ns)), true};
        case kInterrupted:
            return {kind, fmt::format("The recording was stopped at {}.", time), true};
        case kExited:
            return {kind, fmt::format("The JVM exited with status {} at {}.", end.code, time)};
        case kSignalled:
            return describe_signal(end.code, time);
        case kKilledForMemory:
            return {kind, fmt::format("The JVM was killed for memory by the kernel's OOM killer at {}.", time)};
        case kOutOfMemoryExit:
            return {kind, fmt::format("The JVM exited at {} because of -XX:+ExitOnOutOfMemoryError.", time)};
        case kRotated:
            return {kind, fmt::format("The recording goes on in the next file from {}.", time), true};
        case kGone:
            break;
    }
    return {ending_word(kGone), fmt::format("The JVM ended at {}; how is unknown.", time)};
}

EndingText describe_cut(uint64_t time_ns) {
    return {kCutShortWord, fmt::format("The recording is cut short at {}: heapsnoop was killed or is still writing, "
                                       "the disk was full, or the file was truncated.",
                                       time_label(time_ns))};
}

}  // namespace

std::string_view ending_word(events::Ending ending) { return word_for(ending, kEndings); }

EndingText describe_ending(const analysis::Report& report) {
    const analysis::History& history = report.history;
    EndingText ending = history.end ? describe(*history.end, history.length_ns()) : describe_cut(history.duration_ns);
    if (history.out_of_memory_errors == 0) return ending;

    const std::string& reason = report.names.texts[history.first_out_of_memory.reason];
    ending.text += fmt::format(" OutOfMemoryError{} was thrown at {}", reason.empty() ? "" : " (" + reason + ")",
                               time_label(history.first_out_of_memory.time_ns));
    ending.text += history.out_of_memory_errors == 1
                       ? "."
                       : fmt::format(", and {} after that.", plural(history.out_of_memory_errors - 1, "more time"));
    ending.is_routine = false;
    return ending;
}

}  // namespace heapsnoop::render
