#pragma once

#include <cstddef>
#include <string_view>

namespace heapsnoop {

/// Takes text without waiting. Its bound is the caller's to keep.
class TextQueue {
public:
    virtual ~TextQueue() = default;
    virtual size_t room_bytes() const = 0;
    virtual void add(std::string_view text) = 0;
};

}  // namespace heapsnoop
