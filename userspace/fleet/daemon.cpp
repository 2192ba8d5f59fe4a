#include "fleet/daemon.h"

#include <algorithm>

#include "fleet/config/rules.h"
#include "util/log.h"

namespace heapsnoop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kRingBytes = 4 << 20, kRingShareBytes = 512 << 10;
// Idle wake-ups would be a third of the budget. Few samples wait, and a pause still wakes the daemon for their names.
constexpr auto kServicePeriod = 250ms;
constexpr auto kFlushLimit = 5s;

}  // namespace

Daemon::Daemon(Configure configure)
    : configure_(std::move(configure)),
      config_(configure_()),
      store_(config_.dir, config_.quota_bytes),
      exporters_(config_.exports),
      programs_(kRingBytes, kRingShareBytes) {}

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
    for (TracedJvm& jvm : traced_) jvm.prepare_stop();
    for (TracedJvm& jvm : traced_) jvm.stop();
    traced_.clear();
    exporters_.flush(Clock::now() + kFlushLimit);
    log_line("stopped");
}

void Daemon::step() {
    std::vector<int> fds{signals_.fd(), programs_.wakeup_fd()};
    for (const TracedJvm& jvm : traced_) std::ranges::copy(jvm.fds(), std::back_inserter(fds));
    wait_readable(fds, Clock::now() + kServicePeriod);
    programs_.drain();
    for (TracedJvm& jvm : traced_) {
        jvm.service();
        if (!jvm.ended()) continue;
        log_line("process {} has ended", jvm.sighting().pid);
        scout_.release(jvm.sighting().pid);
    }
    traced_.remove_if([](const TracedJvm& jvm) { return jvm.ended(); });
    for (Admitted& admitted : scout_.advance(config_)) admit(std::move(admitted));
    if (Clock::now() >= second_due_) keep_time();
}

void Daemon::admit(Admitted admitted) {
    const target::JvmProcessInfo sighting = admitted.sighting;
    // The rules may have changed while it was being attached to.
    if (auto reason = Clock::now() - 2min < reloaded_at_ ? exclusion(config_, sighting) : std::nullopt)
        return scout_.refuse(refusal(sighting, "excluded", std::move(*reason)));
    try {
        traced_.emplace_back(std::move(admitted), config_, programs_, store_, exporters_);
    } catch (const std::exception& error) {
        scout_.refuse(refusal(sighting, "refused", error.what()));
    }
}

void Daemon::keep_time() {
    second_due_ = Clock::now() + 1s - kServicePeriod / 2;
    for (TracedJvm& jvm : traced_) {
        jvm.keep_time(config_);
        if (jvm.is_too_costly()) {
            drop(jvm,
                 refusal(jvm.sighting(), "too_costly",
                         "it took over half of the daemon's time; lower samples_per_second, or exclude it", 10min));
        }
    }
    traced_.remove_if([](const TracedJvm& jvm) { return jvm.ended(); });
    store_.enforce_quota();
    exporting::Storage storage = store_.storage();
    storage.unrecorded_jvms = std::ranges::count(traced_, false, &TracedJvm::has_file);
    exporters_.set_storage(storage);
    exporters_.set_untraced(scout_.untraced());
}

void Daemon::drop(TracedJvm& jvm, Refusal refusal) {
    jvm.stop();
    scout_.refuse(std::move(refusal));
}

void Daemon::reload() try {
    Config next = configure_();
    if (next.dir != config_.dir) throw Error("dir cannot change while the daemon runs; restart it instead");
    exporters_.reconfigure(next.exports);
    store_.set_quota(next.quota_bytes);
    config_ = std::move(next);
    reloaded_at_ = Clock::now();
    std::vector<std::pair<TracedJvm*, std::string>> excluded;
    for (TracedJvm& jvm : traced_) {
        if (auto reason = exclusion(config_, jvm.sighting())) excluded.emplace_back(&jvm, std::move(*reason));
    }
    for (const auto& [jvm, reason] : excluded) jvm->prepare_stop();
    for (const auto& [jvm, reason] : excluded) drop(*jvm, refusal(jvm->sighting(), "excluded", reason));
    traced_.remove_if([](const TracedJvm& jvm) { return jvm.ended(); });
    scout_.reconsider();
    log_line("reloaded");
} catch (const std::exception& error) {
    log_line("not reloaded: {}", error.what());
}

}  // namespace heapsnoop::fleet
