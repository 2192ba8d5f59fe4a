#include "cli/commands.h"
#include "render/words.h"
#include "target/attach/helper.h"
#include "target/discovery.h"
#include "target/process/account.h"
#include "util/output/output_file.h"
#include "util/terminal/tabulate.h"
#include "util/units.h"

namespace heapsnoop::cli {
namespace {

enum Column { kPid, kInnerPid, kUser, kJdk, kCollector, kMaxHeap, kMain, kTraceable, kColumns };
using Row = std::vector<std::string>;

Row examine(const target::JvmProcessInfo& process) {
    Row row(kColumns, "-");
    row[kPid] = std::to_string(process.pid);
    if (process.ns_pid != process.pid) row[kInnerPid] = std::to_string(process.ns_pid);
    const auto account = target::find_account(process.uid);
    row[kUser] = account ? account->name : std::to_string(process.uid);
    row[kMain] = process.main;
    try {
        const target::Jvm jvm(process.pid);
        const events::Start start = jvm.describe();
        row[kJdk] = start.java_version.substr(0, start.java_version.find_first_of("+-"));
        row[kCollector] = render::word_for(start.collector, render::kCollectors);
        row[kMaxHeap] = format_bytes(start.heap_max_bytes);
        row[kMain] = start.main;
        target::Helper::require_loadable(jvm);
        row[kTraceable] = target::Helper::find(jvm) ? "yes, helper loaded" : "yes";
    } catch (const target::AccessDenied& error) {
        row[kTraceable] = geteuid() == 0 ? fmt::format("unknown: {}", error.what()) : "unknown without sudo";
    } catch (const Error& error) {
        row[kTraceable] = fmt::format("no: {}", error.what());
    }
    return row;
}

int run_ps() {
    std::vector<Row> rows{{"PID", "INNER", "USER", "JDK", "GC", "MAX HEAP", "MAIN", "TRACEABLE"}};
    for (const auto& process : target::list_jvms()) rows.push_back(examine(process));
    OutputFile::standard_output().write(tabulate(rows));
    if (rows.size() == 1) fmt::print(stderr, "no JVM is running; in a container, share the host's pids to see more\n");
    return 0;
}

}  // namespace

void add_ps(Command& root) {
    root.subcommand("ps", "List the JVMs on this host, containers included, and whether each can be traced",
                    "sudo heapsnoop ps")
        .action(run_ps);
}

}  // namespace heapsnoop::cli
