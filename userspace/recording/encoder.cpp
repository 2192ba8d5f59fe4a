#include "recording/encoder.h"

#include <array>
#include <utility>

namespace heapsnoop::recording {
namespace {

constexpr size_t kMaxVarintBytes = 10;

/// Writes one record at the end of `out`. Numbers gather in a buffer first, since appending them singly is slow.
class FieldWriter {
public:
    FieldWriter(uint64_t tag, std::string& out, const Definitions& definitions) : out_(out), definitions_(definitions) {
        number(tag);
        length_place_ = out.size() + used_;
        number(0);
    }

    /// For fields that no record encloses. End with `flush`.
    FieldWriter(std::string& out, const Definitions& definitions) : out_(out), definitions_(definitions) {}

    void finish() {
        flush();
        number(out_.size() - length_place_ - 1);
        out_[length_place_] = buffer_[0];
        if (used_ > 1) out_.insert(length_place_ + 1, &buffer_[1], used_ - 1);
    }

    void number(auto field) {
        if (used_ > buffer_.size() - kMaxVarintBytes) flush();
        auto value = static_cast<uint64_t>(field);
        size_t used = used_;
        for (; value >= 0x80; value >>= 7) buffer_[used++] = static_cast<char>(value | 0x80);
        buffer_[used] = static_cast<char>(value);
        used_ = used + 1;
    }

    void number_or(auto field, auto /*if_missing*/) { number(field); }

    void last_number(auto field) {
        if (field != decltype(field){}) number(field);
    }

    void delta(uint64_t value, uint64_t base) { number(zigzag(value - base)); }
    void id(uint32_t value, Table /*table*/) { number(value); }

    void recent_id(uint32_t value, Table table) {
        // An id that is not defined stays so, rather than turn into another.
        const uint32_t last = definitions_.last(table);
        number(value == 0 || value > last ? value : last - value + 1);
    }

    void time(uint64_t value_ns, uint64_t base_ns) {
        const auto difference_ns = static_cast<int64_t>(value_ns - base_ns);
        if (difference_ns % 1000 == 0) {
            number(zigzag(difference_ns / 1000) << 1);
        } else {
            number(1);
            delta(value_ns, base_ns);
        }
    }

    void guessed(uint64_t value, uint64_t guess, uint64_t base) {
        number(value != guess);
        if (value != guess) delta(value, base);
    }

    void string(const std::string& value) {
        number(value.size());
        flush();
        out_ += value;
    }

    void strings(const std::vector<std::string>& values) {
        number(values.size());
        for (const std::string& value : values) string(value);
    }

    void list(auto& items, size_t /*most*/) {
        number(items.size());
        for (auto& item : items) fields(*this, item);
    }

    void flush() { out_.append(buffer_.data(), std::exchange(used_, 0)); }

private:
    std::string& out_;
    const Definitions& definitions_;
    size_t length_place_ = 0;
    size_t used_ = 0;
    std::array<char, 64> buffer_;
};

}  // namespace

[[gnu::flatten]] void Encoder::append(const events::Event& event, std::string& records) {
    const auto encode = [&]<typename Record>(const Record& given) {
        if constexpr (!std::is_same_v<Record, events::Retention>) {
            Record record = given;
            auto& before = std::get<Record>(before_);
            FieldWriter writer(tag_of<Record>(), records, definitions_);
            fields(writer, record, before);
            writer.finish();
            definitions_.count(record);
            before = std::move(record);
        }
    };
    std::visit(encode, event);
}

std::vector<std::string> search_records(events::Retention search) {
    const Definitions none;
    std::string whole;
    FieldWriter whole_writer(whole, none);
    fields(whole_writer, search);
    whole_writer.flush();

    std::vector<std::string> records;
    for (size_t at = 0; at < whole.size(); at += kSearchPieceBytes) {
        FieldWriter writer(tag_of<events::Retention>(), records.emplace_back(), none);
        writer.number(at + kSearchPieceBytes >= whole.size());
        writer.string(whole.substr(at, kSearchPieceBytes));
        writer.finish();
    }
    return records;
}

}  // namespace heapsnoop::recording
