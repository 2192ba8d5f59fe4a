// The scripts hold no list of commands or options. They pass the words typed so far to `completion --`, so they stay
// right when heapsnoop is upgraded.
#include <algorithm>
#include <memory>
#include <span>
#include <sstream>

#include "cli/commands.h"
#include "target/discovery.h"
#include "util/output/output_file.h"
#include "util/text.h"

namespace heapsnoop::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> kScripts[] = {
    {"bash", R"sh(_heapsnoop() {
    local IFS=$'\n' current=${COMP_WORDS[COMP_CWORD]} line words=("${COMP_WORDS[@]:1:COMP_CWORD}")
    [[ $current == = ]] && current='' && words+=('')
    COMPREPLY=()
    while read -r line; do
        case $line in
            :files) compopt -o default ;;
            :directories) compopt -o dirnames ;;
            :programs) mapfile -t COMPREPLY < <(compgen -c -- "$current"); compopt -o default ;;
            "$current"*) COMPREPLY+=("${line%%$'\t'*}") ;;
        esac
    done < <("${1/#\~\//$HOME/}" completion -- "${words[@]}" 2>/dev/null)
}
complete -F _heapsnoop heapsnoop
)sh"},
    {"zsh", R"sh(#compdef heapsnoop
_heapsnoop() {
    local -a typed=("${(@)words[2,CURRENT-1]}") lines
    compset -P '--*=' && typed+=("${IPREFIX%=}")
    lines=("${(@f)$(${~words[1]} completion -- "${typed[@]}" "$PREFIX" 2>/dev/null)}")
    case $lines[1] in
        :files) _files ;;
        :directories) _files -/ ;;
        :programs) _command_names -e ;;
        ?*) lines=("${(@)lines/$'\t'/:}"); _describe heapsnoop lines ;;
        *) return 1 ;;
    esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _heapsnoop "$@"; else compdef _heapsnoop heapsnoop; fi
)sh"},
    {"fish", R"sh(function __heapsnoop_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l option (string match -r -- '^--[^=]+=' "$current")
    if test -n "$option"
        set -a words (string trim -r -c = -- $option)
        set current (string replace -- $option '' $current)
    end
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    for line in ($program completion -- $words[2..] "$current" 2>/dev/null)
        switch $line
            case :files
                __fish_complete_path "$current"
            case :directories
                __fish_complete_directories "$current"
            case :programs
                __fish_complete_command
            case '*'
                printf '%s\n' $line
        end
    end | string replace -r -- '^' "$option"
end
complete -c heapsnoop -f -a '(__heapsnoop_complete)'
)sh"},
};

std::string candidate(std::string_view word, std::string_view meaning) {
    return meaning.empty() ? fmt::format("{}\n", word) : fmt::format("{}\t{}\n", word, printable(meaning));
}

std::string candidates_for_value(const std::string& name) {
    if (name.starts_with("FILE")) return ":files\n";
    if (name == "DIR") return ":directories\n";
    std::string lines;
    if (name.starts_with("PID")) {
        for (const target::JvmProcessInfo& jvm : target::list_jvms())
            lines += candidate(std::to_string(jvm.pid), jvm.main);
    } else if (name.find('|') != std::string::npos) {
        std::istringstream choices(name);
        for (std::string choice; std::getline(choices, choice, '|');) lines += candidate(choice, "");
    }
    return lines;
}

std::string candidates_for_options(const Description& command) {
    std::string lines;
    for (const Description::Argument& option : command.options) {
        for (const std::string& name : option.names) lines += candidate(name, option.help);
    }
    return lines;
}

/// What may stand at `current` after the `typed` words: one candidate a line, or one line that names a kind of them.
std::string candidates(const Description& command, std::span<const std::string> typed, std::string_view current) {
    const Description::Argument* awaited = nullptr;
    size_t position = 0;
    for (auto word = typed.begin(); word != typed.end(); ++word) {
        if (*word == "=") continue;  // bash splits --view=live in three
        if (std::exchange(awaited, nullptr) != nullptr) continue;
        if (*word == "--") return word + 1 == typed.end() ? ":programs\n" : ":files\n";
        for (const Description& chosen : command.commands) {
            if (chosen.name == *word) return candidates(chosen, {word + 1, typed.end()}, current);
        }
        for (const Description::Argument& option : command.options) {
            if (!option.value.empty() && std::ranges::count(option.names, *word) != 0) awaited = &option;
        }
        if (!word->starts_with('-')) ++position;
    }
    if (awaited != nullptr) return candidates_for_value(awaited->value);
    if (current.starts_with('-')) return candidates_for_options(command);
    if (!command.commands.empty()) {
        std::string lines;
        for (const Description& each : command.commands) lines += candidate(each.name, each.summary);
        return lines;
    }
    const auto& positionals = command.positionals;
    if (position < positionals.size()) return candidates_for_value(positionals[position].value);
    if (!positionals.empty() && positionals.back().takes_rest) return candidates_for_value(positionals.back().value);
    return candidates_for_options(command);
}

std::string completion_text(const Command& root, const std::vector<std::string>& words) {
    if (root.has_dashes() && !words.empty()) {
        return candidates(root.describe(), std::span(words).first(words.size() - 1), words.back());
    }
    for (const auto& [shell, script] : kScripts) {
        if (words.size() == 1 && words.front() == shell) return std::string(script);
    }
    throw UsageError("completion needs one shell; give bash, zsh or fish");
}

}  // namespace

void add_completion(Command& root) {
    const auto words = std::make_shared<std::vector<std::string>>();
    auto command = root.subcommand("completion", "Print a script that makes a shell complete heapsnoop's arguments",
                                   "source <(heapsnoop completion bash)   in ~/.bashrc\n"
                                   "source <(heapsnoop completion zsh)    in ~/.zshrc, after compinit\n"
                                   "heapsnoop completion fish | source    in ~/.config/fish/config.fish");
    command.rest("bash|zsh|fish", *words, "The shell. The scripts themselves pass -- and the words to complete");
    command.action([root, words] {
        OutputFile::standard_output().write(completion_text(root, *words));
        return 0;
    });
}

}  // namespace heapsnoop::cli
