#include "recording/encoder.h"

namespace heapsnoop::recording {
namespace {

void append_varint(std::string& out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
    out += static_cast<char>(value);
}

class FieldWriter {
public:
    FieldWriter(std::string& out, const Definitions& definitions) : out_(out), definitions_(definitions) {}

    void number(auto value) { append_varint(out_, static_cast<uint64_t>(value)); }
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
        out_ += value;
    }

    void strings(const std::vector<std::string>& values) {
        number(values.size());
        for (const std::string& value : values) string(value);
    }

private:
    std::string& out_;
    const Definitions& definitions_;
};

}  // namespace

void Encoder::append(const events::Event& event, std::string& records) {
    const auto encode = [&]<typename Record>(Record record) {
        auto& before = std::get<Record>(before_);
        body_.clear();
        FieldWriter writer(body_, definitions_);
        fields(writer, record, before);
        definitions_.count(record);
        before = std::move(record);

        append_varint(records, tag_of<Record>());
        append_varint(records, body_.size());
        records += body_;
    };
    std::visit(encode, event);
}

}  // namespace heapsnoop::recording
