#pragma once

#include <cstdint>
#include <cstdlib>

namespace heapsnoop {

/// Keeps a crafted recording from choosing keys that collide. Boost's maps mix the bits afterwards.
struct SaltedHash {
    size_t operator()(uint64_t key) const { return key * odd_salt; }
    uint64_t odd_salt = uint64_t{arc4random()} << 32 | arc4random() | 1;
};

}  // namespace heapsnoop
