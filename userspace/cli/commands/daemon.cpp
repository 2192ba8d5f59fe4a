#include "fleet/daemon.h"

#include <malloc.h>
#include <sys/resource.h>

#include "cli/commands.h"
#include "target/privileges.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

struct DaemonOptions {
    std::optional<std::string> config, dir, listen;
    std::vector<std::string> matches;
    bool dry_run = false;

    fleet::Config configure() const {
        fleet::Config settings = fleet::load_config(config);
        settings.dir = dir.value_or(settings.dir);
        settings.exports.listen = listen.value_or(settings.exports.listen);
        if (!matches.empty()) settings.include = matches;
        fleet::validate(settings);
        return settings;
    }
};

int list_admissions(const fleet::Config& config) {
    std::string text;
    for (const target::JvmProcessInfo& process : target::list_jvms()) {
        const fleet::Admission admission = fleet::examine(config, process);
        const auto* admitted = std::get_if<fleet::Admitted>(&admission);
        const std::string verdict = admitted != nullptr
                                        ? "would be traced as " + admitted->labels.service
                                        : "would not be traced: " + std::get<fleet::Refusal>(admission).untraced.reason;
        text += printable(fmt::format("{} ({}) {}", process.pid, process.main, verdict)) + '\n';
    }
    OutputFile::standard_output().write(text);
    if (text.empty()) fmt::print(stderr, "no JVM is running\n");
    return 0;
}

void prepare_process() {
    // Each JVM takes about ten descriptors, and each short-lived thread would get a malloc arena of its own.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    mallopt(M_ARENA_MAX, 2);
    // Left to adapt, this rises until the tables that a rotation frees stay in the heap as holes.
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
    // It reloads also under nohup.
    std::signal(SIGHUP, SIG_DFL);
}

int run_daemon(const DaemonOptions& options) {
    const fleet::Config config = options.configure();
    if (options.dry_run) return list_admissions(config);
    target::require_tracing_privileges();
    prepare_process();
    fleet::Daemon([&] { return options.configure(); }).run();
    return 0;
}

}  // namespace

void add_daemon(Command& root) {
    const auto options = std::make_shared<DaemonOptions>();
    auto command =
        root.subcommand("daemon", "Trace every JVM on this host, keep rotating recordings, and export profiles",
                        "sudo heapsnoop daemon --dry-run\n"
                        "sudo heapsnoop daemon --config /etc/heapsnoop.toml\n"
                        "sudo heapsnoop daemon --match 'shop.*\\.jar' --dir /srv/heapsnoop");
    command.option("--config", "FILE", into(options->config),
                   "A TOML file, read again at SIGHUP. The other options override it");
    command.option("--dir", "DIR", into(options->dir), "Where to keep recordings (default: /var/lib/heapsnoop)");
    command.option("--match", "REGEX", onto(options->matches),
                   "Trace only JVMs whose command line has a match. May be repeated");
    command.option("--listen", "ADDRESS", into(options->listen),
                   "Where to serve metrics and profiles (default: 127.0.0.1:9747)");
    command.flag("--dry-run", options->dry_run, "List which JVMs would be traced, and touch none");
    command.action([options] { return run_daemon(*options); });
}

}  // namespace heapsnoop::cli
