#include "http/server.h"

#include <deque>

#include "http/asio.h"
#include "util/error.h"

namespace heapsnoop::http {
namespace {

using namespace std::chrono_literals;

constexpr auto kRequestPatience = 5s;
constexpr auto kResponsePatience = 30s;
constexpr size_t kMaxConnections = 256;
constexpr size_t kMaxUnsentBytes = 32 << 20;

}  // namespace

struct Visit : std::enable_shared_from_this<Visit> {
    explicit Visit(tcp::socket accepted) : socket(std::move(accepted)), timer(socket.get_executor()) {
        parser.body_limit(0);
    }

    void hang_up() {
        error_code ignored;
        socket.close(ignored);
    }

    void allow(std::chrono::seconds patience) {
        timer.expires_after(patience);
        timer.async_wait([weak = weak_from_this()](const error_code& cancelled) {
            if (const auto self = weak.lock(); self && !cancelled) self->hang_up();
        });
    }

    void serve(const Server::Handler& handler) {
        allow(kRequestPatience);
        wire::async_read(socket, buffer, parser, Step([this, self = shared_from_this(), handler](auto error, size_t) {
                             if (error)
                                 return answer({400, "text/plain", "This is not an HTTP request without a body.\n"});
                             const auto& request = parser.get();
                             if (request.method() != wire::verb::get && request.method() != wire::verb::head) {
                                 return answer({405, "text/plain", "Use GET.\n"});
                             }
                             timer.cancel();
                             handler({std::string(request.target()), std::string(request[wire::field::host])},
                                     [self](const Response& response) { self->answer(response); });
                         }));
    }

    void answer(const Response& response) {
        unsent = fmt::format(
            "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\n"
            "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
            response.status, std::string(wire::obsolete_reason(wire::int_to_status(response.status))),
            response.content_type, response.body.size());
        if (parser.get().method() != wire::verb::head) unsent += response.body;
        allow(kResponsePatience);
        asio::async_write(socket, asio::buffer(unsent), Step([self = shared_from_this()](auto, size_t) {}));
    }

    tcp::socket socket;
    asio::steady_timer timer;
    boost::beast::flat_buffer buffer;
    wire::request_parser<wire::string_body> parser;
    std::string unsent;
};

struct Server::Listener : std::enable_shared_from_this<Listener> {
    Listener(Loop& loop, Handler handler) : loop(loop), acceptor(loop.state().io), handler(std::move(handler)) {}

    void accept() {
        if (!acceptor.is_open()) return;
        acceptor.async_accept([this, self = shared_from_this()](const error_code& error, tcp::socket socket) {
            if (error) return loop.post_after(100ms, [self] { self->accept(); });  // such as out of descriptors
            accept();
            const auto visit = std::make_shared<Visit>(std::move(socket));
            visits.push_back(visit);
            visit->serve([self](const Request& request, const Reply& reply) {
                self->handler(request, [self, reply](const Response& response) {
                    reply(response);
                    self->make_room();
                });
            });
            make_room();
        });
    }

    void make_room() {
        std::erase_if(visits, [](const auto& visit) { return visit.expired(); });
        size_t unsent_bytes = 0;
        for (const auto& visit : visits) unsent_bytes += visit.lock()->unsent.size();
        for (; visits.size() > kMaxConnections || unsent_bytes > kMaxUnsentBytes; visits.pop_front()) {
            unsent_bytes -= visits.front().lock()->unsent.size();
            visits.front().lock()->hang_up();
        }
    }

    Loop& loop;
    tcp::acceptor acceptor;
    Handler handler;
    std::deque<std::weak_ptr<Visit>> visits;
};

Server::Server(Loop& loop, const Address& address, Handler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))), address_(address) {
    try {
        listener_->acceptor = tcp::acceptor(loop.state().io, {asio::ip::make_address(address.host), address.port});
    } catch (const boost::system::system_error& error) {
        throw Error("cannot listen on {}: {}; choose another address with --listen", address.text(),
                    error.code().message());
    }
    address_.port = listener_->acceptor.local_endpoint().port();
    loop.post([listener = listener_] { listener->accept(); });
}

Server::~Server() {
    error_code ignored;
    listener_->acceptor.close(ignored);
}

}  // namespace heapsnoop::http
