#include "export/secrets.h"

#include <fcntl.h>

#include <algorithm>

#include "util/error.h"
#include "util/fd.h"

namespace heapsnoop::exporting {

bool is_set(const SecretSource& source) { return !source.file.empty() || !source.variable.empty(); }

bool is_one_line(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

std::string read_secret(const SecretSource& source) {
    constexpr size_t kMaxSecretBytes = 16 << 10;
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

}  // namespace heapsnoop::exporting
