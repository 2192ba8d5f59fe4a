#include "http/client.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/ssl.hpp>

#include "http/asio.h"
#include "util/error.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::http {
namespace {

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

}  // namespace

struct Connection {
    explicit Connection(asio::io_context& io) : socket(io) {}

    tcp::socket socket;
    std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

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
        const auto found = [this, step = then(&Exchange::handshake)](const error_code& error, const auto& endpoints) {
            if (error || !done) return step(error, 0);
            asio::async_connect(connection->socket, endpoints,
                                [step](const error_code& error, const tcp::endpoint&) { step(error, 0); });
        };
        const Address& address = peer->url.address;
        resolver.async_resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service, found);
    }

    void handshake() {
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
        const Step step = then(&Exchange::take_answer);
        connection->tls ? wire::async_read(*connection->tls, buffer, *parser, step)
                        : wire::async_read(connection->socket, buffer, *parser, step);
    }

    void take_answer() {
        auto& answer = parser->get();
        if (answer.result_int() < 200) return receive();
        if (parser->is_done() && parser->keep_alive() && buffer.size() == 0) peer->idle = std::move(connection);
        finish({answer.result_int(), "", std::string(answer[wire::field::retry_after]), std::move(answer.body())});
    }

    void fail(const error_code& error) {
        if (parser && parser->is_header_done() && parser->get().result_int() >= 200) return take_answer();
        // The receiver may have closed the connection while it was idle.
        if (std::exchange(is_reused, false) && !parser->got_some()) return connect();
        const long verify_result =
            connection->tls ? SSL_get_verify_result(connection->tls->native_handle()) : X509_V_OK;
        if (verify_result == X509_V_OK) return finish({.failure = error.message()});
        finish({.failure =
                    fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verify_result))});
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

void Client::post(const Headers& headers, std::string_view body, std::chrono::nanoseconds timeout,
                  std::function<void(Answer)> done) {
    wire::request_header<> request;
    request.method(wire::verb::post);
    request.target(peer_->url.path);
    request.set(wire::field::host, peer_->url.authority);
    request.set(wire::field::content_length, std::to_string(body.size()));
    for (const auto& [name, value] : headers) request.insert(name, value);
    std::make_shared<Exchange>(peer_, serialize(request, body), std::move(done))->start(timeout);
}

void check_authorities(const std::string& ca_file) { verifying_context(ca_file); }

}  // namespace heapsnoop::http
