#include "util/json.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <charconv>
#include <cmath>
#include <vector>

#include "util/text.h"

namespace heapsnoop {

/// Extends RapidJSON's writer as its own PrettyWriter does: with line breaks, and with copies of whole texts.
class JsonWriter::Stream : public rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> {
public:
    explicit Stream(Output out) : out_(std::move(out)) { Reset(buffer_); }

    /// `token` writes a name, a scalar or an opening bracket. It gets a line if it begins an item of kLinePerItem.
    void begin(const auto& token) {
        if (layouts_.back() == Layout::kCompact) return static_cast<void>(token());
        const size_t start = buffer_.GetSize();
        token();
        const char separator = buffer_.GetString()[start];
        if (separator != ':') append('\n' + take_from(separator == ',' ? start + 1 : start));
    }

    void scalar(const auto& token) {
        begin(token);
        if (layouts_.size() == 1) end_document();
    }

    void open(char bracket, Layout layout) {
        begin([&] { return bracket == '{' ? StartObject() : StartArray(); });
        layouts_.push_back(layout);
    }

    void close(char bracket) {
        constexpr size_t kPieceBytes = 64 * 1024;
        if (layouts_.back() == Layout::kLinePerItem) buffer_.Put('\n');
        layouts_.pop_back();
        bracket == '}' ? EndObject() : EndArray();
        if (layouts_.size() == 1) return end_document();
        if (buffer_.GetSize() > kPieceBytes) flush();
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

    void any_text(std::string_view text) {
        if (is_plain(text)) return plain_text(text);
        const std::string valid = valid_utf8(text);
        const size_t start = buffer_.GetSize();
        String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
        if (valid.find('\x7f') == std::string::npos) return;
        // JSON allows DEL as it is, but it is a control character to a terminal.
        const std::string written = take_from(start);
        for (const char& at : written) append(at == '\x7f' ? "\\u007f" : std::string_view(&at, 1));
    }

private:
    void append(std::string_view text) { std::copy_n(text.data(), text.size(), buffer_.Push(text.size())); }

    std::string take_from(size_t start) {
        std::string tail(buffer_.GetString() + start, buffer_.GetSize() - start);
        buffer_.Pop(tail.size());
        return tail;
    }

    void flush() {
        out_({buffer_.GetString(), buffer_.GetSize()});
        buffer_.Clear();
    }

    void end_document() {
        flush();
        Reset(buffer_);
    }

    Output out_;
    rapidjson::StringBuffer buffer_;
    std::vector<Layout> layouts_{Layout::kCompact};  // of the document, and of what is open in it
};

JsonWriter::JsonWriter(Output out) : stream_(std::make_unique<Stream>(std::move(out))) {}

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::key(const Name& name) {
    stream_->begin([&] { name.is_checked ? stream_->plain_text(name.text) : stream_->any_text(name.text); });
    return *this;
}

void JsonWriter::open(char bracket, Layout layout) { stream_->open(bracket, layout); }

JsonWriter& JsonWriter::close(char bracket) {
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
void JsonWriter::write(uint64_t number) {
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
void JsonWriter::write(const EncodedJson& encoded) {
    stream_->scalar([&] { stream_->raw(encoded.text); });
}

}  // namespace heapsnoop
