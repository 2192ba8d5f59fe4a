#include "retention/copy/copier.h"

#include <fcntl.h>

#include <thread>

#include "hotspot/cached_memory.h"
#include "retention/copy/room.h"
#include "target/process/restrictions.h"
#include "util/units.h"
#include "vmstructs/z_walker.h"

namespace heapsnoop::retention {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMetadataCacheBytes = size_t{1} << 30;
constexpr auto kLongestCollection = 120s;

/// Adds its own lifetime to the pauses.
class PauseTimer {
public:
    explicit PauseTimer(events::Pauses& pauses) : pauses_(pauses) {}
    PauseTimer(const PauseTimer&) = delete;
    PauseTimer& operator=(const PauseTimer&) = delete;
    ~PauseTimer() {
        const uint64_t paused_ns = std::chrono::nanoseconds(Clock::now() - start_).count();
        pauses_ = {pauses_.count + 1, pauses_.total_ns + paused_ns, std::max(pauses_.longest_ns, paused_ns)};
    }

private:
    events::Pauses& pauses_;
    Clock::time_point start_ = Clock::now();
};

void become_first_oom_victim() {
    const Fd score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    dprintf(score.get(), "1000");
}

Error senseless(const target::Jvm& jvm, std::string_view what) {
    if (jvm.process().ended()) return Error("process {} has ended; give a JVM that runs", jvm.process().pid());
    return Error("the {} of process {} are not as heapsnoop expects; take a heap dump with jcmd instead", what,
                 jvm.process().pid());
}

std::vector<Range> mappings_of(const target::Process& process) {
    std::vector<Range> ranges;
    for (const target::Mapping& mapping : process.mappings()) ranges.push_back(mapping.range);
    return ranges;
}

template <typename T>
const T* holder_of(const std::vector<T>& by_start, Address address, const auto& range_of) {
    const auto after = std::ranges::upper_bound(by_start, address, {}, [&](const T& it) { return range_of(it).start; });
    return after != by_start.begin() && range_of(after[-1]).contains(address) ? &after[-1] : nullptr;
}

/// A thread's registers are those whose sp lies in its stack.
std::vector<StoppedThread> with_registers(std::vector<hotspot::JavaThread> threads,
                                          std::vector<target::Registers> registers) {
    constexpr Address kBelowSpBytes = 16;  // where an anchor's pc can be
    std::ranges::sort(registers, {}, &target::Registers::sp);
    std::vector<StoppedThread> stopped;
    for (hotspot::JavaThread& thread : threads) {
        StoppedThread& it = stopped.emplace_back(StoppedThread{std::move(thread)});
        const auto own = std::ranges::lower_bound(registers, it.stack.start, {}, &target::Registers::sp);
        if (own == registers.end() || !it.stack.contains(own->sp)) continue;
        if (!it.stack.contains(it.anchor.sp)) {
            it.anchor = {};
            it.running = {own->sp, own->pc, own->fp};
            it.registers = own->general;
        }
        it.used_stack = {(std::max(it.anchor.sp, own->sp) - kBelowSpBytes) / 8 * 8, it.stack.end / 8 * 8};
    }
    return stopped;
}

/// The stacks and forwarding tables. Empty if any overlap.
std::optional<std::vector<Range>> ranges_outside(const Snapshot& snapshot) {
    std::vector<Range> ranges;
    std::ranges::transform(snapshot.threads, std::back_inserter(ranges), &StoppedThread::used_stack);
    for (const auto& generation : snapshot.extent.z.forwardings) {
        for (const hotspot::ZForwarding& forwarding : generation) ranges.push_back(forwarding.entries);
    }
    return hotspot::sort_and_join(ranges) ? std::optional(ranges) : std::nullopt;
}

/// Only the size that the JVM states for a ZForwarding says where its entries begin. If that is right, an entry that
/// follows a free slot lies at its hash. A table that is being set up may hold anything.
bool are_forwardings_in_place(const Snapshot& snapshot) {
    constexpr int kIndexShift = 46;
    if (snapshot.extent.z.kind == hotspot::ZKind::kJdk11) return true;  // it points to its entries
    int64_t votes = 0;
    for (const auto& generation : snapshot.extent.z.forwardings) {
        for (const hotspot::ZForwarding& forwarding : generation) {
            const std::span<const std::byte> bytes = snapshot.outside.from(forwarding.entries.start);
            const std::span entries(reinterpret_cast<const uint64_t*>(bytes.data()),
                                    std::min(bytes.size(), forwarding.entries.bytes()) / sizeof(uint64_t));
            for (size_t slot = 1; slot < std::min<size_t>(entries.size(), 256); ++slot) {
                if (entries[slot] == 0 || entries[slot - 1] != 0) continue;
                votes += vmstructs::z_hash(entries[slot] >> kIndexShift) % entries.size() == slot ? 1 : -1;
            }
        }
    }
    return votes >= 0;
}

}  // namespace

Copier::Copier(const target::Jvm& jvm, CopyLimits limits)
    : jvm_(jvm), limits_(std::move(limits)), snapshot_(limits_.directory) {
    target::require_system_call(target::SystemCall::kPtrace);
    target::require_system_call(target::SystemCall::kProcessVmReadv);
    const auto confirmed = jvm.confirm([&](vmstructs::Lookup& in) {
        return Layouts{hotspot::ObjectLayout::read(in, jvm.flags()),
                       hotspot::ClassLayout::read(in, jvm.major_version()), hotspot::RootLayout::read(in),
                       hotspot::HeapLayout::read(in, jvm.flags())};
    });
    if (!confirmed) {
        throw Error("the heap of process {} cannot be read, because {}; take a heap dump with jcmd instead",
                    jvm.process().pid(), hotspot::describe(confirmed.gap));
    }
    layouts_ = *confirmed;
    layouts_.heap.z.limit_to(jvm.process(), mappings_of(jvm.process()));
    snapshot_.collector = layouts_.heap.collector;
    snapshot_.layout = layouts_.objects;
    const auto reads_classes = [&] {
        const hotspot::CachedMemory memory(jvm.process(), kMetadataCacheBytes);
        return snapshot_.classes.refresh(memory, layouts_.classes, layouts_.objects);
    };
    if (!wait_until(2s, reads_classes)) throw senseless(jvm, "classes");
}

hotspot::HeapExtent Copier::running_extent() const {
    std::optional<hotspot::HeapExtent> extent;
    if (!wait_until(2s, [&] { return (extent = layouts_.heap.extent(jvm_.process())).has_value(); })) {
        throw senseless(jvm_, "heap's spaces");
    }
    return *extent;
}

CopyEstimate Copier::estimate() {
    // Stopping a thread and reading it, and reading a loader or the handles of a class.
    constexpr auto kPerThread = 40us, kPerLoader = 5us, kPerClass = 1us;
    const pid_t pid = jvm_.process().pid();
    const hotspot::HeapExtent extent = running_extent();
    const Room room(jvm_.process(), snapshot_, extent, limits_.directory.empty());
    CopyEstimate estimate{extent.bytes(), room.needed_bytes(extent.bytes())};
    room.require(extent.bytes());
    most_heap_bytes_ = room.most_heap_bytes();

    estimate.pause = time_to_copy(pid, extent, snapshot_.heap) + kPerThread * jvm_.thread_count().value_or(0) +
                     kPerLoader * snapshot_.classes.loaders.size() + kPerClass * snapshot_.classes.classes.size();
    if (estimate.pause > limits_.max_pause) {
        throw Error(
            "copying the {} that process {} uses would pause it for about {}, and the limit is {}; raise "
            "--max-pause",
            format_bytes(estimate.heap_bytes), pid, format_duration(estimate.pause),
            format_duration(limits_.max_pause));
    }
    return estimate;
}

CopyEstimate Copier::prepare() {
    become_first_oom_victim();
    const CopyEstimate expected = estimate();
    // The heap grows meanwhile.
    snapshot_.heap.prepare(expected.heap_bytes);
    snapshot_.heap.prepare(std::min(running_extent().bytes() / 32 * 33, most_heap_bytes_));
    return expected;
}

bool Copier::is_collecting() const { return jvm_.process().at<uint8_t>(layouts_.heap.is_collecting) != 0; }

bool Copier::wait_for_collector(std::chrono::nanoseconds limit) const {
    for (const auto deadline = Clock::now() + limit; is_collecting(); std::this_thread::sleep_for(100us)) {
        if (Clock::now() > deadline) return false;
    }
    return true;
}

void Copier::overran() const {
    throw Error("process {} was let go before its heap was copied, at the limit of {}; raise --max-pause",
                jvm_.process().pid(), format_duration(limits_.max_pause));
}

void Copier::stop(target::Suspension& suspension, Clock::time_point deadline) const {
    if (!suspension.stop_all(deadline)) overran();
}

/// A JVM that is thrashing starts a collection within microseconds of the last. So its Java threads, which would ask
/// for that, stay stopped while the collector finishes. That time is the collector's pause and not this one. It comes
/// in slices, since one of them may hold a lock that the collector needs.
bool Copier::try_copy(target::Suspension& suspension, const hs_watched_table& watched) {
    constexpr auto kSlice = 250ms;
    for (bool is_first = true;; is_first = false) {
        const auto deadline = Clock::now() + limits_.max_pause - std::chrono::nanoseconds(pauses_.total_ns);
        {
            const PauseTimer timer(pauses_);
            stop(suspension, deadline);
            if (!is_collecting()) {
                read_stopped(suspension, watched, deadline);
                suspension.resume_if([](const target::Registers&) { return true; });
                return true;
            }
            if (!is_first) return false;
            auto threads =
                hotspot::read_threads(hotspot::CachedMemory(jvm_.process(), kMetadataCacheBytes), layouts_.roots);
            if (!threads) return false;
            std::ranges::sort(*threads, {}, [](const hotspot::JavaThread& thread) { return thread.stack.start; });
            suspension.resume_if([&](const target::Registers& registers) {
                return holder_of(*threads, registers.sp, [](const auto& thread) { return thread.stack; }) == nullptr;
            });
        }
        if (!wait_for_collector(kSlice)) return false;
    }
}

void Copier::read_stopped(const target::Suspension& suspension, const hs_watched_table& watched,
                          Clock::time_point deadline) {
    const target::Process& process = jvm_.process();
    const hotspot::CachedMemory memory(process, kMetadataCacheBytes);
    if (!snapshot_.classes.refresh(memory, layouts_.classes, layouts_.objects)) throw senseless(jvm_, "classes");

    auto threads = hotspot::read_threads(memory, layouts_.roots);
    if (!threads) throw senseless(jvm_, "threads");
    snapshot_.threads = with_registers(std::move(*threads), suspension.registers());

    const auto read_globals = [&](Address storage, std::vector<uint64_t>& values) {
        const auto found = hotspot::read_storage(memory, storage);
        if (!found) throw senseless(jvm_, "global handles");
        values.insert(values.end(), found->begin(), found->end());
    };
    snapshot_.jni_globals = snapshot_.jvm_globals = {};
    read_globals(layouts_.roots.jni_globals, snapshot_.jni_globals);
    for (const Address storage : layouts_.roots.jvm_globals) read_globals(storage, snapshot_.jvm_globals);
    snapshot_.watched = hotspot::read_watched(memory, watched);

    auto extent = layouts_.heap.extent(process);
    if (!extent) throw senseless(jvm_, "heap's spaces");
    snapshot_.extent = std::move(*extent);
    const auto outside = ranges_outside(snapshot_);
    if (!outside) throw senseless(jvm_, "stacks");
    const uint64_t bytes = snapshot_.extent.bytes() + hotspot::total_bytes(*outside);
    if (bytes > most_heap_bytes_) {
        throw Error(
            "the heap of process {} has just grown to {}, and there is room to search only {}; try again, or "
            "make room",
            process.pid(), format_bytes(bytes), format_bytes(most_heap_bytes_));
    }
    snapshot_.outside.lay_out(*outside);
    snapshot_.heap.lay_out(snapshot_.extent.ranges);
    if (!snapshot_.outside.fill(process.pid(), deadline) || !snapshot_.heap.fill(process.pid(), deadline)) overran();
    for (StoppedThread& thread : snapshot_.threads) {
        const std::span<const std::byte> rest = snapshot_.outside.from(thread.used_stack.start);
        const auto stack = rest.first(std::min(rest.size(), thread.used_stack.bytes()));
        hotspot::add_outer_jni_locals(memory, layouts_.roots, stack, thread);
    }
}

void Copier::copy(const hs_watched_table& watched) {
    bool is_copied = false;
    wait_for_collector(1s);
    for (const auto deadline = Clock::now() + kLongestCollection; !is_copied; std::this_thread::sleep_for(2ms)) {
        if (Clock::now() > deadline) {
            throw Error("process {} has been in a collection for {}; try again when that has ended",
                        jvm_.process().pid(), format_duration(kLongestCollection));
        }
        target::Suspension::run(jvm_.process(),
                                [&](target::Suspension& suspension) { is_copied = try_copy(suspension, watched); });
    }
    if (!are_forwardings_in_place(snapshot_)) throw senseless(jvm_, "forwarding tables");
}

}  // namespace heapsnoop::retention
