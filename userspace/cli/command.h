#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace heapsnoop::cli {

/// A subcommand's arguments and action. It keeps CLI11, which is slow to compile, out of the commands' files.
/// Names are as CLI11 takes them: "-o,--output", or "PID" for a positional argument.
class Command {
public:
    /// Takes the text of an argument, and throws UsageError if it is wrong.
    using Parser = std::function<void(const std::string&)>;

    Command(CLI::App& app, int& exit_status) : app_(app), exit_status_(exit_status) {}

    Command subcommand(const std::string& name, const std::string& summary, const std::string& examples);
    void flag(const std::string& names, bool& value, const std::string& help);
    void option(const std::string& names, const std::string& value_name, Parser parse, const std::string& help);
    void required(const std::string& name, Parser parse, const std::string& help);
    /// All remaining positional arguments, those after "--" included.
    void rest(const std::string& name, std::vector<std::string>& values, const std::string& help);
    /// The action returns the exit status.
    void action(std::function<int()> run);

private:
    CLI::App& app_;
    int& exit_status_;
};

}  // namespace heapsnoop::cli
