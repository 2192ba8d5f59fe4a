#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace CLI {
class App;
}

namespace heapsnoop::cli {

/// What the help says about a command, for the manual and the shells' completion.
struct Description {
    struct Argument {
        std::vector<std::string> names;  // "-o" and "--output"; none if it is positional
        std::string value;               // "FILE" or "text|json"; empty for a flag
        std::string help;
        bool is_required = false;
        bool takes_rest = false;
    };

    std::string name;
    std::string summary;
    std::vector<std::string> examples;
    std::vector<Argument> positionals;
    std::vector<Argument> options;
    std::vector<Description> commands;
};

/// A subcommand's arguments and action. It keeps CLI11, which is slow to compile, out of the commands' files.
/// Names are as CLI11 takes them: "-o,--output", or "PID" for a positional argument.
/// Parsers and the action run after the command's `add_` function has returned, so what they refer to must outlive it:
/// keep the options in a shared_ptr that the action holds.
class Command {
public:
    /// Takes the text of an argument, and throws UsageError if it is wrong.
    using Parser = std::function<void(const std::string&)>;

    Command(CLI::App& app, int& exit_status, bool has_dashes)
        : app_(app), exit_status_(exit_status), has_dashes_(has_dashes) {}

    Command subcommand(const std::string& name, const std::string& summary, const std::string& examples);
    void flag(const std::string& names, bool& value, const std::string& help);
    /// May be given more than once; `parse` sees each value in turn.
    void option(const std::string& names, const std::string& value_name, Parser parse, const std::string& help);
    /// An option that takes one of some words, and stores the value that goes with it.
    template <typename Words, typename Value>
    void choice(const std::string& names, const Words& words, Value& value, const std::string& help) {
        std::vector<std::string> keys;
        keys.reserve(words.size());
        for (const auto& [word, meaning] : words) keys.emplace_back(word);
        one_of(
            names, keys, [words, &value](size_t index) { value = words[index].second; }, help);
    }
    void required(const std::string& name, Parser parse, const std::string& help);
    /// A positional argument that may be left out.
    void optional(const std::string& name, Parser parse, const std::string& help);
    /// All remaining positional arguments, those after "--" included.
    void rest(const std::string& name, std::vector<std::string>& values, const std::string& help);
    /// Whether "--" is among the arguments.
    bool has_dashes() const { return has_dashes_; }
    /// The command as defined so far; in an action that is all of it.
    Description describe() const;
    /// The action returns the exit status.
    void action(std::function<int()> run);

private:
    void one_of(const std::string& names, const std::vector<std::string>& words, std::function<void(size_t)> choose,
                const std::string& help);

    CLI::App& app_;
    int& exit_status_;
    bool has_dashes_;
};

/// Parsers that store an argument in `value`: as it is, as `parse` gives it, or at the end of a list.
inline Command::Parser into(auto& value) {
    return [&value](const std::string& text) { value = text; };
}
inline Command::Parser into(auto& value, auto parse) {
    return [&value, parse](const std::string& text) { value = parse(text); };
}
inline Command::Parser onto(std::vector<std::string>& values) {
    return [&values](const std::string& text) { values.push_back(text); };
}

inline constexpr const char* kJvmHelp = "A JVM's pid, main class or jar";

/// Lets `add_commands` fill the root command, then parses the arguments and runs the chosen action, or prints the help
/// or the version. Returns the exit status.
int run(int argc, char** argv, const std::function<void(Command& root)>& add_commands);

}  // namespace heapsnoop::cli
