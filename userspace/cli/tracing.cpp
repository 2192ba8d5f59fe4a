#include "cli/tracing.h"

#include <algorithm>

#include "target/privileges.h"
#include "util/impatience.h"

namespace heapsnoop::cli {

Tracing::Tracing(const target::Jvm& jvm, const CaptureOptions& options, events::Sink& sink,
                 std::function<void()> last_words)
    : programs_(options.ring_bytes),
      session_(programs_, jvm, options.checked(), sink),
      deadline_(options.deadline()),
      last_words_(std::move(last_words)) {}

bool Tracing::step(std::vector<int> fds) {
    fds.push_back(signals_.fd());
    if (!ended()) std::ranges::copy(session_.fds(), std::back_inserter(fds));
    wait_and_drain(programs_, std::move(fds), deadline_);
    session_.service();
    interrupted_ |= signals_.take().has_value();
    return !interrupted_ && Clock::now() < deadline_;
}

void Tracing::run(const std::function<void()>& after_step) {
    while (step() && !ended()) after_step();
}

bool Tracing::collect() {
    const Impatience impatience(signals_, interrupted_, last_words_);
    return !ended() && session_.collect();
}

bool Tracing::stop() {
    const Impatience impatience(signals_, interrupted_, last_words_);
    const bool is_early = interrupted_ || Clock::now() < deadline_;
    return session_.stop(is_early ? events::Ending::kInterrupted : events::Ending::kDuration);
}

target::Jvm traceable_jvm(const std::string& pid_or_name) {
    target::require_tracing_privileges();
    return target::Jvm(target::find_jvm(pid_or_name));
}

void wait_and_drain(capture::Programs& programs, std::vector<int> fds, Clock::time_point deadline) {
    fds.push_back(programs.wakeup_fd());
    wait_readable(fds, std::min(deadline, Clock::now() + capture::Session::kPollPeriod));
    programs.drain();
}

}  // namespace heapsnoop::cli
