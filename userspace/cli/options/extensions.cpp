#include "cli/options/extensions.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "render/formats.h"
#include "util/error.h"

namespace heapsnoop::cli {
namespace {

constexpr std::string_view kForeignExtensions[] = {".hprof",    ".phd",          ".nps",        ".jps",
                                                   ".snapshot", ".heapsnapshot", ".cpuprofile", ".speedscope.json",
                                                   ".pb",       ".otlp",         ".pftrace",    ".perfetto-trace",
                                                   ".svg",      ".png",          ".jpg",        ".jpeg",
                                                   ".gif",      ".pdf",          ".dot",        ".htm",
                                                   ".xml",      ".yaml",         ".yml",        ".jsonl",
                                                   ".ndjson",   ".csv",          ".tsv",        ".xls",
                                                   ".xlsx",     ".parquet",      ".gz",         ".tgz",
                                                   ".bz2",      ".xz",           ".zst",        ".zip",
                                                   ".tar"};

bool is_report_extension(std::string_view extension) {
    return std::ranges::any_of(render::report_formats(), [&](const render::Format& format) {
        return std::ranges::count(format.extensions, extension) != 0;
    });
}

}  // namespace

std::string_view format_extension(std::string_view path) {
    std::string_view longest;
    const auto consider = [&](std::string_view extension) {
        if (extension.size() > longest.size() && boost::iends_with(path, extension)) longest = extension;
    };
    consider(kRecordingExtension);
    std::ranges::for_each(kForeignExtensions, consider);
    for (const render::Format& format : render::report_formats()) std::ranges::for_each(format.extensions, consider);
    return longest;
}

void require_recording_name(std::string_view path) {
    const std::string_view extension = format_extension(path);
    if (extension.empty() || extension == kRecordingExtension) return;
    const std::string_view stem = path.substr(0, path.size() - extension.size());
    const std::string recording = fmt::format("{}{}", stem, kRecordingExtension);
    throw UsageError("record writes heapsnoop's own format, not {}; give -o {}{}", extension, recording,
                     is_report_extension(extension)
                         ? fmt::format(", and then run `heapsnoop report {} -o {}`", recording, path)
                         : "");
}

}  // namespace heapsnoop::cli
