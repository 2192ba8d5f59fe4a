#include "fleet/daemon.h"

#include <algorithm>

#include "fleet/config/rules.h"
#include "tracing/loop.h"
#include "util/cpu_time.h"
#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kRingBytes = 4 << 20, kRingShareBytes = 512 << 10;
// At the programs' own poll period, idle wake-ups would take a third of the CPU that the daemon may use. A GC pause
// still wakes it to name new stacks, before their code can be unloaded.
constexpr auto kServicePeriod = 250ms;
constexpr auto kFlushLimit = 5s;

}  // namespace

Daemon::Daemon(Configure configure)
    : configure_(std::move(configure)),
      config_(configure_()),
      store_(config_.dir, config_.quota_bytes),
      exporters_(config_.exports),
      programs_(kRingBytes, kRingShareBytes) {
    FullHeapSearches::check(config_);
}

void Daemon::run() {
    const std::string address = exporters_.address();
    log_line("started, {}recording into {}", address.empty() ? "" : fmt::format("listening on {} and ", address),
             config_.dir);
    for (;;) {
        step();
        const auto signal = signals_.take();
        if (signal && signal->number != SIGHUP) break;
        if (signal) reload();
    }
    searches_.abandon();
    for (TracedJvm& jvm : traced_) jvm.prepare_stop();
    for (TracedJvm& jvm : traced_) jvm.stop();
    traced_.clear();
    exporters_.flush(Clock::now() + kFlushLimit);
    log_line("stopped");
}

void Daemon::step() {
    const Clock::duration cpu_before = thread_cpu_time();
    tracing::step(programs_, traced_, {.fds = {signals_.fd(), searches_.fd()}, .period = kServicePeriod});
    for (const TracedJvm& jvm : traced_) {
        if (!jvm.ended()) continue;
        log_line("process {} has ended", jvm.process().pid);
        discovery_.release(jvm.process().pid);
    }
    remove_ended();
    if (Clock::now() >= timers_due_) run_timers();
    charge(thread_cpu_time() - cpu_before);
    searches_.service(traced_, config_);
    for (Admitted& admitted : discovery_.advance(config_)) admit(std::move(admitted));
}

/// Shares out a step's CPU time by the elapsed time that each JVM took, which alone would count waits for a busy CPU.
void Daemon::charge(Clock::duration cpu) {
    std::chrono::duration<double> all = 1ns;
    for (const TracedJvm& jvm : traced_) all += jvm.uncharged_time();
    for (TracedJvm& jvm : traced_) {
        jvm.charge(std::chrono::duration_cast<Clock::duration>(cpu * (jvm.uncharged_time() / all)), traced_.size());
    }
}

void Daemon::admit(Admitted admitted) {
    const target::JvmProcessInfo process = admitted.process;
    // The rules may have changed while it was being attached to.
    if (auto reason = Clock::now() - 2min < reloaded_at_ ? exclusion(config_, process) : std::nullopt)
        return discovery_.refuse(refusal(process, "excluded", std::move(*reason)));
    try {
        traced_.emplace_back(++last_trace_id_, std::move(admitted), config_, programs_, store_, exporters_);
    } catch (const std::exception& error) {
        discovery_.refuse(refusal(process, "refused", error.what()));
    }
}

void Daemon::run_timers() {
    timers_due_ = Clock::now() + 1s - kServicePeriod / 2;
    TableRoom room{.limit_bytes = config_.table_bytes, .jvms = traced_.size()};
    for (const TracedJvm& jvm : traced_) room.used_bytes += jvm.tables().bytes();
    for (TracedJvm& jvm : traced_) {
        jvm.run_timers(config_, room);
        if (jvm.is_too_costly()) {
            drop(jvm,
                 refusal(
                     jvm.process(), "too_costly",
                     "it took over half of the daemon's time; lower cpu_percent or samples_per_second, or exclude it",
                     10min));
        }
    }
    remove_ended();
    store_.enforce_quota();
    exporting::Storage storage = store_.storage();
    storage.unrecorded_jvms = std::ranges::count(traced_, false, &TracedJvm::has_file);
    exporters_.set_storage(storage);
    exporters_.set_untraced(discovery_.untraced());
}

void Daemon::drop(TracedJvm& jvm, Refusal refusal) {
    jvm.stop();
    discovery_.refuse(std::move(refusal));
}

void Daemon::remove_ended() { traced_.remove_if(std::mem_fn(&TracedJvm::ended)); }

void Daemon::reload() try {
    Config next = configure_();
    if (next.dir != config_.dir) throw Error("dir cannot change while the daemon runs; restart it instead");
    FullHeapSearches::check(next);
    exporters_.reconfigure(next.exports);
    store_.set_quota(next.quota_bytes);
    config_ = std::move(next);
    reloaded_at_ = Clock::now();
    std::vector<std::pair<TracedJvm*, std::string>> excluded;
    for (TracedJvm& jvm : traced_) {
        if (auto reason = exclusion(config_, jvm.process())) excluded.emplace_back(&jvm, std::move(*reason));
    }
    for (const auto& [jvm, reason] : excluded) jvm->prepare_stop();
    for (const auto& [jvm, reason] : excluded) drop(*jvm, refusal(jvm->process(), "excluded", reason));
    remove_ended();
    discovery_.reconsider();
    searches_.forget_failures();
    log_line("reloaded");
} catch (const std::exception& error) {
    log_line("not reloaded: {}", error.what());
}

}  // namespace heapsnoop::fleet
