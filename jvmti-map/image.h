#pragma once

#include <cstddef>
#include <span>

extern "C" const std::byte heapsnoop_helper_begin[], heapsnoop_helper_end[];

namespace heapsnoop {

/// The bytes of the helper library.
inline std::span<const std::byte> helper_image() { return {heapsnoop_helper_begin, heapsnoop_helper_end}; }

}  // namespace heapsnoop
