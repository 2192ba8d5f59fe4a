#include "export/validate_config.h"

#include <strings.h>

#include <algorithm>

#include "export/secrets.h"
#include "http/address.h"
#include "http/tls.h"
#include "util/error.h"
#include "util/text.h"

namespace heapsnoop::exporting {
namespace {

std::optional<SettingError> failure_of(const std::string& key, const auto& action) try {
    action();
    return std::nullopt;
} catch (const Error& error) {
    return SettingError{key, error.what()};
}

std::optional<SettingError> validate_secret(const std::string& name, const SecretSource& source) {
    if (!is_set(source)) return std::nullopt;
    const std::string key = name + (source.file.empty() ? "_env" : "_file");
    if (!source.file.empty() && !source.variable.empty()) return {{key, name + "_env is set too; remove one of them"}};
    return failure_of(key, [&] { read_secret(source); });
}

std::optional<SettingError> validate_header(const std::string& name, const std::string& value) {
    const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
    if (name.empty() || !std::ranges::all_of(name, is_allowed)) {
        return {{"headers", "a header's name has an odd character; use letters, digits and dashes"}};
    }
    if (!is_one_line(value)) return {{"headers", fmt::format("{} has a control character; remove it", name)}};
    for (const char* own : {"Authorization", "X-Scope-OrgID", "Host", "Connection", "Expect", "Content-Length",
                            "Content-Type", "Content-Encoding", "Transfer-Encoding", "User-Agent"}) {
        if (strcasecmp(name.c_str(), own) != 0) continue;
        return {{"headers", fmt::format("heapsnoop sets {} itself; remove it, or use token_file or tenant", own)}};
    }
    return std::nullopt;
}

/// The keys are `prefix` followed by user, password_file and password_env.
std::optional<SettingError> validate_login(const std::string& prefix, const std::string& user,
                                           const SecretSource& password) {
    const std::string key = prefix + "user";
    if (auto error = validate_secret(prefix + "password", password)) return error;
    if (user.empty() == is_set(password)) {
        return {
            {key, fmt::format("basic authentication lacks a part; set {0}user, and {0}password_file or {0}password_env",
                              prefix)}};
    }
    if (user.find(':') != std::string::npos) return {{key, "it has a colon; give the name alone"}};
    return std::nullopt;
}

std::optional<SettingError> validate_tls(const ReceiverConfig& receiver, const http::Url& url) {
    if (!url.is_tls) {
        for (const auto& [key, file] : {std::pair{"ca_file", receiver.ca_file},
                                        {"cert_file", receiver.cert_file},
                                        {"key_file", receiver.key_file}}) {
            if (!file.empty()) return {{key, "the url does not use TLS; begin it with https"}};
        }
        return std::nullopt;
    }
    const auto check = [&] { http::check_authorities(receiver.ca_file); };
    if (auto error = failure_of(receiver.ca_file.empty() ? "url" : "ca_file", check)) return error;
    if (receiver.cert_file.empty() != receiver.key_file.empty()) {
        return {{receiver.key_file.empty() ? "cert_file" : "key_file",
                 "a client certificate lacks a part; set cert_file and key_file, which may be the same"}};
    }
    if (receiver.cert_file.empty()) return std::nullopt;
    return failure_of("cert_file", [&] { http::check_identity({receiver.cert_file, receiver.key_file}); });
}

std::optional<SettingError> validate_proxy(const ReceiverConfig& receiver) {
    if (auto error = validate_login("proxy_", receiver.proxy_user, receiver.proxy_password)) return error;
    if (receiver.proxy.empty()) {
        if (receiver.proxy_user.empty()) return std::nullopt;
        return {{"proxy_user", "there is no proxy; set proxy too"}};
    }
    const auto url = http::Url::parse(receiver.proxy);
    if (url && !url->is_tls && url->path.empty()) return std::nullopt;
    return {{"proxy", "it is not like http://host:port; put any login into proxy_user and proxy_password_file"}};
}

}  // namespace

std::optional<SettingError> validate_receiver(const ReceiverConfig& receiver) {
    const auto url = http::Url::parse(receiver.url);
    if (!url) return {{"url", "it is not like https://host:port/path; leave out any password, query or fragment"}};
    if (auto error = validate_tls(receiver, *url)) return error;
    if (auto error = validate_proxy(receiver)) return error;
    if (auto error = validate_secret("token", receiver.token)) return error;
    if (auto error = validate_login("", receiver.user, receiver.password)) return error;
    if (!receiver.user.empty() && is_set(receiver.token)) return {{"user", "a token is set too; remove one of them"}};
    if (!is_one_line(receiver.tenant)) return {{"tenant", "it has a control character; remove that"}};
    for (const auto& [name, value] : receiver.headers) {
        if (auto error = validate_header(name, value)) return error;
    }
    return std::nullopt;
}

std::optional<SettingError> validate_listen(const std::string& listen) {
    const auto address = http::Address::parse(listen);
    if (listen.empty() || (address && address->is_numeric())) return std::nullopt;
    return {{"listen", fmt::format("'{}' is not an IP address and a port; write it like 127.0.0.1:9747 or [::]:9747",
                                   printable(listen))}};
}

std::optional<SettingError> validate_peers(const std::string& peers) {
    const auto address = http::Address::parse(peers);
    if (peers.empty() || (address && address->port != 0)) return std::nullopt;
    return {{"peers", "it is not a name and a port; write it like heapsnoop.heapsnoop.svc:9747"}};
}

}  // namespace heapsnoop::exporting
