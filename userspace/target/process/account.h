#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace heapsnoop::target {

struct Account {
    std::string name;
    std::string home;
};

/// From /etc/passwd alone. getpwuid would load the host's NSS modules, which a static executable cannot do safely.
std::optional<Account> find_account(uid_t uid);

}  // namespace heapsnoop::target
