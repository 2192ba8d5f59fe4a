// JFR's encodings of numbers and strings.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heapsnoop::render::jfr {

/// What readers show as "N/A", in a long and in an int.
inline constexpr uint64_t kNoLong = uint64_t{1} << 63;
inline constexpr uint32_t kNoInt = uint32_t{1} << 31;

/// The key of no constant.
inline constexpr uint64_t kNull = 0;

struct NullString {};

class Bytes {
public:
    Bytes() = default;
    template <typename... Values>
    static Bytes of(const Values&... values) {
        Bytes bytes;
        bytes.add(values...);
        return bytes;
    }

    /// Numbers, booleans, keys and types are all varints. Bytes are taken as they are.
    template <typename... Values>
    void add(const Values&... values) {
        (add_one(values), ...);
    }

    void add_big_endian(uint64_t value, int bytes) {
        while (bytes-- > 0) data_ += static_cast<char>(value >> (8 * bytes));
    }

    /// What begins an event whose type and fields take `rest_bytes`: a size that counts itself.
    void add_event_size(uint64_t rest_bytes) {
        uint64_t own_bytes = 1;
        while ((rest_bytes + own_bytes) >> (7 * own_bytes) != 0) ++own_bytes;
        add(rest_bytes + own_bytes);
    }

    std::string_view view() const { return data_; }
    size_t size() const { return data_.size(); }
    void clear() { data_.clear(); }
    void reserve(size_t bytes) { data_.reserve(bytes); }

private:
    /// Unlike in LEB128, a ninth byte is the last and has eight bits.
    void add_one(uint64_t value) {
        for (int index = 0; index < 8 && value >= 0x80; ++index, value >>= 7) data_ += static_cast<char>(value | 0x80);
        data_ += static_cast<char>(value);
    }
    void add_one(std::string_view text) {
        constexpr uint64_t kUtf8 = 3;  // the only encoding that async-profiler's converter takes for a symbol
        add(kUtf8, text.size());
        data_ += text;
    }
    void add_one(NullString /*none*/) { data_ += '\0'; }
    void add_one(const Bytes& bytes) { data_ += bytes.data_; }

    std::string data_;
};

}  // namespace heapsnoop::render::jfr
