#include "export/texts.h"

#include "util/text.h"

namespace heapsnoop::fleet {

std::string bounded_text(std::string_view text, size_t max_bytes) {
    std::string result = printable(text.substr(0, max_bytes + 4));
    if (result.size() <= max_bytes) return result;
    while ((result[max_bytes] & 0xc0) == 0x80) --max_bytes;
    return result.substr(0, max_bytes);
}

std::string quoted_text(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

}  // namespace heapsnoop::fleet
