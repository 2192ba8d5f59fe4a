// Any bytes must give a report in every format, or an Error. An input that starts like a recording is read as one. Any
// other is packed into a block first, because mutations would hardly ever get past the checksum.
#include <sys/mman.h>

#include <cstdlib>

#include "recording/blocks.h"
#include "recording/reader.h"
#include "render/formats.h"
#include "render/text/summary.h"
#include "render/views/view_output.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop {
namespace {

void require_terminal_safety(std::string text) {
    std::erase(text, '\n');
    if (printable(text) != text) std::abort();
}

void report(const std::string& path, analysis::By by, analysis::View view) {
    analysis::Profile profile({by, {"shop"}}, {}, render::details_for(view));
    recording::replay(path, profile);
    std::string text = render::summary(profile);
    const analysis::Report report(profile, view, analysis::Measure::kBytes);
    for (const auto write : {render::write_text, render::write_json, render::write_collapsed}) {
        write(report, 5, [&text](std::string_view piece) { text += piece; });
    }
    require_terminal_safety(std::move(text));
}

}  // namespace
}  // namespace heapsnoop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace heapsnoop;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const Fd file(memfd_create("recording", 0));
    const std::string path = fmt::format("/dev/fd/{}", file.get());
    try {
        recording::BlockPacker packer;
        OutputFile(path, Overwrite::kNo).write(input.starts_with(recording::kMagic) ? input : packer.pack(input));
        report(path, analysis::kGroupings[size % analysis::kGroupings.size()],
               render::kViews[size / analysis::kGroupings.size() % render::kViews.size()]->view);
    } catch (const Error&) {
        // Refusing is a right answer.
    }
    return 0;
}
