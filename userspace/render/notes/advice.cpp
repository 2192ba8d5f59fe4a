#include "render/notes/advice.h"

#include "analysis/leaks/rounds.h"

namespace heapsnoop::render {
namespace {

/// The daemon has none of the options of `record`.
struct Steps {
    std::string longer, finer, collect, both_ends;

    explicit Steps(const analysis::History& history) {
        const bool is_daemon = history.is_by_daemon();
        longer = has_jvm_ended(history) ? "record a longer run" : is_daemon ? "look again later" : "record for longer";
        finer = is_daemon ? "run `heapsnoop record PID -i 64k --gc`" : "record with a smaller -i";
        collect = is_daemon ? "run `heapsnoop record PID --gc`" : "record with --gc";
        collect += ", which pauses the JVM for full collections";
        both_ends = is_daemon || history.start.segment_ns != 0 ? "run `heapsnoop record PID -d 1m --gc --no-join`"
                                                               : "attach to the warm JVM with --gc";
        if (history.to_ns >= history.duration_ns) return;
        longer = "leave out --to";
        if (history.begins_with_forced_gc) collect = both_ends = "leave out --to, which cuts off a collection of --gc";
    }
};

}  // namespace

std::string step_to_collect(const analysis::History& history) { return Steps(history).collect; }

std::string_view doubt_label(analysis::Doubt doubt) {
    using enum analysis::Doubt;
    switch (doubt) {
        case kUnconfirmed:
            return "may be garbage";
        case kFewSamples:
            return "too few samples";
        case kUneven:
            return "may level off";
        case kRecent:
            return "began late";
        case kIdle:
            return "JVM went idle";
        case kResized:
            return "an array grew";
        case kFewSteps:
            return "grew only twice";
        case kUnreleased:
            return "survived one GC";
        case kReplacing:
            return "may be turnover";
        case kNarrowed:
            return "only this range";
        case kStopped:
            return "stopped growing";
        case kBacklog:
            return "may be a queue";
        case kNone:
            break;
    }
    return "";
}

std::string advice_for(analysis::Doubt doubt, const analysis::History& history) {
    using enum analysis::Doubt;
    const Steps steps(history);
    const bool has_both_ends = history.begins_with_forced_gc && history.young_basis && history.young_basis->forced;
    if (history.has_lost_total && (doubt == kReplacing || doubt == kBacklog)) {
        return "it may only replace older blocks, and the total that would tell is unknown, as when FFM or JNA calls "
               "free, or a library reserves address space; see what grows in `heapsnoop memory PID`";
    }
    if (history.is_off_heap && (doubt == kReplacing || doubt == kBacklog)) {
        return "it may only replace older blocks, as in a cache or a queue, and the total off the heap does not rule "
               "that out; " +
               steps.longer;
    }
    if (history.is_off_heap && doubt == kStopped) {
        return "it stopped growing, as a pool does when it is full; a recording that begins later shows whether it "
               "grows again";
    }
    switch (doubt) {
        case kUnconfirmed:
            return (history.is_off_heap ? "a cleaner may still free it; "
                                        : "it may be garbage in the old generation; ") +
                   steps.collect;
        case kFewSamples:
            return "it has too few samples; " + steps.longer + ", or " + steps.finer;
        case kUneven:
            return "it may be a cache that is nearly full or has begun to evict; " + steps.longer;
        case kRecent:
            return "it began near the end; " + steps.longer;
        case kIdle:
            return "it stopped when the JVM went idle; look again while the JVM is under load";
        case kResized:
            return "an array grew in steps, and the next is not yet due; " + steps.longer;
        case kFewSteps:
            return "it has grown in only two steps; " + steps.longer;
        case kStopped:
            return "it stopped growing, as a cache does when it is full and a job when it is done; `heapsnoop why PID` "
                   "shows what holds it, and a recording that begins later shows whether it grows again";
        case kReplacing:
            return "it may only replace older objects, as in a cache with expiry, since the whole heap was not seen "
                   "to grow with it; " +
                   (has_both_ends ? "record for longer than the caches take to turn over" : steps.both_ends);
        case kBacklog:
            return "its older objects die, as in a window that is filling or a queue that falls behind; " +
                   (has_both_ends ? "record again with --gc and a -d of several times its objects' age"
                                  : steps.both_ends);
        case kUnreleased:
            return "it has been through only one collection, and a weak map or a finalizer lets go after that; " +
                   (history.young_basis && history.young_basis->forced ? "record until the JVM has collected by itself"
                                                                       : steps.collect);
        case kNarrowed:
            return "it is a leak only within --from and --to; look at the whole recording";
        case kNone:
            break;
    }
    return "";
}

std::string remedy_for(analysis::Verdict::Obstacle obstacle, const analysis::History& history) {
    using enum analysis::Verdict::Obstacle;
    const Steps steps(history);
    switch (obstacle) {
        case kFewSamples:
            return history.is_by_daemon()
                       ? "Too few samples to decide; " + steps.finer + "."
                       : "Too few samples to decide; " + steps.longer + ", with a smaller -i, or exactly with -i 0.";
        case kNoSamples:
            return "No sample matches; check the name with 'report --view alloc', or " + steps.finer + ".";
        case kUnconfirmed:
            return "No collection has shown which of these objects are alive at the end; " + steps.collect + ".";
        case kLiveOff:
            return history.start.liveness == events::Liveness::kOffByRequest
                       ? "Live tracking was off; record with --gc and without --no-live."
                       : "Live tracking was off; record with --live --gc.";
        case kNoGenerations:
            return "Promotion is known only on G1, Parallel, Serial and generational ZGC; run the JVM with one of "
                   "them.";
        case kFeatureOff:
            return "heapsnoop does not recognise all of this JVM's internal structures; `heapsnoop doctor PID` says "
                   "what is missing.";
        case kLoss:
            return "Too many samples were lost to decide; record with a larger --ring or -i.";
        case kUnseen:
            return "Too much went unsampled after the attach; record past the next GC, and begin there with --from.";
        case kCutShort:
            return "The recording is cut short; record anew, or check the part that is there with --to.";
        case kCoarse:
            return "Sampling was too coarse to rule out a leak in a heap of this size; " + steps.finer + ".";
        case kHeapGrew:
            if (history.is_off_heap) {
                return "Memory off the heap grew, and no site explains that; record again now that the JVM is warmer, "
                       "or with a smaller -i.";
            }
            return "The whole heap grew, and no site explains that; record again now that the JVM is warmer, or see "
                   "what holds the heap with `heapsnoop why PID --tree`.";
        case kNone:
        case kSuspects:
            break;
    }
    return "";
}

}  // namespace heapsnoop::render
