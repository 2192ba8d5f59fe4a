#include "tracing/background_search.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "recording/blocks.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "util/log.h"

namespace heapsnoop::tracing {
namespace {

constexpr size_t kRecordedBranches = 5000;

/// A child that kept the others would prolong leases and locks.
void close_all_but(int one, int other) {
    int first = STDERR_FILENO + 1;
    for (const int kept : {std::min(one, other), std::max(one, other)}) {
        if (kept > first) close_range(first, kept - 1, 0);
        first = std::max(first, kept + 1);
    }
    close_range(first, ~0U, 0);
}

void search_into(OutputFile& answer, const target::Process& process, const retention::CopyLimits& limits,
                 const BackgroundSearch::Samples& samples) try {
    const target::Jvm jvm(process.pid());
    if (process.ended()) throw Error("its pid has been given to another process");
    retention::Search search(jvm, {.most_branches = kRecordedBranches, .limits = limits});
    std::vector<retention::SampledObject> watched = samples();
    search.prepare();
    const events::Retention result = search.run(std::move(watched)).retention;
    recording::Writer writer(answer);
    writer.accept(events::Start{});
    writer.accept(result);
    writer.flush();
} catch (const std::bad_alloc&) {
    answer.write("heapsnoop ran out of memory; free some, or raise its limit");
} catch (const std::exception& error) {
    // A process loses its memory a moment before it counts as ended.
    const bool has_ended = wait_readable({process.pidfd()}, Clock::now() + std::chrono::milliseconds(200));
    answer.write(has_ended ? kEndedBeforeSearch : error.what());
}

[[noreturn]] void run_search_child(pid_t parent, Fd answer, const target::Process& process,
                                   const retention::CopyLimits& limits, const BackgroundSearch::Samples& samples) try {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    close_all_but(answer.get(), process.pidfd());
    OutputFile file("the search's result", std::move(answer));
    search_into(file, process, limits, samples);
    _exit(0);
} catch (...) {
    _exit(1);
}

Error cannot_start_search() {
    return Error("cannot start a process for it ({}); raise heapsnoop's limits on processes and files", errno_text());
}

}  // namespace

void require_copy_directory(const retention::CopyLimits& limits) { const retention::MemoryCopy copy(limits.directory); }

void require_searchable(const target::Jvm& jvm, const retention::CopyLimits& limits) {
    retention::Search search(jvm, {.limits = limits});
    try {
        search.estimate();
    } catch (const Error& error) {
        log_line("warning: unless the heap shrinks, --why will find no answer: {}", error.what());
    }
}

BackgroundSearch::BackgroundSearch(const target::Jvm& jvm, uint64_t time_ns, const retention::CopyLimits& limits,
                                   const Samples& samples)
    : time_ns_(time_ns), answer_(memfd_create("search", MFD_CLOEXEC)) {
    const pid_t parent = getpid();
    const pid_t child = answer_ ? fork() : -1;
    if (child < 0) throw cannot_start_search();
    if (child == 0) run_search_child(parent, std::move(answer_), jvm.process(), limits, samples);
    child_ = target::open_pidfd(child);
    if (child_) return;
    const Error error = cannot_start_search();
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    throw Error(error);
}

BackgroundSearch::~BackgroundSearch() {
    target::send_signal(fd(), SIGKILL);
    siginfo_t info{};
    TEMP_FAILURE_RETRY(waitid(P_PIDFD, fd(), &info, WEXITED));
}

events::Retention BackgroundSearch::result() const {
    siginfo_t info{};
    waitid(P_PIDFD, fd(), &info, WEXITED | WNOWAIT);
    if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) {
        throw Error("the search died of signal {}; {}", info.si_status,
                    info.si_status == SIGKILL ? "if that was for lack of memory, make room or use --copy-dir"
                                              : "take a heap dump with jcmd instead");
    }
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(0, pread(answer_.get(), text.data(), text.size(), 0)));
    if (!text.empty() && !text.starts_with(recording::kMagic)) throw Error("{}", text);
    try {
        lseek(answer_.get(), 0, SEEK_SET);
        events::Retention result = recording::read_first<events::Retention>(answer_.get(), "it").value();
        result.time_ns = time_ns_;
        return result;
    } catch (const std::exception&) {
        throw Error("its result does not fit into a recording; use `heapsnoop why PID --tree`");
    }
}

}  // namespace heapsnoop::tracing
