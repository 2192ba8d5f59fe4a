#include "target/jvm.h"

#include <algorithm>

#include "hotspot/cached_memory.h"
#include "target/discovery.h"
#include "target/process/kernel_text.h"
#include "target/process/loaded_library.h"
#include "util/error.h"
#include "util/text.h"
#include "util/wait.h"
#include "vmstructs/perf_counters.h"
#include "vmstructs/threads.h"

namespace heapsnoop::target {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestJdk = 11;
constexpr size_t kMaxNameBytes = 1024;
constexpr auto kOpenLimit = 10s;

hotspot::Version supported_version(const Process& process, const hotspot::VmStructs& structs) {
    hotspot::Version version = hotspot::Version::read(process, structs);
    if (version.major >= kOldestJdk) return version;
    throw Error("process {} runs JDK {}, which has no allocation sampler; run the program on JDK {} or later",
                process.pid(), version.major > 8 ? std::to_string(version.major) : "8 or older", kOldestJdk);
}

/// A JVM lists its first thread once it has a heap. The count and the list stand in for each other.
bool has_java_threads(const Process& process, const hotspot::VmStructs& structs) {
    using enum vmstructs::Id;
    return *structs.confirm(process, [](vmstructs::Lookup& in) {
        if (in.has(kThreadCount) && in.value<int32_t>(kThreadCount) > 0) return true;
        if (in.has(kFirstThread)) return in.value(kFirstThread) != 0;
        return in.value<uint32_t>(kThreadsLength, in.value(kThreadsList)) != 0;
    });
}

/// Empty unless a JVM has been created in the process. A program may map libjvm.so and never do that.
std::optional<hotspot::VmStructs> read_running_vm(const Process& process) {
    constexpr int kMaxCopies = 4;
    int copies = 0;
    for (const auto& file : process.mapped_files()) {
        if (base_name(file.path) != "libjvm.so" || ++copies > kMaxCopies) continue;
        const LoadedLibrary library(process, file.start);
        // A loaded library has its data in a later mapping. One that is merely mapped as a file has no tables.
        if (library.address("gHotSpotVMStructs").value_or(0) < file.end) continue;
        hotspot::VmStructs structs(process, [&](std::string_view symbol) { return library.address(symbol); });
        if (has_java_threads(process, structs)) return structs;
    }
    return std::nullopt;
}

/// The launcher may exec itself before it loads libjvm.so. A script named `java` may exec the launcher, and a program
/// that has loaded libjvm.so may be about to create a JVM; since they may also never do so, they get less time.
bool may_be_starting(const Process& process) {
    constexpr double kLauncherSeconds = 5;
    constexpr double kOtherSeconds = 1;
    const double age_seconds = process.age_seconds();
    if (age_seconds >= kLauncherSeconds) return false;
    const auto files = process.mapped_files();
    if (maps_file(files, "libj9vm")) return false;
    if (maps_file(files, "libjli.so")) return true;
    return age_seconds < kOtherSeconds && (maps_file(files, "libjvm.so") || process.status().name == "java");
}

[[noreturn]] void explain_no_jvm(const Process& process) {
    const pid_t pid = process.pid();
    const auto files = process.mapped_files();
    if (files.empty())
        throw Error("process {} has ended; to trace a short run, use `heapsnoop record -- COMMAND`", pid);
    if (maps_file(files, "libj9vm")) {
        throw Error("process {} is an OpenJ9 JVM, which heapsnoop cannot trace; run the program on HotSpot", pid);
    }
    if (maps_file(files, "libjvm.so")) {
        throw Error("process {} has loaded libjvm.so but runs no JVM; try again once it has started one", pid);
    }
    const std::string name = process.status().name;
    for (const auto& listed : list_jvms()) {
        if (pid == 1 || listed.pid == pid || !descends_from(listed.pid, pid)) continue;
        throw Error("process {} ({}) is not a JVM, but has started one; give that JVM's pid, {}", pid, name,
                    listed.pid);
    }
    throw Error("process {} ({}) is not a JVM; `heapsnoop ps` lists the JVMs that are running", pid, name);
}

/// `java_command` is the main class or file and the arguments, joined by spaces.
std::string main_in_command(std::string_view java_command, std::string_view command_line) {
    constexpr std::string_view kSourceLauncher = "jdk.compiler/com.sun.tools.javac.launcher.";
    if (java_command.starts_with(kSourceLauncher)) java_command.remove_prefix(java_command.find(' ') + 1);
    // Only the command line shows whether a space is part of a file's name.
    auto arguments = split(command_line, {"\0", 1});
    if (!arguments.empty()) arguments.erase(arguments.begin());
    std::string main = main_in_arguments(arguments);
    if (fmt::format("{} ", java_command).starts_with(main + ' ')) return main;
    return std::string(java_command.substr(0, java_command.find(' ')));
}

}  // namespace

struct Jvm::Opened {
    Process process;
    hotspot::VmStructs structs;
};

Jvm::Opened Jvm::open_when_running(pid_t pid) {
    std::optional<Process> process;
    std::optional<hotspot::VmStructs> structs;
    wait_until(kOpenLimit, [&] {
        Process reopened(pid);  // an exec replaces the memory
        if (process && process->ended()) explain_no_jvm(*process);
        process = std::move(reopened);
        const bool starting = may_be_starting(*process);
        try {
            structs = read_running_vm(*process);
        } catch (const Error&) {
            if (!starting) throw;  // libjvm.so fills in its tables as it loads
        }
        return structs || !starting;
    });
    if (!structs) explain_no_jvm(*process);
    return {std::move(*process), *structs};
}

Jvm::Jvm(pid_t pid) : Jvm(open_when_running(pid)) {}

Jvm::Jvm(Opened opened)
    : process_(std::move(opened.process)),
      structs_(opened.structs),
      version_(supported_version(process_, structs_)),
      flags_(process_, structs_, version_.major),
      cgroup_(process_),
      metaspace_counter_(find_counter("sun.gc.metaspace.used")) {}

hotspot::Address Jvm::find_counter(std::string_view name) const {
    return confirm(vmstructs::PerfCounters::read)->number(hotspot::CachedMemory(process_), name);
}

std::optional<bool> Jvm::has_started() const {
    if (!confirm(vmstructs::PerfCounters::read)->start) return std::nullopt;
    return process_.get<uint64_t>(find_counter("sun.rt.createVmEndTime")).value_or(0) != 0;
}

std::optional<uint32_t> Jvm::thread_count() const {
    const auto list = confirm(vmstructs::ThreadList::read);
    return list ? process_.get<uint32_t>(list->count) : std::nullopt;
}

/// The main class or file and the arguments. A counter can be checked, but is made late, or not at all.
std::string Jvm::java_command() const {
    const hotspot::CachedMemory memory(process_);
    hotspot::Address text = confirm(vmstructs::PerfCounters::read)->text(memory, "sun.rt.javaCommand");
    if (text == 0) text = *confirm([](vmstructs::Lookup& in) { return in.value(vmstructs::Id::kJavaCommand); });
    return memory.text(text, kMaxNameBytes);
}

events::Start Jvm::describe() const {
    const std::string main = main_in_command(java_command(), process_.file("cmdline"));
    events::Start start;
    start.pid = process_.pid();
    start.java_version = valid_utf8(version_.release);
    start.main = valid_utf8(main.empty() ? process_.status().name : main);
    for (const auto& flag : flags_.changed_heap_flags()) start.flags.push_back(valid_utf8(flag));
    for (const auto& name : flags_.ergonomic_heap_flags()) start.ergonomic_flags.push_back(valid_utf8(name));
    start.collector = flags_.collector();
    start.heap_max_bytes = flags_.number("MaxHeapSize").value_or(0);
    return start;
}

events::Gauges Jvm::gauges(uint64_t heap_committed_bytes) const {
    events::Gauges gauges;
    gauges.metaspace_bytes = process_.get<uint64_t>(metaspace_counter_).value_or(0);
    const ProcessStatus status = process_.status();
    gauges.rss_bytes = status.rss_bytes;
    // One-generation ZGC maps its heap three times, and the kernel counts each mapping that has been touched.
    if (flags_.collector() == events::Collector::kZ && heap_committed_bytes != 0) {
        gauges.rss_bytes -= status.shared_rss_bytes - std::min(status.shared_rss_bytes, heap_committed_bytes);
    }
    cgroup_.fill(gauges);
    return gauges;
}

}  // namespace heapsnoop::target
