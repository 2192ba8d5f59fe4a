#pragma once

#include <string_view>

extern "C" const char heapsnoop_page_begin[], heapsnoop_page_end[];

namespace heapsnoop {

/// The whole page, with a placeholder for its data.
inline std::string_view page_image() { return {heapsnoop_page_begin, heapsnoop_page_end}; }

}  // namespace heapsnoop
