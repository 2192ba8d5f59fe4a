#include <sys/stat.h>

#include <memory>

#include "capture/lease.h"
#include "cli/commands.h"
#include "target/jdk_bugs.h"
#include "util/output/output_file.h"
#include "util/signals/stop_signals.h"
#include "util/units.h"
#include "util/wait.h"

namespace heapsnoop::cli {
namespace {

struct PerfMapOptions {
    std::string jvm;
    std::chrono::nanoseconds duration{};
    bool jitdump = false;
};

bool shares_tmp(const target::Process& process) {
    struct stat ours {};
    struct stat theirs {};
    return stat("/tmp", &ours) == 0 && fstat(process.open_directory("/tmp").get(), &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

int run_perf_map(const PerfMapOptions& options) {
    const target::Jvm jvm(target::find_jvm(options.jvm));
    if (const auto refusal = target::perf_map_refusal(jvm)) throw Error(*refusal);
    const target::Process& process = jvm.process();
    capture::Lease lease(target::Helper::load_without_sampler(jvm));
    lease.hold({HS_ACTION_HOLD, options.jitdump ? HS_WANT_JITDUMP : HS_WANT_PERF_MAP});

    const StopSignals signals;
    const std::string root = shares_tmp(process) ? "" : fmt::format("/proc/{}/root", process.pid());
    OutputFile::standard_output().write(fmt::format(
        fmt::runtime(options.jitdump ? "{}/tmp/jit-{}.dump\n" : "{}/tmp/perf-{}.map\n"), root, process.ns_pid()));
    const Clock::time_point deadline = Clock::now() + options.duration;
    while (Clock::now() < deadline && !wait_readable({signals.fd(), process.pidfd()}, deadline)) {
    }
    return 0;
}

}  // namespace

void add_perf_map(Command& root) {
    const auto options = std::make_shared<PerfMapOptions>();
    auto command = root.subcommand("perf-map", "Write /tmp/perf-PID.map, so that perf can name compiled Java methods",
                                   "sudo heapsnoop perf-map 4242\n"
                                   "sudo heapsnoop perf-map 4242 -d 30s & sudo perf record -p 4242 -- sleep 30");
    command.required("PID", into(options->jvm), kJvmHelp);
    command.option("-d,--duration", "TIME", into(options->duration, parse_duration),
                   "Keep adding newly compiled methods for this long (default: write it once)");
    command.flag("--jitdump", options->jitdump,
                 "Write /tmp/jit-PID.dump instead, for `perf record -k 1` and `perf inject --jit`");
    command.action([options] { return run_perf_map(*options); });
}

}  // namespace heapsnoop::cli
