#include "export/validate_config.h"

#include <strings.h>

#include <algorithm>

#include "export/secrets.h"
#include "http/client.h"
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

}  // namespace

std::optional<SettingError> validate_receiver(const ReceiverConfig& receiver) {
    const auto url = http::Url::parse(receiver.url);
    if (!url) return {{"url", "it is not like https://host:port/path; leave out any password, query or fragment"}};
    if (!url->is_tls && !receiver.ca_file.empty())
        return {{"ca_file", "the url does not use TLS; begin it with https"}};
    if (url->is_tls) {
        const auto check = [&] { http::check_authorities(receiver.ca_file); };
        if (auto error = failure_of(receiver.ca_file.empty() ? "url" : "ca_file", check)) return error;
    }
    if (auto error = validate_secret("token", receiver.token)) return error;
    if (auto error = validate_secret("password", receiver.password)) return error;
    if (receiver.user.empty() == is_set(receiver.password)) {
        return {{"user", "basic authentication lacks a part; set user, and password_file or password_env"}};
    }
    if (!receiver.user.empty() && is_set(receiver.token)) return {{"user", "a token is set too; remove one of them"}};
    if (receiver.user.find(':') != std::string::npos) return {{"user", "it has a colon; give the name alone"}};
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

}  // namespace heapsnoop::exporting
