#include "export/push/headers.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include "export/secrets.h"

namespace heapsnoop::exporting {
namespace {

std::string base64(const std::string& bytes) {
    std::string text(bytes.size() / 3 * 4 + 5, '\0');
    text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                                reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()));
    return text;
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

}  // namespace heapsnoop::exporting
