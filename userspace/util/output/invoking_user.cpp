#include "util/output/invoking_user.h"

#include <grp.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "util/error.h"
#include "util/numbers.h"

namespace heapsnoop {
namespace {

constexpr uint32_t kNoId = -1;

std::optional<uint32_t> id_from_environment(const char* name) {
    const char* text = std::getenv(name);
    const auto id = whole_number<uint32_t>(text != nullptr ? text : "");
    return id == kNoId ? std::nullopt : id;
}

// getgrouplist would load the host's NSS modules, which a static executable cannot do safely.
std::vector<gid_t> groups_of(const char* user_name, gid_t primary) {
    std::vector<gid_t> groups{primary};
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/etc/group", "re"), std::fclose);
    if (!file || user_name == nullptr) return groups;
    while (const group* entry = fgetgrent(file.get())) {
        for (char** member = entry->gr_mem; *member != nullptr; ++member) {
            if (std::strcmp(*member, user_name) == 0) groups.push_back(entry->gr_gid);
        }
    }
    return groups;
}

User current_user() {
    User user{geteuid(), getegid(), std::vector<gid_t>(getgroups(0, nullptr))};
    user.groups.resize(getgroups(static_cast<int>(user.groups.size()), user.groups.data()));
    return user;
}

bool access_files_as(const User& user) {
    // glibc's setgroups would change every thread.
    if (syscall(SYS_setgroups, user.groups.size(), user.groups.data()) != 0) return false;
    setfsgid(user.gid);
    setfsuid(user.uid);
    // These calls report no errors, but return the id in force.
    return static_cast<gid_t>(setfsgid(kNoId)) == user.gid && static_cast<uid_t>(setfsuid(kNoId)) == user.uid;
}

}  // namespace

std::optional<User> invoking_user() {
    const auto uid = id_from_environment("SUDO_UID");
    const auto gid = id_from_environment("SUDO_GID");
    if (geteuid() != 0 || !uid || !gid || *uid == 0) return std::nullopt;
    return User{*uid, *gid, groups_of(std::getenv("SUDO_USER"), *gid)};
}

AsInvokingUser::AsInvokingUser() {
    const auto user = invoking_user();
    if (!user) return;
    before_ = current_user();
    if (!access_files_as(*user)) {
        access_files_as(*before_);
        throw Error("cannot act as user {}, who ran sudo; unset SUDO_UID to act as root", user->uid);
    }
}

AsInvokingUser::~AsInvokingUser() {
    if (before_) access_files_as(*before_);
}

}  // namespace heapsnoop
