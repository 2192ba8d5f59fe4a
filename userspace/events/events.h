// The event stream of one JVM. Capture produces it, a recording stores it, and analysis folds it into views.
//
// Ids of texts, frames, stacks and threads count up from 1 in the order of their definitions, and a definition comes
// before its first use. 0 is the empty text, the empty stack and the unknown thread. Times are nanoseconds since the
// tracing began; neighbouring events may be slightly out of order.
//
// A stream may be a later segment of a tracing. It then has ids of its own, except for objects, and its Start is
// followed by a checkpoint: PastCollection, Departed and Survivor events, in that order, and their definitions.
// A Survivor may also come after the checkpoint, which ends at the first Gauges.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "events/retention.h"

namespace heapsnoop::events {

using TextId = uint32_t;
using FrameId = uint32_t;
using StackId = uint32_t;
using ThreadId = uint32_t;
using ObjectId = uint64_t;

// The numbers of all enumerators are part of the recording format.

enum class Collector : uint8_t {
    kUnknown,
    kSerial,
    kParallel,
    kG1,
    kZ,
    kGenerationalZ,
    kShenandoah,
    kGenerationalShenandoah,
    kEpsilon,
};

enum class Liveness : uint8_t {
    kTracked,
    kOffByRequest,     // --no-live
    kOffForCollector,  // tracking would keep garbage alive on generational ZGC, and --live did not ask for it
};

/// What heapsnoop does without where a JVM lacks what it needs.
enum class Feature : uint8_t { kPerfCounters, kThreadList, kThreadCounters, kWalker, kSpaces, kOutOfMemory };

/// The first event.
struct Start {
    uint64_t unix_time_ns = 0;  // at time 0
    uint32_t pid = 0;
    std::string java_version;
    std::string main;                // main class or jar, without arguments
    std::vector<std::string> flags;  // heap and GC flags that differ from their defaults, as "Name=value"
    Collector collector = Collector::kUnknown;
    Liveness liveness = Liveness::kTracked;
    uint64_t interval_bytes = 0;
    uint64_t heap_max_bytes = 0;
    uint64_t segment_ns = 0;                   // when this stream begins
    uint64_t jvm_clock_ns = 0;                 // the JVM's monotonic clock at time 0
    uint64_t helper_address = 0;               // tells the helper whose object ids these are from any other
    std::vector<std::string> ergonomic_flags;  // the names of those `flags` that the JVM chose by itself
    uint32_t features_off = 0;                 // a bit for each Feature
    bool by_daemon = false;
    uint64_t off_heap_interval_bytes = 0;  // 0 if only the Java heap is sampled

    bool has(Feature feature) const { return (features_off >> static_cast<int>(feature) & 1) == 0; }
    void turn_off(Feature feature) { features_off |= 1U << static_cast<int>(feature); }
};

/// Valid UTF-8 from an untrusted source: it may hold control characters, quotes and markup.
struct Text {
    std::string value;
};

enum class FrameKind : uint8_t {
    kJava,
    kNative,
    kMarker,  // stands for no code; `method` is a note such as "[truncated]" or "[virtual thread]"
};

struct Frame {
    FrameKind kind = FrameKind::kJava;
    TextId type = 0;  // "java.util.HashMap$Node"
    TextId method = 0;
    TextId file = 0;
    uint32_t line = 0;  // 0 when unknown
    bool operator==(const Frame&) const = default;
};

/// Stacks form a tree: a stack is its innermost frame, called from another stack. No two are equal.
struct Stack {
    StackId caller = 0;
    FrameId frame = 0;
};

/// A thread under one name. Renaming it defines another.
struct Thread {
    uint64_t java_id = 0;
    TextId name = 0;
};

enum class Space : uint8_t { kUnknown, kEden, kSurvivor, kSurvivor0, kSurvivor1, kOld, kHumongous };

inline bool is_young(Space space) { return space >= Space::kEden && space <= Space::kSurvivor1; }

/// What a sample was allocated in. Spaces, moves and collections concern only the Java heap.
enum class Memory : uint8_t { kJavaHeap, kMalloc, kMmap };

struct Sample {
    ObjectId id = 0;  // rises, with gaps and small local disorder
    uint64_t time_ns = 0;
    uint64_t size_bytes = 0;
    uint64_t weight_bytes = 0;       // the allocated bytes that it stands for; at least its size
    uint64_t live_weight_bytes = 0;  // the bytes that it stands for while alive and at death; 0 if it is not watched
    TextId type = 0;                 // "byte[]"
    StackId stack = 0;
    ThreadId thread = 0;
    Space space = Space::kUnknown;
    bool in_tlab = false;      // unknown without Feature::kThreadCounters
    uint8_t bias_percent = 0;  // how far the JVM's sampler may be off for objects like this one, beyond chance
    Memory memory = Memory::kJavaHeap;
    bool operator==(const Sample&) const = default;
};
static_assert(sizeof(Sample) == 56);

/// A watched object of the Java heap died in the next Collection of the stream.
struct Free {
    ObjectId id = 0;
    bool late = false;  // found by a resync instead: some earlier collection took it
};

/// A watched object outside the Java heap was freed. No collection has a part in that.
struct OffHeapFree {
    ObjectId id = 0;
    uint64_t time_ns = 0;
};

/// Follows the OffHeapFree of each block that was freed by `time_ns`, and so confirms the others that were born by
/// then.
struct OffHeapTotal {
    uint64_t time_ns = 0;
    /// Counted at every call, for older blocks too. Only its changes are exact: it starts from the resident memory.
    uint64_t bytes = 0;
};

/// The next Collection of the stream moved a watched object.
struct Move {
    ObjectId id = 0;
    Space to = Space::kUnknown;
};

/// The watched set was thinned, or with a lower weight, Survivors join the object. With weight 0 it is no longer
/// watched, and counts as neither live nor freed. A mapping's weight also falls when a part of it is unmapped.
struct Reweigh {
    ObjectId id = 0;
    uint64_t live_weight_bytes = 0;
};

/// How much of a large watched array is in use: after that it has only zeros. Taken now and then with --gc.
struct ArrayFill {
    ObjectId id = 0;
    uint64_t time_ns = 0;
    uint64_t bytes = 0;
};

enum class CollectionKind : uint8_t {
    kYoung,
    kFull,
    kRemark,  // the pause in which G1's concurrent marking finds old objects dead
    kPause,   // any other pause of a concurrent cycle
    kCycle,   // the outcome of a concurrent cycle of ZGC or Shenandoah; it has no pause of its own
};

/// Follows its Free and Move events, so a stream that is cut between them confirms no dead object.
///
/// The horizons say what it proved about the objects that it did not free; 0 proves nothing. Objects born up to
/// `young_horizon_ns` have been examined, and are confirmed while they are in eden or a survivor space. Objects in any
/// other space, the unknown one included, are confirmed if they were born or moved there up to `old_horizon_ns`. A
/// move from a young space counts at the `start_ns` of its collection.
struct Collection {
    CollectionKind kind = CollectionKind::kYoung;
    TextId cause = 0;
    uint64_t start_ns = 0;
    uint64_t pause_ns = 0;
    uint64_t young_horizon_ns = 0;
    uint64_t old_horizon_ns = 0;
    bool forced = false;  // by heapsnoop
    /// The whole heap, just after the samples that precede this in the stream. 0 is unknown. A cycle that was not
    /// forced may not have given its garbage back by then.
    uint64_t heap_used_bytes = 0;
    bool operator==(const Collection&) const = default;
};

/// Whether it adds to the age of what survives it. The pauses of a concurrent cycle do not.
inline bool ages_objects(const Collection& collection) {
    return collection.kind != CollectionKind::kRemark && collection.kind != CollectionKind::kPause;
}

/// In a checkpoint: a collection before the segment that still gives evidence, or ages. Oldest first.
struct PastCollection {
    Collection collection;
    uint64_t number = 0;  // from 1; a pause of a concurrent cycle repeats the number before it
};

/// When an object left the young spaces, until the Collection that moved it says so.
inline constexpr uint64_t kNotYetKnown = UINT64_MAX;

/// A watched object that is not among the stream's allocations. In a checkpoint, it was born before the segment. Later,
/// others have stood for it so far, and their weights fall in the same moment.
struct Survivor {
    Sample sample;  // with the space of its birth, and its present live weight as both weights
    Space space = Space::kUnknown;
    uint64_t old_since_ns = 0;  // its birth, if it has not left the young spaces
    bool is_promoted = false;   // by a collection that heapsnoop did not force
};

/// In a checkpoint: stands for objects that died before the segment after a long lifetime; see long_lived.h.
struct Departed {
    Sample sample;  // as in a Survivor
    uint64_t lifetime_ns = 0;
};

/// Where a JVM's resident memory is. No page is in two parts.
struct Resident {
    enum Part : uint8_t {
        kHeap,
        kMetaspace,
        kCode,
        kStacks,
        kCollector,
        kMalloc,
        kOther,  // private memory that no other part has claimed
        kMappedBuffers,
        kFiles,
        kUnknown,  // counted by the kernel, and not found in any mapping
        kParts,
    };

    uint64_t time_ns = 0;  // when it was last known to hold
    /// Up to kMalloc, 0 says that the part could not be located, and is in kOther. Without a heap nothing is known.
    std::array<uint64_t, kParts> bytes{};
    uint64_t malloc_free_bytes = 0;  // of kMalloc; 0 is unknown
    uint64_t swapped_bytes = 0;      // outside the heap, and in no part
    uint64_t direct_bytes = 0;       // the direct buffers, which come from malloc and need not be resident
    bool has_direct = false;

    bool is_known() const { return bytes[kHeap] != 0; }
    bool operator==(const Resident&) const = default;
};

/// Taken at the start, each second and at the end. 0 is unknown.
struct Gauges {
    uint64_t time_ns = 0;
    uint64_t allocated_bytes = 0;  // by the JVM's own counters, since the stream began
    uint64_t heap_used_bytes = 0;
    uint64_t heap_committed_bytes = 0;
    uint64_t metaspace_bytes = 0;
    uint64_t threads = 0;
    uint64_t rss_bytes = 0;
    uint64_t cgroup_used_bytes = 0;
    uint64_t cgroup_limit_bytes = 0;
    uint64_t cgroup_oom_kills = 0;
    // These cost more, so a reading may repeat those of the one before.
    uint32_t classes = 0;
    uint32_t class_loaders = 0;
    Resident resident;
};

/// Running totals since the stream began; each replaces the one before.
struct Quality {
    uint64_t walked_stacks = 0;     // whole, or cut at the depth limit, by the eBPF walker
    uint64_t jvmti_stacks = 0;      // taken by the helper instead
    uint64_t failed_stacks = 0;     // marked as incomplete
    uint64_t verified_stacks = 0;   // taken both ways, with --stacks verify
    uint64_t differing_stacks = 0;  // of those
    uint64_t thinned_samples = 0;   // skipped while the reader lagged; others carry their weight
    uint64_t lost_samples = 0;      // dropped with nothing to carry their weight
    uint64_t lost_bytes = 0;        // that weight
    uint64_t lost_live_bytes = 0;   // the weight of watched objects whose fate is unknown, since time 0
    uint64_t walker_rejected = 0;   // 1 once its first stacks have disagreed with JVMTI's
    bool operator==(const Quality&) const = default;
};

/// The JVM is about to throw OutOfMemoryError.
struct OutOfMemory {
    uint64_t time_ns = 0;
    TextId reason = 0;  // "Java heap space"
};

enum class Ending : uint8_t {
    kDuration,         // -d ran out
    kInterrupted,      // Ctrl-C or SIGTERM
    kExited,           // the JVM exited; `code` is its status
    kSignalled,        // the JVM died of the signal `code`; HotSpot ends a crash with SIGABRT
    kKilledForMemory,  // by the kernel's OOM killer
    kOutOfMemoryExit,  // by -XX:+ExitOnOutOfMemoryError
    kGone,             // the JVM ended, and how is unknown
    kRotated,          // the tracing goes on in another stream
};

/// The last event. A stream without one was cut short: its writer was killed, or its disk was full.
struct End {
    uint64_t time_ns = 0;
    Ending ending = Ending::kDuration;
    uint32_t code = 0;
};

using Event =
    std::variant<Start, Text, Frame, Stack, Thread, Sample, Free, Move, Reweigh, Collection, Gauges, Quality,
                 OutOfMemory, End, PastCollection, Survivor, Departed, OffHeapFree, Retention, OffHeapTotal, ArrayFill>;
static_assert(sizeof(Retention) <= sizeof(Start), "a rare event must not make all of them larger");

template <typename Type, typename... Choices>
concept AnyOf = (std::same_as<Type, Choices> || ...);

class Sink {
public:
    virtual ~Sink() = default;
    virtual void accept(const Event& event) = 0;

    /// Nearly all events come in runs of these two kinds. A sink overrides them only for speed.
    virtual void accept_samples(std::span<const Sample> samples) {
        for (const Sample& sample : samples) accept(sample);
    }
    virtual void accept_frees(std::span<const Free> frees) {
        for (const Free& free : frees) accept(free);
    }
};

}  // namespace heapsnoop::events
