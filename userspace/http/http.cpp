// The only file that includes Asio, Beast and OpenSSL, which are slow to compile.
#include "http/http.h"

#include <nss.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <thread>

#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

/// One type for all completions, so that each of the libraries' operations is instantiated once.
using Step = std::function<void(const error_code&, size_t)>;

constexpr auto kRequestPatience = 5s;
constexpr auto kResponsePatience = 30s;
constexpr size_t kMaxConnections = 256;
constexpr size_t kMaxUnsentBytes = 32 << 20;
constexpr size_t kMaxAnswerBytes = 4 << 20;

/// OpenSSL knows only where the distribution that built it keeps them.
std::string system_authorities() {
    if (const char* chosen = std::getenv("SSL_CERT_FILE")) return chosen;
    for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (access(path, R_OK) == 0) return path;
    }
    throw Error("this system has no bundle of certificate authorities; install ca-certificates, or set ca_file");
}

asio::ssl::context verifying_context(const std::string& ca_file) {
    // The host's openssl.cnf may name modules, which a static executable cannot load.
    OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
    asio::ssl::context context(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
    context.set_verify_mode(asio::ssl::verify_peer);
    const std::string path = ca_file.empty() ? system_authorities() : ca_file;
    if (error_code error; context.load_verify_file(path, error)) {
        throw Error("no certificate can be read from {}; give ca_file a file in PEM format", printable(path));
    }
    return context;
}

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

struct Connection {
    explicit Connection(asio::io_context& io) : socket(io) {}

    tcp::socket socket;
    std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

}  // namespace

struct Loop::State {
    asio::io_context io;
    std::thread thread;
};

Loop::Loop(std::function<void(const char*)> report) : state_(std::make_unique<State>()) {
    // These two are built into glibc. Any other source in nsswitch.conf would load the host's libraries.
    __nss_configure_lookup("hosts", "files dns");
    sigset_t all{}, before{};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    state_->thread = std::thread([&io = state_->io, report = std::move(report)] {
        const auto work = asio::make_work_guard(io);
        while (!io.stopped()) {
            try {
                io.run();
            } catch (const std::exception& error) {
                report(error.what());
            }
        }
    });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Loop::~Loop() { stop(); }

void Loop::stop() {
    state_->io.stop();
    if (state_->thread.joinable()) state_->thread.join();
}

void Loop::post(std::function<void()> task) { asio::post(state_->io, std::move(task)); }

void Loop::post_after(std::chrono::nanoseconds delay, std::function<void()> task) {
    const auto timer = std::make_shared<asio::steady_timer>(state_->io, delay);
    timer->async_wait([timer, task = std::move(task)](const error_code&) { task(); });
}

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

struct Client::Peer {
    asio::io_context& io;
    Url url;
    std::optional<asio::ssl::context> tls;
    std::unique_ptr<Connection> idle;
};

struct Client::Exchange : std::enable_shared_from_this<Exchange> {
    Exchange(std::shared_ptr<Peer> to, std::string request, std::function<void(Answer)> done)
        : peer(std::move(to)),
          request(std::move(request)),
          done(std::move(done)),
          timer(peer->io),
          resolver(peer->io) {}

    void start(std::chrono::nanoseconds timeout) {
        timer.expires_after(timeout);
        timer.async_wait([this, self = shared_from_this(), timeout](const error_code&) {
            finish({.failure = "no answer within " + format_duration(timeout)});
        });
        connection = std::move(peer->idle);
        is_reused = connection != nullptr;
        is_reused ? send() : connect();
    }

    Step then(void (Exchange::*next)()) {
        return [this, self = shared_from_this(), next](const error_code& error, size_t) {
            if (done) error ? fail(error) : (this->*next)();
        };
    }

    void connect() {
        connection = std::make_unique<Connection>(peer->io);
        const auto found = [this, step = then(&Exchange::shake_hands)](const error_code& error, const auto& endpoints) {
            if (error || !done) return step(error, 0);
            asio::async_connect(connection->socket, endpoints,
                                [step](const error_code& error, const tcp::endpoint&) { step(error, 0); });
        };
        const Address& address = peer->url.address;
        resolver.async_resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, found);
    }

    void shake_hands() {
        error_code ignored;
        connection->socket.set_option(tcp::no_delay(true), ignored);
        if (!peer->tls) return send();
        SSL* ssl = connection->tls.emplace(connection->socket, *peer->tls).native_handle();
        const Address& address = peer->url.address;
        if (!address.is_numeric()) SSL_set_tlsext_host_name(ssl, address.host.c_str());
        if (SSL_set1_host(ssl, address.host.c_str()) != 1) return finish({.failure = "TLS cannot verify this name"});
        connection->tls->async_handshake(asio::ssl::stream_base::client,
                                         [step = then(&Exchange::send)](const error_code& error) { step(error, 0); });
    }

    void send() {
        // A receiver may refuse a request and hang up before it has read all of it. Its answer still counts.
        const Step step = [next = then(&Exchange::receive)](const error_code&, size_t) { next({}, 0); };
        connection->tls ? asio::async_write(*connection->tls, asio::buffer(request), step)
                        : asio::async_write(connection->socket, asio::buffer(request), step);
    }

    void receive() {
        parser.emplace().body_limit(kMaxAnswerBytes);
        const Step step = then(&Exchange::conclude);
        connection->tls ? wire::async_read(*connection->tls, buffer, *parser, step)
                        : wire::async_read(connection->socket, buffer, *parser, step);
    }

    void conclude() {
        auto& answer = parser->get();
        if (answer.result_int() < 200) return receive();
        if (parser->is_done() && parser->keep_alive() && buffer.size() == 0) peer->idle = std::move(connection);
        finish({answer.result_int(), "", std::string(answer[wire::field::retry_after]), std::move(answer.body())});
    }

    void fail(const error_code& error) {
        if (parser && parser->is_header_done() && parser->get().result_int() >= 200) return conclude();
        // The receiver may have closed the connection while it was idle.
        if (std::exchange(is_reused, false) && !parser->got_some()) return connect();
        const long verdict = connection->tls ? SSL_get_verify_result(connection->tls->native_handle()) : X509_V_OK;
        if (verdict == X509_V_OK) return finish({.failure = error.message()});
        finish({.failure = fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verdict))});
    }

    void finish(Answer answer) {
        if (!done) return;
        timer.cancel();
        resolver.cancel();
        error_code ignored;
        if (connection) connection->socket.close(ignored);
        std::exchange(done, nullptr)(std::move(answer));
    }

    std::shared_ptr<Peer> peer;
    std::string request;
    std::function<void(Answer)> done;  // empty once it has been called
    asio::steady_timer timer;
    tcp::resolver resolver;
    std::unique_ptr<Connection> connection;
    bool is_reused = false;
    boost::beast::flat_buffer buffer{64 << 10};
    std::optional<wire::response_parser<wire::string_body>> parser;
};

Client::Client(Loop& loop, Url url, const std::string& ca_file)
    : peer_(std::make_shared<Peer>(Peer{loop.state().io, std::move(url)})) {
    if (peer_->url.is_tls) peer_->tls.emplace(verifying_context(ca_file));
}

void Client::post(std::string_view headers, std::string_view body, std::chrono::nanoseconds timeout,
                  std::function<void(Answer)> done) {
    std::string request = fmt::format("POST {} HTTP/1.1\r\nHost: {}\r\nContent-Length: {}\r\n{}\r\n", peer_->url.path,
                                      peer_->url.authority, body.size(), headers);
    std::make_shared<Exchange>(peer_, std::move(request.append(body)), std::move(done))->start(timeout);
}

void check_authorities(const std::string& ca_file) { verifying_context(ca_file); }

}  // namespace heapsnoop::http
