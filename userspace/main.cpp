#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/commands.h"
#include "util/error.h"
#include "util/output/output_file.h"
#include "util/terminal/terminal.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kClosedPipe = 128 + SIGPIPE;

int fail(const char* message, int exit_status) {
    const char* name = wants_colour(STDERR_FILENO) ? "\x1b[1;31mheapsnoop:\x1b[m" : "heapsnoop:";
    std::fprintf(stderr, "%s %s\n", name, printable(message).c_str());
    return exit_status;
}

/// Makes a write to a closed pipe, or past the file size limit, fail instead of ending the process before it has
/// cleaned up. Unlike SIG_IGN, a handler does not pass to the commands that heapsnoop starts.
void survive_failed_writes() {
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
}

}  // namespace
}  // namespace heapsnoop::cli

int main(int argc, char** argv) {
    using namespace heapsnoop;
    using namespace heapsnoop::cli;
    survive_failed_writes();
    try {
        return run(argc, argv, add_commands);
    } catch (const ClosedPipe&) {
        return kClosedPipe;
    } catch (const UsageError& error) {
        return fail(error.what(), kWrongUsage);
    } catch (const std::system_error& error) {
        return error.code() == std::errc::broken_pipe ? kClosedPipe : fail(error.what(), kFailure);
    } catch (const std::bad_alloc&) {
        return fail("out of memory; free some, or raise this process's limit", kFailure);
    } catch (const std::exception& error) {
        return fail(error.what(), kFailure);
    }
}
