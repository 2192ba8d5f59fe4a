#include "capture/bpf/programs.h"

#include <bpf/libbpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "util/error.h"

namespace heapsnoop::capture {
namespace {

constexpr size_t kJvmsBytes = HS_MAX_JVMS * sizeof(hs_jvm);

constexpr std::pair<const char*, hs_probe> kProbes[] = {
    {"alloc", HS_PROBE_ALLOC}, {"frame", HS_PROBE_FRAME}, {"pause", HS_PROBE_PAUSE}, {"gc", HS_PROBE_GC},
    {"free", HS_PROBE_BATCH},  {"move", HS_PROBE_BATCH},  {"watch", HS_PROBE_BATCH},
};

std::vector<Uprobe> uprobes_in(const target::Helper& helper, uint32_t jvm_index) {
    const uint64_t site = probe_site();
    std::vector<Uprobe> uprobes;
    for (const auto& [name, probe] : kProbes) {
        uprobes.push_back(
            {helper.file_offset(fmt::format("heapsnoop_probe_{}", name)) + site, uint64_t{probe} << 32 | jvm_index});
    }
    return uprobes;
}

/// Halves, quarters, eighths and so on, so that few JVMs have much room each.
uint32_t spread_offset(uint32_t index) {
    uint32_t offset = 0;
    for (uint32_t step = HS_LIVE_ENTRIES / 2; index != 0; index /= 2, step /= 2) offset += index % 2 * step;
    return offset;
}

/// On a thread that takes no signals, or later on this one if none can be started.
auto in_background(auto work) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    auto result = std::async(std::launch::async | std::launch::deferred, std::move(work));
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return result;
}

}  // namespace

BpfPrograms::BpfPrograms(uint64_t ring_bytes, uint64_t share_bytes)
    : share_bytes_(share_bytes != 0 ? share_bytes : ring_bytes),
      exits_(in_background([is_basic = needs_basic_programs()] { return ExitWatcher(is_basic); })),
      probes_(ring_bytes),
      ring_(nullptr, ring_buffer__free),
      mapping_(nullptr, [](hs_jvm* jvms) { munmap(jvms, kJvmsBytes); }) {
    void* jvms = mmap(nullptr, kJvmsBytes, PROT_READ | PROT_WRITE, MAP_SHARED, probes_.map("jvms"), 0);
    require_loaded(jvms != MAP_FAILED);
    mapping_.reset(jvms_ = static_cast<hs_jvm*>(jvms));

    const int ring_fd = probes_.map("ring");
    const auto on_record = [](void* self, void* data, size_t size) {
        return static_cast<BpfPrograms*>(self)->dispatch({static_cast<const std::byte*>(data), size});
    };
    ring_.reset(ring_buffer__new(ring_fd, on_record, this, nullptr));
    // Edge-triggered: the ring itself is readable whenever it holds anything.
    wakeup_ = Fd(epoll_create1(EPOLL_CLOEXEC));
    epoll_event wakeups{.events = EPOLLIN | EPOLLET};
    require_loaded(ring_ && epoll_ctl(wakeup_.get(), EPOLL_CTL_ADD, ring_fd, &wakeups) == 0);
}

BpfPrograms::~BpfPrograms() = default;

bool BpfPrograms::drain() {
    drain_deadline_ = Clock::now() + std::chrono::milliseconds(200);
    has_fleeting_frames_ = false;
    // A wake-up that comes during a pass is lost if that pass reads its record, and its flag holds back all others.
    const auto has_woken = [](const auto& entry) { return entry.second->settings().has_woken_loader != 0; };
    bool emptied = read_ring();
    while (emptied && std::ranges::any_of(slots_, has_woken) && reading_since_ <= drain_deadline_)
        emptied = read_ring();
    return emptied;
}

bool BpfPrograms::read_ring() {
    epoll_event wakeup{};
    epoll_wait(wakeup_.get(), &wakeup, 1, 0);
    for (const auto& [session, slot] : slots_) {
        has_fleeting_frames_ |= slot->settings().new_stacks != 0 && slot->settings().layout.has_sweeper != 0;
        slot->settings().new_stacks = 0;
        slot->settings().has_woken_loader = 0;
        slot->settings().unread_bytes = 0;
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const Clock::time_point begun = reading_since_ = Clock::now();
    const bool emptied = ring_buffer__consume(ring_.get()) >= 0;
    turn_to(nullptr);
    if (reader_failure_) std::rethrow_exception(std::exchange(reader_failure_, nullptr));
    if (emptied) drained_until_ = begun;
    return emptied;
}

void BpfPrograms::turn_to(Slot* slot) {
    const Clock::time_point now = Clock::now();
    if (reading_ != nullptr) reading_->reading_time_ += now - reading_since_;
    reading_ = slot;
    reading_since_ = now;
}

int BpfPrograms::dispatch(std::span<const std::byte> record) noexcept {
    constexpr uint32_t kSamplesPerClockReading = 64;
    const auto* header = reinterpret_cast<const hs_record*>(record.data());
    if (reading_ == nullptr || reading_->session_ != header->session) {
        const auto slot = slots_.find(header->session);
        turn_to(slot != slots_.end() ? slot->second : nullptr);
    }
    try {
        if (reading_ != nullptr) reading_->reader_(static_cast<hs_record_kind>(header->kind), record);
    } catch (...) {
        reader_failure_ = std::current_exception();
    }
    if (header->kind != HS_RECORD_SAMPLE || ++records_ % kSamplesPerClockReading == 0) turn_to(reading_);
    return reader_failure_ || reading_since_ > drain_deadline_ ? -EAGAIN : 0;
}

BpfPrograms::Slot::Slot(BpfPrograms& programs, const target::Helper& helper, Reader reader)
    : programs_(programs), reader_(std::move(reader)), session_(++programs.last_session_) {
    if (programs.slots_.size() == HS_MAX_JVMS)
        throw Error("heapsnoop traces at most {} JVMs at a time; start a second one", HS_MAX_JVMS);
    // In turn, since the probes of an earlier JVM may still be coming off.
    const auto taken = [&](const auto& other) { return other.second->index_ == index_; };
    for (index_ = (session_ - 1) % HS_MAX_JVMS; std::ranges::any_of(programs.slots_, taken);)
        index_ = (index_ + 1) % HS_MAX_JVMS;
    programs.jvms_[index_] = {.ring_share_bytes = programs.share_bytes_,
                              .interval_bytes = UINT64_MAX,
                              .session = session_,
                              .live_offset = spread_offset(index_)};
    probes_ = programs.probes_.attach({helper.probe_path(), helper.process().pid()}, uprobes_in(helper, index_));
    programs.slots_[session_] = this;
}

BpfPrograms::Slot::~Slot() {
    programs_.slots_.erase(session_);
    // Detaching waits for RCU grace periods, and the other JVMs' records must be read meanwhile.
    std::erase_if(programs_.detachments_, [](const auto& detachment) {
        return detachment.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
    });
    programs_.detachments_.push_back(in_background([probes = std::move(probes_)]() mutable { probes.clear(); }));
}

}  // namespace heapsnoop::capture
