#include "cli/commands.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

constexpr std::string_view kClosingSections = R"(.SH VALUES
.TP
.I PID
A JVM's process id, main class or jar. The package, the directory and the extension may be left out.
.TP
.I SIZE
Bytes, such as 4096, 512k or 1.5MiB. Units are powers of 1024.
.TP
.I TIME
A duration, such as 250ms, 90s or 5m. A bare number is seconds.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Unless empty, turns colour off. Output to a file or a pipe never has any.
.TP
.B TMPDIR
Where top keeps the events that it can save (default: /var/tmp).
.TP
.B HEAPSNOOP_HOST
The daemon's host label (default: the host's name).
.TP
.B SSL_CERT_FILE
The certificate authorities that the daemon trusts where ca_file is not set.
.TP
.B HEAPSNOOP_BPF_LOG
If set, prints the kernel's reasons for refusing the eBPF programs.
.TP
.B HEAPSNOOP_TRAP
If set, the probes trap even where the kernel could make them calls.
.SH EXIT STATUS
0 on success, 1 on failure, 2 on wrong usage, 3 for a check that the evidence cannot decide,
and 141 when the reader of a pipe has left.
With a command to run, record exits with that command's status.
)";

/// Text that troff shows as it is, even at the start of a line.
std::string roff(std::string_view text) {
    std::string result = "\\&";
    for (const char character : text) {
        constexpr std::string_view kSpecial = "\\-'`\"~^";
        constexpr const char* kEscapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq", "\\(ti", "\\(ha"};
        const size_t index = kSpecial.find(character);
        result += index == std::string_view::npos ? std::string(1, character) : kEscapes[index];
    }
    return result;
}

/// An example is a command line, and perhaps two spaces or more and what it does.
std::string roff_examples(const Description& command) {
    std::string text;
    for (const std::string& example : command.examples) {
        const size_t gap = example.find("  ");
        text += fmt::format(".TP\n.B {}\n", roff(example.substr(0, gap)));
        text += roff(gap == std::string::npos ? "" : example.substr(example.find_first_not_of(' ', gap))) + "\n";
    }
    return text;
}

std::string roff_arguments(const std::vector<Description::Argument>& arguments) {
    std::string text;
    for (const Description::Argument& argument : arguments) {
        text += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(join(argument.names, ", ")),
                            argument.names.empty() ? "" : " ", roff(argument.value), roff(argument.help));
    }
    return text;
}

std::string roff_command(Description command) {
    std::erase_if(command.options, [](const auto& option) { return option.names.back() == "--help"; });
    std::string usage = "heapsnoop " + command.name + (command.options.empty() ? "" : " [OPTION...]");
    for (const Description::Argument& argument : command.positionals) {
        const std::string word = argument.value + (argument.takes_rest ? "..." : "");
        usage += argument.is_required || argument.takes_rest ? " " + word : " [" + word + "]";
    }
    return fmt::format(".SS {}\n{}.\n{}{}.PP\nExamples:\n.RS\n.PD 0\n{}.PD\n.RE\n", roff(usage), roff(command.summary),
                       roff_arguments(command.positionals), roff_arguments(command.options), roff_examples(command));
}

std::string manual_page(const Description& root) {
    std::string page = fmt::format(
        ".TH HEAPSNOOP 1 \"\" \"heapsnoop {}\"\n.nh\n.ad l\n"
        ".SH NAME\nheapsnoop \\- heap profiler for running JVMs\n"
        ".SH SYNOPSIS\n.B heapsnoop\n.I COMMAND\n[\\fIARGUMENT\\fR...]\n"
        ".SH DESCRIPTION\n{}\n.SH EXAMPLES\n{}.SH OPTIONS\n{}.SH COMMANDS\n",
        HEAPSNOOP_VERSION, roff(root.summary), roff_examples(root), roff_arguments(root.options));
    for (const Description& command : root.commands) page += roff_command(command);
    return page.append(kClosingSections);
}

}  // namespace

void add_manual(Command& root) {
    root.subcommand("manual", "Print the man page",
                    "heapsnoop manual | man -l -\n"
                    "heapsnoop manual | sudo tee /usr/local/share/man/man1/heapsnoop.1 >/dev/null")
        .action([root] {
            OutputFile::standard_output().write(manual_page(root.describe()));
            return 0;
        });
}

}  // namespace heapsnoop::cli
