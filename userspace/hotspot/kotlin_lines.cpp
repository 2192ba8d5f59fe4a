#include "hotspot/kotlin_lines.h"

#include <algorithm>

#include "bpf/protocol.h"
#include "hotspot/java_names.h"
#include "hotspot/method.h"
#include "hotspot/snapshot.h"
#include "vmstructs/kotlin.h"

namespace heapsnoop::hotspot {

SourceMapLayout SourceMapLayout::read(vmstructs::Lookup& in) {
    using enum vmstructs::Id;
    const auto offset = [&](vmstructs::Id id) {
        in.require(in[id] <= 1024);
        return static_cast<uint32_t>(in[id]);
    };
    // The helper finds the class of a JVMTI frame by this, and its stacks must read as the walker's do.
    in.require(in.value<uint32_t>(kMirrorKlass) != 0);
    return {.class_name = offset(kClassName),
            .class_pool = offset(kClassPool),
            .pool_length = offset(kPoolLength),
            .pool_entries = offset(kPoolBytes),
            .symbol = {offset(kSymbolLength), offset(kSymbolBody)},
            .vm_symbols = in[kVmSymbols]};
}

void KotlinLines::forget() {
    classes_.clear();
    classes_bytes_ = 0;
}

std::optional<SourceLine> KotlinLines::find(Address holder, std::string_view type, std::string_view file,
                                            uint32_t line) {
    constexpr size_t kMaxClassesBytes = 1 << 20, kEntryBytes = 256;
    if (line == 0 || !vmstructs::is_kotlin_file(file)) return std::nullopt;
    auto known = classes_.find(holder);
    if (known == classes_.end() || known->second.first != type) {
        const auto name = read_symbol(memory_, layout_.symbol, holder + layout_.class_name);
        if (!name || class_name(*name) != type) return std::nullopt;
        const std::string text = read_map(holder, file);
        if (classes_bytes_ > kMaxClassesBytes) forget();
        classes_bytes_ += kEntryBytes + type.size() + text.size();
        known = classes_.insert_or_assign(holder, std::pair(std::string(type), SourceMap(text))).first;
    }
    return known->second.second.find(line);
}

bool KotlinLines::begins_with(Address symbol, std::string_view text) const {
    const Snapshot start(memory_, symbol, layout_.symbol.body + text.size());
    return start.at<uint16_t>(layout_.symbol.length) >= text.size() &&
           std::ranges::equal(start.bytes().last(text.size()), text);
}

std::string KotlinLines::text_of(Address symbol) const {
    const auto length = memory_.at<uint16_t>(symbol + layout_.symbol.length);
    const std::vector<char> text = memory_.array<char>(symbol + layout_.symbol.body, length);
    return {text.begin(), text.end()};
}

/// One of the JVM's own symbols, which never move. The pool of each class with a source map points to it.
Address KotlinLines::attribute_name() {
    constexpr size_t kSymbolsSearched = 1024;
    if (attribute_name_) return *attribute_name_;
    const std::vector<Address> symbols = memory_.array<Address>(layout_.vm_symbols, kSymbolsSearched);
    const auto found =
        std::ranges::find_if(symbols, [this](Address symbol) { return begins_with(symbol, "SourceDebugExtension"); });
    return attribute_name_.emplace(found != symbols.end() ? *found : 0);
}

/// The compiler puts the map among the last constants. A tool that rewrites classes may put it among the first.
std::string KotlinLines::read_map(Address holder, std::string_view file) {
    constexpr ptrdiff_t kEntriesSearched = 2048;
    constexpr size_t kMaxMapBytes = 1 << 20;
    const Address pool = memory_.at(holder + layout_.class_pool);
    const auto length = std::min<uint32_t>(memory_.at<uint32_t>(pool + layout_.pool_length), UINT16_MAX);
    const std::vector<Address> entries = memory_.array<Address>(pool + layout_.pool_entries, length);
    if (attribute_name() == 0 || std::ranges::find(entries, attribute_name()) == entries.end()) return "";

    const auto last = entries.rbegin() + std::min(std::ssize(entries), kEntriesSearched);
    const auto found =
        std::find_if(entries.rbegin(), last, [&](Address entry) { return begins_with(entry, "SMAP\n"); });
    if (found == last) return "";
    // A constant has at most 64 KiB, so a longer map goes on in the next.
    constexpr size_t kLeastPieceBytes = UINT16_MAX - 8;
    std::string text;
    for (auto entry = found.base() - 1; entry != entries.end() && text.size() < kMaxMapBytes; ++entry) {
        const std::string piece = text_of(*entry);
        text += piece;
        if (piece.size() < kLeastPieceBytes) break;
    }
    const std::string header = from_modified_utf8(std::string_view(text).substr(0, 2 * HS_MAX_TEXT_BYTES));
    return header.starts_with("SMAP\n" + std::string(file) + "\n") ? text : "";
}

}  // namespace heapsnoop::hotspot
