#include "render/memory/memory_report.h"

#include "cli/commands.h"
#include "cli/options/output_options.h"
#include "target/memory/memory_meter.h"
#include "util/output/buffered_output.h"

namespace heapsnoop::cli {
namespace {

struct MemoryFormat {
    std::string_view word;
    std::array<std::string_view, 1> extensions;
    void (*write)(const events::MemoryReport&, const render::Output&);
};

constexpr MemoryFormat kMemoryFormats[] = {
    {"text", {".txt"}, render::write_memory_text},
    {"json", {".json"}, render::write_memory_json},
};

struct MemoryOptions {
    std::string jvm;
    OutputOptions<MemoryFormat> output{kMemoryFormats};
};

int run_memory(const MemoryOptions& options) {
    OutputFile file = options.output.open();
    const target::Jvm jvm(target::find_jvm(options.jvm));
    const events::MemoryReport report = target::MemoryMeter(jvm).report();
    write_buffered(file, [&](const render::Output& out) { options.output.format().write(report, out); });
    return 0;
}

}  // namespace

void add_memory(Command& root) {
    const auto options = std::make_shared<MemoryOptions>();
    auto command = root.subcommand("memory", "Show where the resident memory is, without attaching or pausing",
                                   "sudo heapsnoop memory 4242\n"
                                   "sudo heapsnoop memory app.jar --format json");
    command.required("PID", into(options->jvm), kJvmHelp);
    options->output.add_to(command);
    command.action([options] { return run_memory(*options); });
}

}  // namespace heapsnoop::cli
