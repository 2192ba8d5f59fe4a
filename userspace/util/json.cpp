#include "util/json.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "util/text.h"

namespace heapsnoop {

/// Extends RapidJSON's writer as its own PrettyWriter does: with line breaks, and with copies of whole texts.
class JsonWriter::Stream : public rapidjson::Writer<rapidjson::StringBuffer> {
public:
    explicit Stream(Output out) : out_(std::move(out)) { Reset(buffer_); }

    /// `token` writes a name, a scalar or an opening bracket. It gets a line if it begins an item of kLinePerItem.
    void begin(const auto& token) {
        if (layout_ == Layout::kCompact) [[likely]]
            return static_cast<void>(token());
        const size_t start = buffer_.GetSize();
        token();
        break_line_after_comma(start);
    }

    void scalar(const auto& token) {
        begin(token);
        end_value();
    }

    void open(char bracket, Layout layout) {
        begin([&] { return bracket == '{' ? StartObject() : StartArray(); });
        outer_layouts_.push_back(std::exchange(layout_, layout));
    }

    void close(char bracket) {
        if (layout_ == Layout::kLinePerItem) buffer_.Put('\n');
        layout_ = outer_layouts_.back();
        outer_layouts_.pop_back();
        bracket == '}' ? EndObject() : EndArray();
        end_value();
    }

    void raw(std::string_view json) {
        Prefix(rapidjson::kObjectType);
        append(json);
    }

    void fraction(auto number) {
        char digits[32];
        raw(std::isfinite(number) ? std::string_view(digits, std::to_chars(digits, std::end(digits), number).ptr)
                                  : "null");
    }

    void plain_text(std::string_view text) {
        Prefix(rapidjson::kStringType);
        char* const quoted = buffer_.Push(text.size() + 2);
        quoted[0] = quoted[text.size() + 1] = '"';
        std::copy_n(text.data(), text.size(), quoted + 1);
    }

    [[gnu::noinline]] void any_text(std::string_view text) {
        if (is_plain(text)) return plain_text(text);
        const std::string valid = valid_utf8(text);
        rapidjson::StringBuffer ascii;
        rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>(ascii).String(
            valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
        Prefix(rapidjson::kStringType);
        // JSON allows DEL as it is, but it is a control character to a terminal.
        for (const char at : std::string_view(ascii.GetString())) at == '\x7f' ? append("\\u007f") : buffer_.Put(at);
    }

    [[gnu::noinline]] void flush() {
        out_({buffer_.GetString(), buffer_.GetSize()});
        buffer_.Clear();
    }

private:
    void append(std::string_view text) { std::copy_n(text.data(), text.size(), buffer_.Push(text.size())); }

    [[gnu::noinline]] void break_line_after_comma(size_t start) {
        const char separator = buffer_.GetString()[start];
        if (separator == ':') return;
        const size_t token_bytes = buffer_.GetSize() - start - (separator == ',' ? 1 : 0);
        char* const end = buffer_.Push(1);
        *(std::copy_backward(end - token_bytes, end, end + 1) - 1) = '\n';
    }

    void end_value() {
        constexpr size_t kPieceBytes = 64 * 1024;
        if (level_stack_.Empty()) return end_document();
        if (buffer_.GetSize() > kPieceBytes) flush();
    }

    void end_document() {
        flush();
        Reset(buffer_);
    }

    Output out_;
    rapidjson::StringBuffer buffer_;
    Layout layout_ = Layout::kCompact;
    std::vector<Layout> outer_layouts_;
};

JsonWriter::JsonWriter(Output out) : stream_(std::make_unique<Stream>(std::move(out))) {}

JsonWriter::~JsonWriter() = default;

void JsonWriter::flush() { stream_->flush(); }

// Most tokens are a few bytes, so the calls within RapidJSON would cost more than the writing.
[[gnu::flatten]] JsonWriter& JsonWriter::key(const Name& name) {
    stream_->begin([&] { name.is_checked ? stream_->plain_text(name.text) : stream_->any_text(name.text); });
    return *this;
}

[[gnu::flatten]] JsonWriter& JsonWriter::number_member(const Name& name, uint64_t number) {
    key(name).stream_->Uint64(number);
    return *this;
}

[[gnu::flatten]] void JsonWriter::open(char bracket, Layout layout) { stream_->open(bracket, layout); }

[[gnu::flatten]] JsonWriter& JsonWriter::close(char bracket) {
    stream_->close(bracket);
    return *this;
}

void JsonWriter::write(std::nullptr_t) {
    stream_->scalar([&] { stream_->Null(); });
}
void JsonWriter::write(bool truth) {
    stream_->scalar([&] { stream_->Bool(truth); });
}
void JsonWriter::write(int64_t number) {
    stream_->scalar([&] { stream_->Int64(number); });
}
[[gnu::flatten]] void JsonWriter::write(uint64_t number) {
    stream_->scalar([&] { stream_->Uint64(number); });
}
void JsonWriter::write(float number) {
    stream_->scalar([&] { stream_->fraction(number); });
}
void JsonWriter::write(double number) {
    stream_->scalar([&] { stream_->fraction(number); });
}
void JsonWriter::write(std::string_view text) {
    stream_->scalar([&] { stream_->any_text(text); });
}
[[gnu::flatten]] void JsonWriter::write(const EncodedJson& encoded) {
    stream_->scalar([&] { stream_->raw(encoded.text); });
}

}  // namespace heapsnoop
