#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace heapsnoop {

struct User {
    uid_t uid = 0;
    gid_t gid = 0;
    std::vector<gid_t> groups;  // `gid`, and those of /etc/group that list the user
};

/// The user who ran heapsnoop through sudo. Empty when it is not root, or when root itself ran it.
std::optional<User> invoking_user();

/// While it lives, the calling thread opens, creates and removes files with the rights of the invoking user, if there
/// is one, so the kernel decides what that user may touch.
class AsInvokingUser {
public:
    AsInvokingUser();
    ~AsInvokingUser();
    AsInvokingUser(const AsInvokingUser&) = delete;
    AsInvokingUser& operator=(const AsInvokingUser&) = delete;

private:
    std::optional<User> before_;
};

}  // namespace heapsnoop
