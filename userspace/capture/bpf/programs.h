#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bpf/protocol.h"
#include "capture/bpf/exit_watcher.h"
#include "capture/bpf/probe_programs.h"
#include "target/attach/helper.h"
#include "util/fd.h"
#include "util/wait.h"

struct ring_buffer;

namespace heapsnoop::capture {

inline constexpr uint64_t kDefaultRingBytes = 2 << 20;

/// The eBPF programs and their maps. One set serves every JVM that this process traces. For one thread.
class BpfPrograms {
public:
    using Reader = std::function<void(hs_record_kind kind, std::span<const std::byte> record)>;

    /// One JVM's place in the maps, and its probes. It must not outlive the programs.
    class Slot {
    public:
        /// The probes pass on no sample until the settings say at which interval.
        Slot(BpfPrograms& programs, const target::Helper& helper, Reader reader);
        Slot(const Slot&) = delete;
        Slot& operator=(const Slot&) = delete;
        ~Slot();

        /// Shared with the running programs.
        volatile hs_jvm& settings() const { return programs_.jvms_[index_]; }
        void set_layout(const hs_layout& layout) { programs_.jvms_[index_].layout = layout; }

        /// What its reader has taken so far.
        Clock::duration reading_time() const { return reading_time_; }

        /// Where the kernel has no BTF, `exit` stays empty.
        void watch_exit(const target::Process& process) const { programs_.exits_.get().watch(index_, process); }
        std::optional<hs_exit> exit() const { return programs_.exits_.get().exit(index_); }

    private:
        friend BpfPrograms;

        BpfPrograms& programs_;
        Reader reader_;
        uint32_t index_ = 0;
        uint32_t session_;
        std::vector<Fd> probes_;
        Clock::duration reading_time_{};
    };

    /// No JVM fills more of the ring than `share_bytes`, unless that is 0.
    explicit BpfPrograms(uint64_t ring_bytes, uint64_t share_bytes = 0);
    BpfPrograms(const BpfPrograms&) = delete;
    BpfPrograms& operator=(const BpfPrograms&) = delete;
    ~BpfPrograms();

    /// Call this before a fork. Until then another thread is in libbpf, whose files a child would inherit.
    void finish_loading() const { exits_.wait(); }

    /// Readable when the ring should be drained at once. Otherwise the programs count on being polled.
    int wakeup_fd() const { return wakeup_.get(); }

    /// How long the ring may be left alone. Each wake-up has its cost, but before JDK 20 code can be freed at any time,
    /// so new frames should get their names soon. Later only a collection frees it, whose start wakes the loader.
    Clock::duration poll_period() const { return std::chrono::milliseconds(has_fleeting_frames_ ? 25 : 100); }

    /// Hands the records in the ring to their readers. Returns false if it has left some, for lack of time.
    bool drain();

    /// All records from before this moment have been read.
    Clock::time_point drained_until() const { return drained_until_; }

private:
    template <typename T>
    using Owned = std::unique_ptr<T, void (*)(T*)>;

    bool read_ring();
    int dispatch(std::span<const std::byte> record) noexcept;
    void turn_to(Slot* slot);

    uint64_t share_bytes_;
    std::shared_future<ExitWatcher> exits_;
    ProbePrograms probes_;
    Owned<ring_buffer> ring_;
    Owned<hs_jvm> mapping_;
    hs_jvm* jvms_ = nullptr;
    std::vector<std::future<void>> detachments_;
    Fd wakeup_;
    std::map<uint32_t, Slot*> slots_;  // by session
    uint32_t last_session_ = 0;
    bool has_fleeting_frames_ = true;
    Slot* reading_ = nullptr;  // whose records are being read, and since when
    Clock::time_point reading_since_;
    uint32_t records_ = 0;
    Clock::time_point drain_deadline_, drained_until_;
    std::exception_ptr reader_failure_;
};

}  // namespace heapsnoop::capture
