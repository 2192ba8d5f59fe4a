#include "hotspot/source_map.h"

#include <algorithm>
#include <charconv>

#include "bpf/protocol.h"
#include "hotspot/java_names.h"

namespace heapsnoop::hotspot {
namespace {

std::string_view take_map_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

/// Removes the prefix and the number after it, if `text` begins with both.
bool take_map_number(std::string_view& text, std::string_view prefix, uint32_t& number) {
    if (!text.starts_with(prefix)) return false;
    const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
    if (error == std::errc()) text.remove_prefix(end - text.data());
    return error == std::errc();
}

}  // namespace

SourceMap::SourceMap(std::string_view text) {
    if (take_map_line(text) != "SMAP") return;
    Stratum* stratum = nullptr;
    std::string_view section;
    while (!text.empty()) {
        const std::string_view entry = take_map_line(text);
        if (entry.starts_with("*S"))
            stratum = entry == "*S Kotlin" ? &bodies_ : entry == "*S KotlinDebug" ? &call_sites_ : nullptr;
        if (entry.starts_with('*')) {
            section = entry;
        } else if (stratum != nullptr && section == "*F") {
            stratum->add_file(entry);
            if (entry.starts_with('+')) take_map_line(text);  // its path
        } else if (stratum != nullptr && section == "*L") {
            stratum->add_run(entry);
        }
    }
}

/// "[+ ]ID NAME"
void SourceMap::Stratum::add_file(std::string_view entry) {
    uint32_t id = 0;
    if (take_map_number(entry, entry.starts_with('+') ? "+ " : "", id) && entry.starts_with(' '))
        files.emplace_back(id, from_modified_utf8(entry.substr(1, HS_MAX_TEXT_BYTES)));
}

/// "FIRST[#FILE][,COUNT]:START[,STEP]", where the file is that of the entry before unless it is given.
void SourceMap::Stratum::add_run(std::string_view entry) {
    Run run{.file_id = runs.empty() ? 0 : runs.back().file_id};
    if (!take_map_number(entry, "", run.first)) return;
    take_map_number(entry, "#", run.file_id);
    take_map_number(entry, ",", run.count);
    if (!take_map_number(entry, ":", run.start)) return;
    take_map_number(entry, ",", run.step);
    if (entry.empty() && run.step != 0) runs.push_back(run);
}

std::optional<SourceLine> SourceMap::Stratum::find(uint32_t line) const {
    const auto run = std::ranges::find_if(
        runs, [line](const Run& one) { return line >= one.start && (line - one.start) / one.step < one.count; });
    if (run == runs.end()) return std::nullopt;
    const auto file = std::ranges::find_if(files, [&](const auto& one) { return one.first == run->file_id; });
    if (file == files.end()) return std::nullopt;
    return SourceLine{file->second, run->first + (line - run->start) / run->step};
}

std::optional<SourceLine> SourceMap::find(uint32_t line) const {
    std::optional<SourceLine> found = call_sites_.find(line);
    if (!found) found = bodies_.find(line);
    // The compiler gives this name to lines that it has made up for the debugger.
    if (found && found->file == "fake.kt") return SourceLine{bodies_.files.empty() ? "" : bodies_.files[0].second, 0};
    return found;
}

}  // namespace heapsnoop::hotspot
