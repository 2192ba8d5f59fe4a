#include "target/process/account.h"

#include <pwd.h>

#include <cstdio>
#include <memory>

namespace heapsnoop::target {

std::optional<Account> find_account(uid_t uid) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/etc/passwd", "re"), std::fclose);
    while (const passwd* entry = file ? fgetpwent(file.get()) : nullptr) {
        if (entry->pw_uid == uid && entry->pw_dir) return Account{entry->pw_name, entry->pw_dir};
    }
    return std::nullopt;
}

}  // namespace heapsnoop::target
