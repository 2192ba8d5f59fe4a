#include "cli/commands.h"
#include "cli/options/capture_options.h"
#include "cli/options/output_options.h"
#include "cli/options/row_limit.h"
#include "tracing/top_terminal.h"
#include "util/output/queued_output.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

using namespace std::chrono_literals;

struct TopOptions {
    CaptureOptions capture;
    std::string jvm;
    analysis::By by = analysis::By::kSite;
    render::TopChoice choice;
    std::vector<std::string> app_packages;
    std::chrono::nanoseconds period = 1s;
    size_t rows = 20;
    bool force = false;
};

/// A reader that lags misses tables, except for the last.
void print_tables(const target::Jvm& jvm, const tracing::Settings& settings, const TopOptions& options,
                  analysis::TopModel& model) {
    constexpr size_t kQueueBytes = 1 << 20;
    QueuedOutput output(kQueueBytes);
    const auto print = [&] {
        model.take_reading();
        output.add(render::TopTable(model, options.choice).plain(options.rows));
    };
    tracing::Tracer tracer(jvm, settings, model);
    Clock::time_point due = Clock::now() + options.period;
    tracer.run([&] {
        if (Clock::now() >= due && output.room_bytes() != 0) {
            due = Clock::now() + options.period;
            print();
        }
        output.flush();
    });
    tracer.stop();
    print();
    output.finish(tracer.signals(), tracer.interrupted());
}

int run_top(const TopOptions& options) {
    const tracing::Settings settings = options.capture.checked();
    if (options.period < 100ms) throw UsageError("--every is too short; give 100ms or more");
    const target::Jvm jvm = tracing::traceable_jvm(options.jvm);
    analysis::TopModel model(options.app_packages, {.off_heap = settings.session.off_heap}, options.by);
    if (is_terminal(STDIN_FILENO) && is_terminal(STDOUT_FILENO)) {
        tracing::TopTerminal(jvm, settings, model, options.choice, Overwrite{options.force}).run(options.period);
    } else {
        print_tables(jvm, settings, options, model);
    }
    return 0;
}

}  // namespace

void add_top(Command& root) {
    const auto options = std::make_shared<TopOptions>();
    auto command = root.subcommand("top", "Watch a JVM's sites by live bytes, growth and allocation rate",
                                   "sudo heapsnoop top 4242                            press ? for the keys\n"
                                   "sudo heapsnoop top app.jar --sort growth           what keeps growing\n"
                                   "sudo heapsnoop top 4242 --by pool --sort alloc     which threads allocate most\n"
                                   "sudo heapsnoop top 4242 --every 1m -d 1h > log     plain tables");
    command.required("PID", into(options->jvm), kJvmHelp);
    command.choice("--by", with_words(analysis::kOneLineGroupings), options->by, "What a row is (default: site)");
    command.choice("--sort", render::kTopOrders, options->choice.order, "The order of rows (default: live)");
    command.option("--filter", "TEXT", into(options->choice.filter), "Only rows that contain this, in any case");
    command.option("--app", "PACKAGE", onto(options->app_packages),
                   "Charge each sample to its innermost frame in this package; may be repeated");
    command.option("--every", "TIME", into(options->period, parse_duration),
                   "How often to show the table anew (default: 1s)");
    command.option("--top", "N", into(options->rows, parse_row_limit),
                   "The rows of each plain table, or all with 0 (default: 20)");
    command.flag("--force", options->force, "Let a saved recording overwrite a file");
    options->capture.add_joining_to(command);
    options->capture.add_to(command);
    command.action([options] { return run_top(*options); });
}

}  // namespace heapsnoop::cli
