#pragma once

#include <algorithm>

#include "jvmti-map/base/common.h"

namespace helper {

/// Describes a NUL-terminated text, cut to the length that the programs pass on.
inline hs_text describe_text(const char* text) {
    const size_t length = std::min<size_t>(strlen(text), HS_MAX_TEXT_BYTES);
    uint64_t key = length;
    size_t at = 0;
    for (uint64_t word = 0; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        key = mix(key, word);
    }
    uint64_t rest = 0;
    for (; at < length; at++) rest = rest << 8 | static_cast<uint8_t>(text[at]);
    return {mix(key, rest), reinterpret_cast<uintptr_t>(text), length};
}

}  // namespace helper
