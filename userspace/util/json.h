// Writes JSON as it goes, without building a document. The output is ASCII, so it is safe on a terminal.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace heapsnoop {

/// A value that is JSON already, for what is written many times. encode_json() makes one.
struct EncodedJson {
    std::string text;
};

///     json.object([&] {
///         json.member("pid", pid).member("flags", flags);
///         json.object("heap", [&] { json.member("max_bytes", optional_max); });
///         json.array("rows", [&] { for (const Row& row : rows) json.object([&] { ... }); });
///     });
///
/// A value is a bool, a number, a text, nullptr, an optional (null if empty), a range of values, an EncodedJson, or a
/// function of a JsonWriter& that writes the members of an object. Bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
public:
    using Output = std::function<void(std::string_view)>;

    enum class Layout : uint8_t { kCompact, kLinePerItem };

    /// A member's name. That a literal needs no escapes is checked by the compiler.
    struct Name {
        template <size_t kSize>
        consteval Name(const char (&literal)[kSize]) : text(literal, kSize - 1), is_checked(true) {
            if (!is_plain(text)) throw "this name needs escapes, so pass it as a string_view";
        }
        Name(std::string_view any) : text(any) {}
        Name(const std::string& any) : text(any) {}

        std::string_view text;
        bool is_checked = false;
    };

    /// `out` gets the text in pieces, the last one when the outermost value ends. Another such value may follow.
    explicit JsonWriter(Output out);
    ~JsonWriter();

    template <typename T>
    JsonWriter& member(const Name& name, const T& content) {
        if constexpr (std::is_same_v<T, uint64_t>) return number_member(name, content);
        return key(name).value(content);
    }

    template <typename T>
    JsonWriter& value(const T& content) {
        if constexpr (std::is_same_v<T, bool> || std::is_floating_point_v<T> || std::is_null_pointer_v<T> ||
                      std::is_same_v<T, EncodedJson>) {
            write(content);
        } else if constexpr (std::is_integral_v<T>) {
            write(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{content});
        } else if constexpr (std::is_convertible_v<T, std::string_view>) {
            write(std::string_view(content));
        } else if constexpr (std::invocable<const T&, JsonWriter&>) {
            object([&] { content(*this); });
        } else if constexpr (std::ranges::range<const T>) {
            array([&] {
                for (const auto& item : content) value(item);
            });
        } else {
            content.has_value() ? value(*content) : value(nullptr);
        }
        return *this;
    }

    JsonWriter& object(const std::invocable auto& write_members, Layout layout = Layout::kCompact) {
        open('{', layout);
        write_members();
        return close('}');
    }

    JsonWriter& array(const std::invocable auto& write_items, Layout layout = Layout::kCompact) {
        open('[', layout);
        write_items();
        return close(']');
    }

    JsonWriter& object(Name name, const std::invocable auto& write_members, Layout layout = Layout::kCompact) {
        return key(name).object(write_members, layout);
    }

    JsonWriter& array(Name name, const std::invocable auto& write_items, Layout layout = Layout::kCompact) {
        return key(name).array(write_items, layout);
    }

    /// An array with an object for each of `items`, whose members `write_members(item)` writes.
    JsonWriter& objects(Name name, auto&& items, const auto& write_members, Layout layout = Layout::kCompact) {
        key(name).open('[', layout);
        for (const auto& item : items) object([&] { write_members(item); });
        return close(']');
    }

    /// Hands the text so far to `out`.
    void flush();

private:
    class Stream;

    static constexpr bool is_plain(std::string_view text) {
        return std::ranges::all_of(text, [](char at) { return at >= ' ' && at <= '~' && at != '"' && at != '\\'; });
    }

    JsonWriter& key(const Name& name);
    /// Most members are such, and one call is quicker than two.
    JsonWriter& number_member(const Name& name, uint64_t number);
    void open(char bracket, Layout layout);
    JsonWriter& close(char bracket);
    void write(std::nullptr_t);
    void write(bool truth);
    void write(int64_t number);
    void write(uint64_t number);
    /// With the fewest digits that tell it from its neighbours of that type. Null unless finite.
    void write(float number);
    void write(double number);
    void write(std::string_view text);
    void write(const EncodedJson& encoded);

    std::unique_ptr<Stream> stream_;
};

/// Any value that JsonWriter takes: `encode_json([&](JsonWriter& json) { json.member("pid", pid); }).text`.
EncodedJson encode_json(const auto& content) {
    EncodedJson encoded;
    JsonWriter([&encoded](std::string_view piece) { encoded.text += piece; }).value(content);
    return encoded;
}

}  // namespace heapsnoop
