// Also checks the settings, most of which end up in headers.
#include "fleet/export/headers.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <strings.h>

#include <algorithm>

#include "http/http.h"
#include "util/error.h"
#include "util/fd.h"
#include "util/text.h"

namespace heapsnoop::fleet {
namespace {

constexpr size_t kMaxSecretBytes = 16 << 10;

bool is_set(const SecretSource& source) { return !source.file.empty() || !source.variable.empty(); }

bool is_one_line(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

/// The messages name neither the file nor the variable, in case the secret itself was written in their place.
std::string read_secret(const SecretSource& source) {
    std::string secret;
    if (source.file.empty()) {
        const char* value = std::getenv(source.variable.c_str());
        if (value == nullptr) throw Error("the secret's variable is not set; put it in the daemon's environment");
        secret = value;
    } else {
        secret.resize(kMaxSecretBytes + 1);
        const Fd file(open(source.file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        const ssize_t size = file ? pread(file.get(), secret.data(), secret.size(), 0) : -1;
        if (size < 0) throw Error("the secret's file cannot be read: {}; check its path", errno_text());
        secret.resize(size);
    }
    const bool is_too_long = secret.size() > kMaxSecretBytes;
    secret.erase(secret.find_last_not_of("\r\n") + 1);
    if (secret.empty() || is_too_long || !is_one_line(secret)) {
        throw Error("the secret is not one line of up to 16 KiB; store it alone");
    }
    return secret;
}

std::string base64(const std::string& bytes) {
    std::string text(bytes.size() / 3 * 4 + 5, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()));
    return text;
}

std::optional<SettingMistake> failure_of(const std::string& key, const auto& action) try {
    action();
    return std::nullopt;
} catch (const Error& error) {
    return SettingMistake{key, error.what()};
}

std::optional<SettingMistake> find_secret_mistake(const std::string& name, const SecretSource& source) {
    if (!is_set(source)) return std::nullopt;
    const std::string key = name + (source.file.empty() ? "_env" : "_file");
    if (!source.file.empty() && !source.variable.empty()) return {{key, name + "_env is set too; remove one of them"}};
    return failure_of(key, [&] { read_secret(source); });
}

std::optional<SettingMistake> find_header_mistake(const std::string& name, const std::string& value) {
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

std::string receiver_headers(const ReceiverConfig& receiver) {
    std::string lines = "User-Agent: heapsnoop/" HEAPSNOOP_VERSION "\r\n";
    const auto add = [&](std::string_view name, const std::string& value) {
        lines += fmt::format("{}: {}\r\n", name, value);
    };
    if (is_set(receiver.token)) add("Authorization", "Bearer " + read_secret(receiver.token));
    if (is_set(receiver.password)) {
        add("Authorization", "Basic " + base64(receiver.user + ":" + read_secret(receiver.password)));
    }
    if (!receiver.tenant.empty()) add("X-Scope-OrgID", receiver.tenant);
    for (const auto& [name, value] : receiver.headers) add(name, value);
    return lines;
}

std::optional<SettingMistake> find_mistake(const ReceiverConfig& receiver) {
    const auto url = http::Url::parse(receiver.url);
    if (!url) return {{"url", "it is not like https://host:port/path; leave out any password, query or fragment"}};
    if (!url->is_tls && !receiver.ca_file.empty())
        return {{"ca_file", "the url does not use TLS; begin it with https"}};
    if (url->is_tls) {
        const auto check = [&] { http::check_authorities(receiver.ca_file); };
        if (auto mistake = failure_of(receiver.ca_file.empty() ? "url" : "ca_file", check)) return mistake;
    }
    if (auto mistake = find_secret_mistake("token", receiver.token)) return mistake;
    if (auto mistake = find_secret_mistake("password", receiver.password)) return mistake;
    if (receiver.user.empty() == is_set(receiver.password)) {
        return {{"user", "basic authentication lacks a part; set user, and password_file or password_env"}};
    }
    if (!receiver.user.empty() && is_set(receiver.token)) return {{"user", "a token is set too; remove one of them"}};
    if (receiver.user.find(':') != std::string::npos) return {{"user", "it has a colon; give the name alone"}};
    if (!is_one_line(receiver.tenant)) return {{"tenant", "it has a control character; remove that"}};
    for (const auto& [name, value] : receiver.headers) {
        if (auto mistake = find_header_mistake(name, value)) return mistake;
    }
    using namespace std::chrono_literals;
    if (receiver.timeout <= 0s || receiver.timeout > 1h) return {{"timeout", "it is out of range; give up to 1h"}};
    if (receiver.queue_age <= 0s) return {{"queue_age", "nothing could be sent; give more than 0"}};
    if (receiver.queue_bytes == 0) return {{"queue_size", "nothing could be sent; give more than 0"}};
    return std::nullopt;
}

std::optional<SettingMistake> find_listen_mistake(const std::string& listen) {
    const auto address = http::Address::parse(listen);
    if (listen.empty() || (address && address->is_numeric())) return std::nullopt;
    return {{"listen", fmt::format("'{}' is not an IP address and a port; write it like 127.0.0.1:9747 or [::]:9747",
                                   printable(listen))}};
}

}  // namespace heapsnoop::fleet
