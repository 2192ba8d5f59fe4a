#include "tracing/record_search.h"

#include "util/log.h"
#include "util/terminal/terminal.h"

namespace heapsnoop::tracing {
namespace {

void erase_status_line() {
    if (is_terminal(STDERR_FILENO)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace

void RecordSearch::accept(const events::Event& event) {
    next_.accept(event);
    if (!is_wanted_) return;
    watched_.accept(event);
    is_out_of_memory_ |= std::holds_alternative<events::OutOfMemory>(event);
}

void RecordSearch::service(capture::Session& session) {
    if (running_ && running_->is_done()) keep_result(session);
    if (is_wanted_ && !running_ && (!session.is_sampling() || (is_out_of_memory_ && !has_tried_))) start(session);
    session.set_held(is_wanted_ || running_);
}

void RecordSearch::finish(capture::Session& session) {
    session.stop_sampling();
    for (service(session); running_; service(session)) wait_readable({fd()}, Clock::time_point::max());
}

void RecordSearch::start(const capture::Session& session) try {
    has_tried_ = true;
    is_wanted_ = session.is_sampling();
    if (jvm_.process().ended()) return complain(kEndedBeforeSearch);
    erase_status_line();
    log_line("searching the heap of process {}{}", jvm_.process().pid(),
             session.is_sampling() ? ", which is out of memory" : "");
    running_.emplace(jvm_, session.now_ns(), limits_.value_or(retention::CopyLimits{}),
                     [this] { return watched_.samples(); });
} catch (const Error& error) {
    complain(error.what());
}

void RecordSearch::keep_result(capture::Session& session) {
    std::optional<events::Retention> result;
    try {
        result = running_->result();
    } catch (const Error& error) {
        complain(error.what());
    }
    running_.reset();
    if (!result) return;
    is_wanted_ = false;
    session.add(*result);
}

void RecordSearch::complain(std::string_view cause) const {
    erase_status_line();
    log_line("heapsnoop: no search of process {}: {}", jvm_.process().pid(), cause);
}

}  // namespace heapsnoop::tracing
