// HTTP/1.1 in both directions, without ever waiting for a peer. Every callback runs on the thread of the Loop.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "http/address.h"

namespace heapsnoop::http {

/// A thread that takes no signals, and runs tasks in the order of their posting.
class Loop {
public:
    /// `report` gets the message of any exception that a task throws.
    explicit Loop(std::function<void(const char*)> report);
    ~Loop();

    void post(std::function<void()> task);
    void post_after(std::chrono::nanoseconds delay, std::function<void()> task);
    /// No task runs after it. Clients and servers must be destroyed in a task or after this, and before the loop.
    void stop();

    struct State;
    State& state() { return *state_; }

private:
    std::unique_ptr<State> state_;
};

struct Request {
    std::string target;
    std::string host;  // as the client wrote it
};

struct Response {
    unsigned status = 200;
    std::string content_type;
    std::string body;
};

/// Call it at most once, at any later time.
using Reply = std::function<void(const Response&)>;

/// Answers GET and HEAD, one for each connection. It hangs up on slow clients, and on the oldest when there are many.
class Server {
public:
    using Handler = std::function<void(const Request&, Reply)>;

    /// The address must be numeric. Throws if it cannot be bound.
    Server(Loop& loop, const Address& address, Handler handler);
    ~Server();

    /// With the port that it got.
    const Address& address() const { return address_; }

private:
    struct Listener;
    std::shared_ptr<Listener> listener_;
    Address address_;
};

struct Answer {
    unsigned status = 0;  // 0 if there was no answer
    std::string failure;  // then why, in words that the peer did not choose
    std::string retry_after;
    std::string body;
};

/// Posts to one URL over a connection that it keeps. It follows no redirect and uses no proxy.
class Client {
public:
    /// TLS verifies the chain and the host's name, against `ca_file` or else the system's authorities. Throws if
    /// those cannot be read.
    Client(Loop& loop, Url url, const std::string& ca_file);

    /// One at a time. `headers` is whole lines. `done` is called once, even if the client is gone by then.
    void post(std::string_view headers, std::string_view body, std::chrono::nanoseconds timeout,
              std::function<void(Answer)> done);

private:
    struct Peer;
    struct Exchange;
    std::shared_ptr<Peer> peer_;
};

/// Throws as Client does.
void check_authorities(const std::string& ca_file);

}  // namespace heapsnoop::http
