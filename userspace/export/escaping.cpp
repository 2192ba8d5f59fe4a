#include "export/escaping.h"

#include "util/text.h"

namespace heapsnoop::exporting {

std::string bounded_text(std::string_view text, size_t max_bytes) {
    return std::string(first_bytes(printable(text.substr(0, max_bytes + 4)), max_bytes));
}

std::string quoted_text(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

}  // namespace heapsnoop::exporting
