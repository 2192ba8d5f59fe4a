#include "cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "util/error.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

constexpr const char* kSummary = "Shows which Java code fills the heap of a running JVM, and what is still alive.";
constexpr const char* kExamples =
    "heapsnoop ps                                    list the JVMs\n"
    "sudo heapsnoop top 1234                         watch one live\n"
    "sudo heapsnoop record 1234 -d 60s -o app.hsnp   record it for a minute\n"
    "heapsnoop report app.hsnp                       show which lines hold its heap";

std::vector<std::string> examples_of(const CLI::App& app) {
    std::vector<std::string> examples;
    std::istringstream footer(app.get_footer());
    for (std::string line; std::getline(footer >> std::ws, line);) examples.push_back(line);
    return examples;
}

Description description_of(const CLI::App& app) {
    Description description{app.get_name(), app.get_description(), examples_of(app)};
    for (const CLI::Option* option : app.get_options()) {
        Description::Argument argument{.help = option->get_description(), .is_required = option->get_required()};
        for (const std::string& name : option->get_snames()) argument.names.push_back("-" + name);
        for (const std::string& name : option->get_lnames()) argument.names.push_back("--" + name);
        argument.value = option->get_positional() ? option->get_name() : option->get_type_name();
        argument.takes_rest = option->get_expected_max() > 1;
        (option->get_positional() ? description.positionals : description.options).push_back(argument);
    }
    for (const CLI::App* command : app.get_subcommands({})) description.commands.push_back(description_of(*command));
    return description;
}

/// Puts the examples, which are kept as the footer, before the usage line.
class ExamplesFirst : public CLI::Formatter {
public:
    std::string make_description(const CLI::App* app) const override {
        std::string text = app->get_description() + "\n\nExamples:\n";
        for (const std::string& example : examples_of(*app)) text += "  " + example + "\n";
        return text + "\n";
    }
    std::string make_footer(const CLI::App* /*app*/) const override { return ""; }
    std::string make_option_opts(const CLI::Option* option) const override {
        return option->get_type_name().empty() ? "" : " " + option->get_type_name();
    }
};

CLI::Option* add_parsed(CLI::App& app, const std::string& names, Command::Parser parse, const std::string& help) {
    auto parse_all = [parse = std::move(parse)](const CLI::results_t& values) {
        for (const std::string& value : values) parse(value);
        return true;
    };
    return app.add_option(names, std::move(parse_all), help);
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& summary, const std::string& examples) {
    return {*app_.add_subcommand(name, summary)->footer(examples)->group("Commands"), exit_status_, has_dashes_};
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
    app_.add_flag(names, value, help);
}

void Command::option(const std::string& names, const std::string& value_name, Parser parse, const std::string& help) {
    add_parsed(app_, names, std::move(parse), help)->type_name(value_name)->take_all();
}

void Command::one_of(const std::string& names, const std::vector<std::string>& words,
                     std::function<void(size_t)> choose, const std::string& help) {
    auto parse = [names, words, choose = std::move(choose)](const std::string& word) {
        const auto found = std::find(words.begin(), words.end(), word);
        if (found == words.end()) {
            throw UsageError("{} does not take '{}'; use one of {}", names, word, join(words, ", "));
        }
        choose(found - words.begin());
    };
    option(names, join(words, "|"), std::move(parse), help);
}

void Command::required(const std::string& name, Parser parse, const std::string& help) {
    add_parsed(app_, name, std::move(parse), help)->required();
}

void Command::optional(const std::string& name, Parser parse, const std::string& help) {
    add_parsed(app_, name, std::move(parse), help);
}

void Command::rest(const std::string& name, std::vector<std::string>& values, const std::string& help) {
    // With extra arguments allowed, CLI11 would take an argument such as "[a,b]" for a list and split it.
    constexpr int kUnlimited = CLI::detail::expected_max_vector_size;
    add_parsed(app_, name, onto(values), help)->expected(kUnlimited, kUnlimited)->allow_extra_args(false)->take_all();
}

Description Command::describe() const { return description_of(app_); }

void Command::action(std::function<int()> run) {
    app_.callback([run = std::move(run), &status = exit_status_] { status = run(); });
}

int run(int argc, char** argv, const std::function<void(Command& root)>& add_commands) {
    CLI::App app(kSummary, "heapsnoop");
    app.formatter(std::make_shared<ExamplesFirst>());
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.footer(kExamples);
    app.set_version_flag("--version", "heapsnoop " HEAPSNOOP_VERSION, "Print the version and exit");
    app.require_subcommand(0, 1);
    int exit_status = 0;
    Command root(app, exit_status, std::count(argv, argv + argc, std::string_view("--")) != 0);
    add_commands(root);

    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
        OutputFile::standard_output().write(app.help());
        return 0;
    } catch (const CLI::CallForVersion& version) {
        OutputFile::standard_output().write(fmt::format("{}\n", version.what()));
        return 0;
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        if (chosen.empty() && argc > 1 && argv[1][0] != '-') {
            throw UsageError("there is no command '{}'; see 'heapsnoop --help'", argv[1]);
        }
        throw UsageError("{}; see 'heapsnoop {}--help'", error.what(),
                         chosen.empty() ? "" : chosen.front()->get_name() + " ");
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return 2;
    }
    return exit_status;
}

}  // namespace heapsnoop::cli
