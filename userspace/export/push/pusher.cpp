#include "export/push/pusher.h"

#include <algorithm>
#include <utility>

#include "export/push/headers.h"
#include "util/log.h"

namespace heapsnoop::exporting {
namespace {

using namespace std::chrono_literals;

http::Route route_for(const Protocol& protocol, const ReceiverConfig& config) {
    http::Route route{http::Url::parse(config.url).value(), config.ca_file};
    if (!route.url.path.ends_with(protocol.path)) route.url.path += protocol.path;
    if (!config.cert_file.empty()) route.identity = {config.cert_file, config.key_file};
    if (const auto proxy = http::Url::parse(config.proxy)) route.proxy = proxy->address;
    return route;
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
    : config(config), route(route_for(protocol, config)) {
    idle_clients.emplace_back(loop, route);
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
    std::vector<std::string> bodies = protocol_.encode(summary, rows);
    if (bodies.empty()) return;
    for (std::string& body : bodies) body.shrink_to_fit();
    enqueue({++pushed_, std::move(bodies), summary.profile->start, summary.end, summary.trace_id});
    send();
}

void Pusher::skip_backoff() {
    if (state_ == State::kBackingOff) state_ = State::kReady;
    send();
}

size_t Pusher::QueuedProfile::bytes() const {
    size_t sum = 0;
    for (const std::string& body : bodies) sum += body.size();
    return sum;
}

void Pusher::enqueue(QueuedProfile queued) {
    counts_.queued_bytes += queued.bytes();
    const uint64_t number = queued.number;
    queue_.emplace(number, std::move(queued));
}

Pusher::QueuedProfile Pusher::dequeue(Queue::iterator entry) {
    counts_.queued_bytes -= entry->second.bytes();
    return std::move(queue_.extract(entry).mapped());
}

bool Pusher::is_expired(const QueuedProfile& queued) const {
    const WallTime now = std::chrono::system_clock::now();
    return now - queued.end > destination_->config.queue_age || now - queued.start > protocol_.max_age;
}

void Pusher::trim() {
    for (; !queue_.empty(); dequeue(queue_.begin())) {
        if (!is_on()) {
            ++counts_.abandoned;
        } else if (is_expired(queue_.begin()->second)) {
            ++counts_.expired;
        } else if (counts_.queued_bytes > destination_->config.queue_bytes && queue_.size() > 1) {
            ++counts_.overflowed;
        } else {
            return;
        }
    }
}

/// Of each trace's oldest profile, the one that has failed least often.
Pusher::Queue::iterator Pusher::next_to_send() {
    std::set<uint64_t> passed = sending_;
    auto best = queue_.end();
    for (auto entry = queue_.begin(); entry != queue_.end(); ++entry) {
        if (!passed.insert(entry->second.trace_id).second) continue;
        if (entry->second.tries == 0) return entry;
        if (best == queue_.end() || entry->second.tries < best->second.tries) best = entry;
    }
    return best;
}

void Pusher::send() {
    trim();
    constexpr size_t kMaxSending = 8;
    while (state_ == State::kReady && sending_.size() < (last_was_accepted_ ? kMaxSending : 1)) {
        const auto next = next_to_send();
        if (next == queue_.end()) break;
        QueuedProfile queued = dequeue(next);
        if (is_expired(queued)) {
            ++counts_.expired;
        } else {
            send_request(std::move(queued));
        }
    }
    if (is_idle()) on_idle_();
}

void Pusher::send_request(QueuedProfile profile) {
    const auto queued = std::make_shared<QueuedProfile>(std::move(profile));
    sending_.insert(queued->trace_id);
    try {
        const ReceiverConfig& config = destination_->config;
        http::Headers headers = receiver_headers(config);
        headers.insert(headers.end(), protocol_.headers.begin(), protocol_.headers.end());
        std::vector<http::Client>& idle = destination_->idle_clients;
        if (idle.empty()) idle.emplace_back(loop_, destination_->route);
        http::Client client = std::move(idle.back());
        idle.pop_back();
        client.post(headers, queued->bodies.front(), config.timeout,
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
        failures_in_a_row_ = queued.tries = 0;
        queued.is_partly_rejected |= !is_accepted;
        queued.bodies.erase(queued.bodies.begin());
        if (queued.bodies.empty()) {
            ++(queued.is_partly_rejected ? counts_.rejected : counts_.sent);
        } else {
            enqueue(std::move(queued));
        }
        return send();
    }
    if (++queued.tries < protocol_.max_tries) {
        enqueue(std::move(queued));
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
