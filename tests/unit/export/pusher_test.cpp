#include "export/push/pusher.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <future>

#include "util/fd.h"
#include "util/wait.h"

namespace heapsnoop::exporting {
namespace {

using namespace std::chrono_literals;

/// A profile has a request for each letter of its service's name: that letter and a semicolon.
const Protocol kNamesOnly{
    .name = "test",
    .path = "/push",
    .limits = {.rows = 1, .bytes = SIZE_MAX},
    .max_age = 1h,
    .max_tries = 2,
    .encode =
        [](const WindowSummary& summary, std::span<const analysis::UsageRow>) {
            std::vector<std::string> bodies;
            for (const char letter : summary.labels.service) bodies.push_back({letter, ';'});
            return bodies;
        },
    .may_retry = [](unsigned status) { return status == 503; },
    .is_partly_refused = [](const std::string&) { return false; },
};

/// The test's thread plays the receiver.
class Pushing : public testing::Test {
protected:
    void SetUp() override {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        ASSERT_EQ(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
        ASSERT_EQ(getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
        ASSERT_EQ(listen(listener_.get(), 8), 0);
        const ReceiverConfig config{
            .url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port)), .timeout = 10min, .queue_bytes = 4};
        loop_.post([this, config] {
            pusher_.set_destination(std::make_shared<Pusher::Destination>(loop_, kNamesOnly, config));
        });
    }

    void TearDown() override { loop_.stop(); }

    struct Window {
        std::chrono::hours age = 0h, length = 0h;
        uint64_t trace_id = 0;
    };

    void push(const std::string& name) { push(name, {}); }

    void push(const std::string& name, const Window& window) {
        const WallTime end = std::chrono::system_clock::now() - window.age;
        const WindowSummary summary{
            .trace_id = window.trace_id,
            .labels = {name},
            .end = end,
            .profile = WindowProfile{.start = end - window.length, .rows = {{.allocated = {1, 1}}}}};
        loop_.post([this, summary] { pusher_.push(summary); });
    }

    /// Answers the next request, and gives the name in it.
    char answer(unsigned status) {
        const auto deadline = Clock::now() + 60s;
        while (!wait_readable({listener_.get()}, Clock::now() + 5ms)) {
            if (Clock::now() > deadline) return '\0';
            loop_.post([this] { pusher_.skip_backoff(); });
        }
        const Fd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
        char name = '\0';
        for (char next = '\0'; read(connection.get(), &next, 1) == 1 && next != ';';) name = next;
        const auto text = fmt::format("HTTP/1.1 {} X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", status);
        EXPECT_EQ(write(connection.get(), text.data(), text.size()), std::ssize(text));
        return name;
    }

    /// After all that was pushed has reached the pusher.
    PushCounts counts() {
        const auto promise = std::make_shared<std::promise<PushCounts>>();
        auto future = promise->get_future();
        loop_.post([this, promise] { promise->set_value(pusher_.counts()); });
        return future.get();
    }

    const Fd listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    http::Loop loop_{[](const char* what) { ADD_FAILURE() << what; }};
    Pusher pusher_{loop_, kNamesOnly, [] {}};
};

TEST_F(Pushing, RetriesInOrderOnlyWhatMayBeRetried) {
    push("a");
    push("b");
    EXPECT_EQ(answer(503), 'a');
    EXPECT_EQ(answer(200), 'a');
    push("c");
    EXPECT_EQ(answer(400), 'b');
    push("d");
    EXPECT_EQ(answer(503), 'c');
    EXPECT_EQ(answer(503), 'c');
    push("e");
    EXPECT_EQ(answer(200), 'd');
    EXPECT_EQ(answer(200), 'e');
    EXPECT_EQ(counts().rejected, 1);
    EXPECT_EQ(counts().abandoned, 1);
    EXPECT_EQ(counts().failed_requests, 4);
}

TEST_F(Pushing, RepeatsOnlyTheRequestThatFailedAndCountsItsProfileOnce) {
    push("ab");
    EXPECT_EQ(answer(503), 'a');
    EXPECT_EQ(answer(200), 'a');
    EXPECT_EQ(answer(503), 'b');
    EXPECT_EQ(answer(200), 'b');
    push("cd");
    EXPECT_EQ(answer(400), 'c');
    EXPECT_EQ(answer(200), 'd');
    push("e");
    EXPECT_EQ(answer(503), 'e');
    EXPECT_EQ(counts().sent, 1);
    EXPECT_EQ(counts().rejected, 1);
}

TEST_F(Pushing, LetsOtherTracesPassAProfileThatFails) {
    push("a");
    push("b", {.trace_id = 1});
    EXPECT_EQ(answer(503), 'a');
    EXPECT_EQ(answer(200), 'b');
    EXPECT_EQ(answer(200), 'a');
}

TEST_F(Pushing, JudgesTheReceiversAgeLimitByTheStart) {
    push("a", {.length = 2h});
    push("b");
    EXPECT_EQ(answer(200), 'b');
    EXPECT_EQ(counts().expired, 1);
}

TEST_F(Pushing, DropsTheOldestAndTheExpired) {
    push("a");
    push("b", {.age = 2h});
    for (const char* name : {"c", "d", "e"}) push(name);
    EXPECT_EQ(counts().expired, 1);
    EXPECT_EQ(counts().overflowed, 1);
    EXPECT_EQ(counts().queued_bytes, 4);
    for (const char name : {'a', 'd', 'e'}) EXPECT_EQ(answer(200), name);
    EXPECT_EQ(counts().queued_bytes, 0);
}

}  // namespace
}  // namespace heapsnoop::exporting
