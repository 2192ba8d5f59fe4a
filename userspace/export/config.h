// Where the daemon sends its profiles and what it serves. docs/exporters.md describes each setting.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace heapsnoop::exporting {

/// Names where a secret is, and never holds it. At most one of the two is set.
struct SecretSource {
    std::string file;      // read again for each request, so that it can be rotated
    std::string variable;  // of the daemon's environment

    bool operator==(const SecretSource&) const = default;
};

/// The table [pyroscope] or [otlp].
struct ReceiverConfig {
    std::string url;                             // url: http or https; the protocol's own path is added to it
    std::string ca_file;                         // ca_file: trusted instead of the system's authorities
    std::string cert_file, key_file;             // cert_file, key_file: a client certificate
    std::string proxy;                           // proxy: an http URL
    std::string proxy_user;                      // proxy_user: basic authentication with the proxy
    SecretSource proxy_password;                 // proxy_password_file, proxy_password_env
    SecretSource token;                          // token_file, token_env: bearer authentication
    std::string user;                            // user: basic authentication
    SecretSource password;                       // password_file, password_env
    std::string tenant;                          // tenant: sent as X-Scope-OrgID
    std::map<std::string, std::string> headers;  // headers
    std::chrono::nanoseconds timeout = std::chrono::seconds(10);    // timeout: of one request
    uint64_t queue_bytes = 16 << 20;                                // queue_size
    std::chrono::nanoseconds queue_age = std::chrono::minutes(30);  // queue_age

    bool operator==(const ReceiverConfig&) const = default;
};

struct ExportConfig {
    std::string listen = "127.0.0.1:9747";  // listen, --listen: ADDRESS:PORT; port 0 is any free one; "" is no server
    uint32_t top_sites = 10;                // top_sites: for each JVM in the metrics, at most kMaxTopSites
    std::string peers;                      // peers: NAME:PORT, which resolves to every daemon of a cluster
    std::optional<ReceiverConfig> pyroscope;
    std::optional<ReceiverConfig> otlp;

    static constexpr uint32_t kMaxTopSites = 100;

    bool operator==(const ExportConfig&) const = default;
};

}  // namespace heapsnoop::exporting
