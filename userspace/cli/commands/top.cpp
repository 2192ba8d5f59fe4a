#include "cli/commands.h"
#include "cli/options/row_limit.h"
#include "cli/top_terminal.h"
#include "util/output/queued_output.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

using namespace std::chrono_literals;

struct TopOptions {
    CaptureOptions capture;
    std::string jvm;
    render::TopChoice choice;
    std::vector<std::string> app_packages;
    std::chrono::nanoseconds period = 1s;
    size_t rows = 20;
    bool force = false;
    bool no_join = false;
};

/// A reader that lags misses tables, except for the last.
void print_tables(const target::Jvm& jvm, const TopOptions& options, analysis::TopModel& standings) {
    constexpr size_t kQueueBytes = 1 << 20;
    QueuedOutput output(kQueueBytes);
    const auto print = [&] {
        standings.take_reading();
        output.add(render::TopTable(standings, options.choice).plain(options.rows));
    };
    Tracing tracing(jvm, options.capture, standings);
    Clock::time_point due = Clock::now() + options.period;
    tracing.run([&] {
        if (Clock::now() >= due && output.room_bytes() != 0) {
            due = Clock::now() + options.period;
            print();
        }
        output.flush();
    });
    tracing.stop();
    print();
    output.finish(tracing.signals(), tracing.interrupted());
}

int run_top(TopOptions options) {
    options.capture.checked();
    if (options.period < 100ms) throw UsageError("--every is too short; give 100ms or more");
    const target::Jvm jvm = traceable_jvm(options.jvm);
    if (!options.no_join) join_daemon(jvm, options.capture);
    analysis::TopModel standings(options.app_packages);
    if (is_terminal(STDIN_FILENO) && is_terminal(STDOUT_FILENO)) {
        TopTerminal(jvm, options.capture, standings, options.choice, Overwrite{options.force}).run(options.period);
    } else {
        print_tables(jvm, options, standings);
    }
    return 0;
}

}  // namespace

void add_top(Command& root) {
    const auto options = std::make_shared<TopOptions>();
    auto command = root.subcommand("top", "Watch a JVM's sites by live bytes, growth and allocation rate",
                                   "sudo heapsnoop top 4242                            press ? for the keys\n"
                                   "sudo heapsnoop top app.jar --sort growth           what keeps growing\n"
                                   "sudo heapsnoop top 4242 --every 1m -d 1h > log     plain tables");
    command.required(
        "PID", [options](const std::string& text) { options->jvm = text; }, "A JVM's pid, main class or jar");
    command.choice("--sort", render::kTopOrders, options->choice.order, "The order of rows (default: live)");
    command.option(
        "--filter", "TEXT", [options](const std::string& text) { options->choice.filter = text; },
        "Only rows whose site or class contains this");
    command.option(
        "--app", "PACKAGE", [options](const std::string& package) { options->app_packages.push_back(package); },
        "Prefer sites in this package; may be repeated");
    command.option(
        "--every", "TIME", [options](const std::string& text) { options->period = parse_duration(text); },
        "How often to show the table anew (default: 1s)");
    command.option(
        "--top", "N", [options](const std::string& text) { options->rows = parse_row_limit(text); },
        "The rows of each plain table, or all with 0 (default: 20)");
    command.flag("--force", options->force, "Let a saved recording overwrite a file");
    add_no_join(command, options->no_join);
    options->capture.add_to(command);
    command.action([options] { return run_top(*options); });
}

}  // namespace heapsnoop::cli
