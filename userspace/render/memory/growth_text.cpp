#include "render/memory/growth_text.h"

#include <fmt/core.h>

#include "analysis/outside/outside_log.h"
#include "analysis/views/timeline.h"
#include "render/labels.h"
#include "render/memory/parts.h"
#include "render/text/table.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using analysis::OutsideFinding;
using analysis::OutsideGrowth;
using events::Gauges;
using events::Resident;
using OutsideKind = OutsideFinding::Kind;

struct KindWords {
    std::string_view word, note, subject;
};

/// In the order of OutsideFinding::Kind.
constexpr KindWords kOutsideKinds[] = {
    {"threads", "threads", "Threads"},
    {"class_loaders", "metaspace", "Class loaders"},
    {"direct_buffers", "outside_heap", "Direct buffers"},
    {"malloc", "outside_heap", "What malloc has in use"},
    {"other_mappings", "outside_heap", "Other mappings"},
    {"malloc_free", "outside_heap", "What is free in malloc's arenas"},
    {"metaspace", "metaspace", "Metaspace"},
    {"stacks", "outside_heap", "Thread stacks"},
};

const KindWords& words_of(const OutsideFinding& finding) { return kOutsideKinds[static_cast<size_t>(finding.kind)]; }

std::string off_heap_commands(const analysis::History& history) {
    return history.start.off_heap_interval_bytes != 0
               ? "`heapsnoop report FILE --off-heap`"
               : "`heapsnoop record PID --off-heap`, then `heapsnoop report FILE --off-heap`";
}

std::string origin_sentence(const OutsideFinding& finding, const analysis::Profile& profile) {
    const bool is_threads = finding.kind == OutsideKind::kThreads;
    if (!finding.origin) {
        return fmt::format(
            "For the line that {} them, run `heapsnoop record PID --off-heap{}`, then `heapsnoop report "
            "FILE`.",
            is_threads ? "starts" : "makes",
            profile.history().start.off_heap_interval_bytes != 0 ? " -i 16k --gc" : "");
    }
    const char* verb = is_threads                   ? "They are started"
                       : finding.origin->only_loads ? "Their classes are loaded"
                                                    : "They are made";
    return fmt::format("{} at {}, by {}.", verb, frame_label(finding.origin->site, profile.names()),
                       plural(finding.origin->samples, "sample"));
}

std::string describe_count(const OutsideFinding& finding, const analysis::Profile& profile) {
    const std::string origin = origin_sentence(finding, profile);
    if (finding.kind == OutsideKind::kThreads)
        return origin + (finding.is_leak ? "" : " It may be a pool that is still filling; record for longer.");
    if (finding.is_leak) return origin + " `heapsnoop why PID --tree` shows what holds them.";
    return origin + (finding.awaits_collection
                         ? " They may be garbage that awaits a collection; `heapsnoop record PID --gc` tells."
                         : " The program may still be starting; record again later.");
}

std::string advice_on_bytes(const OutsideFinding& finding, const analysis::Profile& profile) {
    const analysis::History& history = profile.history();
    switch (finding.kind) {
        case OutsideKind::kMallocFree:
            return "glibc keeps it; `jcmd PID System.trim_native_heap` gives it back, and MALLOC_ARENA_MAX=2 in the "
                   "JVM's environment often keeps it small.";
        case OutsideKind::kMetaspace:
            return "Unless the JVM was starting, classes keep being generated. For the line, run " +
                   off_heap_commands(history) + ".";
        default:
            if (history.is_off_heap && profile.outside().counted_growth_bytes().value_or(0) >= finding.bytes / 2) {
                return "No sample explains it, though its calls were counted. Sizes that are allocated very often are "
                       "sampled coarsely; record for longer, or with a smaller -i.";
            }
            if (history.is_off_heap) {
                return "No sample explains it: FFM or JNA may call malloc through a pointer, which is not sampled, or "
                       "older blocks are being filled.";
            }
            return "For the line that holds it, run " + off_heap_commands(history) + ".";
    }
}

std::string signed_change(uint64_t before, uint64_t after, std::string (*format)(uint64_t), uint64_t least) {
    const auto [low, high] = std::minmax(before, after);
    return before == 0 || high - low < least ? ""
                                             : fmt::format(" ({}{})", after > before ? '+' : '-', format(high - low));
}

std::vector<std::string> counts_of(const Gauges& first, const Gauges& last) {
    std::vector<std::string> counts;
    const auto add = [&](uint64_t before, uint64_t after, const std::string& text) {
        const auto digits = [](uint64_t number) { return std::to_string(number); };
        if (after != 0) counts.push_back(text + signed_change(before, after, digits, 1));
    };
    add(first.threads, last.threads, plural(last.threads, "thread"));
    add(first.classes, last.classes, fmt::format("{} classes", last.classes));
    add(first.class_loaders, last.class_loaders, plural(last.class_loaders, "class loader"));
    return counts;
}

std::vector<PartName> largest_parts(const Resident& resident) {
    std::vector<PartName> parts;
    std::ranges::copy_if(kPartNames, std::back_inserter(parts),
                         [&](const PartName& name) { return resident.bytes[name.part] != 0; });
    std::ranges::stable_sort(parts, std::greater(), [&](const PartName& name) { return resident.bytes[name.part]; });
    return parts;
}

/// A value for each of the timeline's slots, which is 0 where there is no reading.
std::vector<uint64_t> by_slot(const analysis::Profile& profile, const auto& value_of) {
    const auto& timeline = profile.kept<analysis::Timeline>();
    std::vector<uint64_t> values(timeline.slots().size());
    for (const Gauges& gauges : profile.outside().readings()) {
        const uint64_t since_ns = gauges.time_ns - std::min(gauges.time_ns, profile.begin_ns());
        if (const uint64_t value = std::invoke(value_of, gauges))
            values[std::min<uint64_t>(since_ns / timeline.slot_ns(), values.size() - 1)] = value;
    }
    return values;
}

}  // namespace

std::string outside_title(const OutsideFinding& finding) {
    if (!finding.is_count()) {
        return fmt::format("Memory outside the Java heap grew by {} in {}", format_bytes(finding.bytes),
                           time_label(finding.length_ns));
    }
    return fmt::format("{} {}: {} became {} in {}", words_of(finding).subject, finding.is_leak ? "leak" : "may leak",
                       finding.before, finding.after, time_label(finding.length_ns));
}

std::string describe_outside(const OutsideFinding& finding, const analysis::Profile& profile) {
    const std::string title = outside_title(finding);
    if (finding.is_count()) return fmt::format("{}. {}", title, describe_count(finding, profile));
    const bool holds_malloc =
        finding.kind == OutsideKind::kMappings && profile.history().last_gauges.resident.bytes[Resident::kMalloc] == 0;
    return fmt::format("{}. {}{} went from {} to {}, and {}. {}", title, words_of(finding).subject,
                       holds_malloc ? ", which hold this allocator's memory," : "", format_bytes(finding.before),
                       format_bytes(finding.after),
                       finding.is_growing ? "the growth goes on" : "the growth stopped, as it does when a pool is full",
                       advice_on_bytes(finding, profile));
}

std::string_view outside_label(const OutsideFinding& finding) {
    return finding.is_leak ? "Leak" : finding.is_count() ? "Suspect" : "Growth";
}

bool is_main_growth(const OutsideFinding& finding, const analysis::Report& report) {
    return finding.is_leak || finding.bytes >= report.confirmed.bytes.estimate;
}

std::vector<Note> outside_notes(const analysis::Report& report) {
    const OutsideGrowth growth(report.profile);
    std::vector<Note> notes;
    notes.reserve(growth.findings.size());
    for (const OutsideFinding& finding : growth.findings) {
        notes.push_back({words_of(finding).note, describe_outside(finding, report.profile),
                         is_main_growth(finding, report) ? outside_label(finding) : ""});
    }
    return notes;
}

std::string headlines(const std::vector<Note>& notes) {
    std::string text;
    for (const Note& note : notes) text += note.headline.empty() ? "" : paragraph(note.headline, note.text);
    return text.empty() ? text : text + "\n";
}

std::string resident_paragraph(const analysis::Profile& profile) {
    std::vector<Gauges> readings = profile.outside().readings();
    std::erase_if(readings, [](const Gauges& gauges) { return !gauges.resident.is_known(); });
    if (readings.empty()) return "";
    // A reading may repeat the parts of an earlier one, which would not add up to its own total.
    const auto fresh =
        std::ranges::find_if(readings, [](const Gauges& it) { return it.resident.time_ns == it.time_ns; });
    const Gauges &first = fresh != readings.end() ? *fresh : readings.front(), &last = readings.back();
    const auto amount = [](uint64_t before, uint64_t after) {
        return format_bytes(after) + signed_change(before, after, format_bytes, 1 << 20);
    };
    std::vector<std::string> parts;
    for (const auto& [part, word, label] : largest_parts(last.resident))
        parts.push_back(fmt::format("{} {}", label, amount(first.resident.bytes[part], last.resident.bytes[part])));
    return paragraph("Memory", fmt::format("{} resident at the end: {}. {}. Brackets give the change since {}.",
                                           amount(first.rss_bytes, last.rss_bytes), join(parts, ", "),
                                           join(counts_of(first, last), ", "),
                                           first.time_ns < 1'000'000'000 ? "the start" : time_label(first.time_ns)));
}

std::string outside_line(const Gauges& gauges) {
    std::vector<std::string> items;
    for (const auto& [part, word, label] : largest_parts(gauges.resident)) {
        if (part == Resident::kHeap || part > Resident::kOther || items.size() == 2) continue;
        items.push_back(fmt::format("{} {}", label, format_bytes(gauges.resident.bytes[part])));
    }
    std::ranges::move(counts_of({}, gauges), std::back_inserter(items));
    return gauges.resident.is_known() ? join(items, ", ") : "";
}

void write_outside_members(JsonWriter& json, const analysis::Report& report) {
    const OutsideGrowth growth(report.profile);
    json.member("outside_heap_growth_bytes", growth.bytes);
    json.objects("outside_heap_findings", growth.findings, [&](const OutsideFinding& finding) {
        const auto origin = finding.origin.value_or(analysis::Origin());
        json.member("kind", words_of(finding).word).member("verdict", finding.is_leak ? "leak" : "suspect");
        json.member("before", finding.before).member("after", finding.after).member("bytes", finding.bytes);
        json.member("growing", finding.is_growing);
        json.member("site", finding.origin ? std::optional(frame_label(origin.site, report.names)) : std::nullopt);
        json.member("samples", origin.samples).member("text", describe_outside(finding, report.profile));
    });
}

void write_page_outside(JsonWriter& json, const analysis::Report& report) {
    const analysis::Profile& profile = report.profile;
    const OutsideGrowth growth(profile);
    json.object("outside", [&] {
        json.objects("findings", growth.findings, [&](const OutsideFinding& finding) {
            json.member("kind", words_of(finding).word).member("isLeak", finding.is_leak);
            json.member("isMain", is_main_growth(finding, report)).member("title", outside_title(finding));
            json.member("text", printable(describe_outside(finding, profile)));
        });
        json.objects("parts", kPartNames, [&](const PartName& name) {
            json.member("word", name.word).member("label", name.label);
            // A reading that only repeats an earlier one would draw a plateau.
            json.member("values", by_slot(profile, [&](const Gauges& it) {
                            return it.resident.time_ns == it.time_ns ? it.resident.bytes[name.part] : 0;
                        }));
        });
        json.member("threads", by_slot(profile, &Gauges::threads));
        json.member("classes", by_slot(profile, &Gauges::classes));
        json.member("loaders", by_slot(profile, &Gauges::class_loaders));
    });
}

}  // namespace heapsnoop::render
