#include "target/attach/helper.h"

#include <memory>

#include "cli/commands.h"
#include "target/attach/helper_file.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

struct HelperOptions {
    std::optional<std::string> directory;
    std::optional<std::string> jvm;
};

std::string load(const std::string& pid_or_name) {
    const target::Jvm jvm(target::find_jvm(pid_or_name));
    return target::Helper::load(jvm, target::Helper::File::kKeep).public_path();
}

int run_helper(const HelperOptions& options) {
    if (options.directory.has_value() == options.jvm.has_value()) {
        throw UsageError("helper does one of two things; give either --extract DIR or --load PID");
    }
    const std::string line =
        options.jvm ? load(*options.jvm) : "-agentpath:" + target::extract_helper(*options.directory);
    OutputFile::standard_output().write(printable(line) + '\n');
    return 0;
}

}  // namespace

void add_helper(Command& root) {
    const auto options = std::make_shared<HelperOptions>();
    auto command = root.subcommand("helper", "Provide the helper library, for -agentpath or for bpftrace",
                                   "java $(heapsnoop helper --extract ~/.heapsnoop) -jar app.jar\n"
                                   "sudo heapsnoop helper --load 4242");
    command.option("--extract", "DIR", into(options->directory),
                   "Write libheapsnoop.so into DIR, and print the JVM option that loads it");
    command.option("--load", "PID", into(options->jvm),
                   "Load it into a running JVM, and print the path of its USDT probes");
    command.action([options] { return run_helper(*options); });
}

}  // namespace heapsnoop::cli
