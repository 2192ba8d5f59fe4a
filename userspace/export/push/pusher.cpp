#include "export/push/pusher.h"

#include <algorithm>
#include <utility>

#include "export/push/headers.h"
#include "util/log.h"

namespace heapsnoop::exporting {
namespace {

using namespace std::chrono_literals;

http::Url url_for(const Protocol& protocol, const std::string& base) {
    http::Url url = http::Url::parse(base).value();
    if (!url.path.ends_with(protocol.path)) url.path += protocol.path;
    return url;
}

/// Never the receiver's own words, which may repeat a secret.
std::string failure_text(const http::Answer& answer) {
    if (answer.status == 0) return answer.failure;
    if (answer.status < 300) return "it refused a part of a profile; see its log";
    const bool is_login = answer.status == 401 || answer.status == 403;
    return fmt::format("it answered {}; check {}", answer.status,
                       is_login ? "the credentials and the tenant" : "the url and the receiver's log");
}

}  // namespace

Pusher::Destination::Destination(http::Loop& loop, const Protocol& protocol, const ReceiverConfig& config)
    : config(config), url(url_for(protocol, config.url)) {
    idle_clients.emplace_back(loop, url, config.ca_file);
}

Pusher::Pusher(http::Loop& loop, const Protocol& protocol, std::function<void()> on_idle)
    : loop_(loop), protocol_(protocol), on_idle_(std::move(on_idle)), counts_{protocol.name} {}

void Pusher::set_destination(std::shared_ptr<Destination> destination) {
    if (state_ == State::kAskedToWait && (!destination || !is_on() || destination->config != destination_->config)) {
        state_ = State::kReady;
    }
    destination_ = std::move(destination);
    skip_backoff();
}

void Pusher::push(const WindowSummary& summary) {
    if (!is_on() || !summary.profile || summary.profile->rows.empty()) return;
    const auto rows = thin(*summary.profile, protocol_.limits, random_);
    if (rows.size() < summary.profile->rows.size()) ++counts_.thinned;
    queue_.push_back({protocol_.encode(summary, rows), summary.end, summary.trace_id});
    queue_.back().body.shrink_to_fit();
    counts_.queued_bytes += queue_.back().body.size();
    send();
}

void Pusher::skip_backoff() {
    if (state_ == State::kBackingOff) state_ = State::kReady;
    send();
}

void Pusher::trim() {
    for (; !queue_.empty(); queue_.pop_front()) {
        const auto age = std::chrono::system_clock::now() - queue_.front().time;
        if (!is_on()) {
            ++counts_.abandoned;
        } else if (age > std::min(destination_->config.queue_age, protocol_.max_age)) {
            ++counts_.expired;
        } else if (counts_.queued_bytes > destination_->config.queue_bytes && queue_.size() > 1) {
            ++counts_.overflowed;
        } else {
            return;
        }
        counts_.queued_bytes -= queue_.front().body.size();
    }
}

void Pusher::send() {
    trim();
    if (is_idle()) return on_idle_();
    constexpr size_t kMaxSending = 8;
    while (state_ == State::kReady && !queue_.empty() && sending_.size() < (last_was_accepted_ ? kMaxSending : 1) &&
           !sending_.contains(queue_.front().trace_id)) {
        send_first();
    }
}

void Pusher::send_first() {
    const auto queued = std::make_shared<QueuedProfile>(std::move(queue_.front()));
    queue_.pop_front();
    counts_.queued_bytes -= queued->body.size();
    sending_.insert(queued->trace_id);
    try {
        const ReceiverConfig& config = destination_->config;
        http::Headers headers = receiver_headers(config);
        headers.insert(headers.end(), protocol_.headers.begin(), protocol_.headers.end());
        std::vector<http::Client>& idle = destination_->idle_clients;
        if (idle.empty()) idle.emplace_back(loop_, destination_->url, config.ca_file);
        http::Client client = std::move(idle.back());
        idle.pop_back();
        client.post(headers, queued->body, config.timeout,
                    [this, queued, client, destination = destination_](const http::Answer& answer) {
                        destination->idle_clients.push_back(client);
                        handle_answer(std::move(*queued), answer);
                    });
    } catch (const std::exception& error) {
        handle_answer(std::move(*queued), {.failure = error.what()});
    }
}

void Pusher::handle_answer(QueuedProfile queued, const http::Answer& answer) {
    sending_.erase(queued.trace_id);
    const bool is_accepted = answer.status / 100 == 2 && !protocol_.is_partly_refused(answer.body);
    last_was_accepted_ = is_accepted;
    log_change(is_accepted ? "" : failure_text(answer));
    if (!is_accepted) ++counts_.failed_requests;
    if (answer.status != 0 && !protocol_.may_retry(answer.status)) {
        ++(is_accepted ? counts_.sent : counts_.rejected);
        failures_in_a_row_ = 0;
        return send();
    }
    if (++queued.tries < protocol_.max_tries) {
        counts_.queued_bytes += queued.body.size();
        queue_.push_front(std::move(queued));
    } else {
        ++counts_.abandoned;
    }
    back_off(answer.retry_after);
    send();
}

void Pusher::back_off(const std::string& retry_after) {
    const std::chrono::milliseconds longest = 5min;
    const auto backoff = std::min(500ms * (1 << std::min(failures_in_a_row_++, 10U)), longest);
    const std::chrono::milliseconds jittered(
        std::uniform_int_distribution(backoff.count() / 2, backoff.count())(random_));
    const std::chrono::seconds asked(std::min<int64_t>(http::parse_retry_after(retry_after).value_or(0), 3600));
    if (state_ == State::kAskedToWait && asked == 0s) return;
    state_ = asked > 0s ? State::kAskedToWait : State::kBackingOff;
    loop_.post_after(std::max<std::chrono::milliseconds>(asked, jittered), [this, number = ++backoffs_] {
        if (number != backoffs_) return;
        state_ = State::kReady;
        send();
    });
}

void Pusher::log_change(const std::string& failure) {
    if (std::exchange(logged_failure_, failure) == failure) return;
    if (failure.empty()) return log_line("pushing to {} works again", protocol_.name);
    log_line("cannot push to {}: {}", protocol_.name, failure);
}

}  // namespace heapsnoop::exporting
