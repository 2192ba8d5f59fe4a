#include <deque>
#include <memory>

#include "analysis/verdict.h"
#include "cli/commands.h"
#include "cli/selection_options.h"
#include "recording/reader.h"
#include "render/labels.h"
#include "render/verdicts.h"
#include "util/output_file.h"

namespace heapsnoop::cli {
namespace {

using analysis::Verdict;

struct CheckOptions {
    std::string recording;
    std::vector<std::string> rules;
    SelectionOptions chosen;
};

/// One for each rule, so that the recording is read once and may be a pipe.
struct RuleProfiles : events::Sink {
    void accept(const events::Event& event) override {
        for (analysis::Profile& profile : profiles) profile.accept(event);
    }
    std::deque<analysis::Profile> profiles;
};

int run_check(const CheckOptions& options) {
    if (options.rules.empty()) throw UsageError("check needs a rule; give one in quotes, such as 'no leaks'");
    std::vector<analysis::Rule> rules;
    RuleProfiles sink;
    for (const std::string& text : options.rules) {
        const analysis::Rule& rule = rules.emplace_back(analysis::Rule::parse(text));
        analysis::Selection selection = options.chosen.checked();
        selection.require = rule.subjects;
        sink.profiles.emplace_back(analysis::Grouping{analysis::By::kSite, options.chosen.app_packages}, selection,
                                   rule.details());
    }
    recording::replay(options.recording, sink);
    require_range_in(sink.profiles.front());

    auto worst = Verdict::Result::kPass;
    for (size_t index = 0; index < rules.size(); ++index) {
        const analysis::Profile& profile = sink.profiles[index];
        const Verdict verdict = analysis::allowing_for_a_cut(analysis::decide(rules[index], profile), profile);
        OutputFile::standard_output().write(render::describe_verdict(rules[index], verdict, profile));
        worst = std::max(worst, verdict.result);
    }
    if (const analysis::History& history = sink.profiles.front().history(); !history.end) {
        fmt::print(stderr, "The recording is cut short, so the rules were checked only up to {}.\n",
                   render::time_label(history.duration_ns));
    }
    constexpr int kUndecidedStatus = 3;
    return worst == Verdict::Result::kPass ? 0 : worst == Verdict::Result::kFail ? 1 : kUndecidedStatus;
}

}  // namespace

void add_check(Command& root) {
    const auto options = std::make_shared<CheckOptions>();
    Command command = root.subcommand(
        "check", "Test a recording against rules; exit 0 on a pass, 1 on a failure and 3 if undecided",
        "heapsnoop check app.hsnp 'no leaks'\n"
        "heapsnoop check app.hsnp 'tlab share of class com.example.Entity > 90%'\n"
        "heapsnoop check app.hsnp 'live bytes of package com.example < 10MiB' 'promoted share < 5%'\n"
        "heapsnoop check app.hsnp 'allocated objects of site com.example.Parser.parse in thread main = 0'");
    command.required(
        "FILE", [options](const std::string& path) { options->recording = path; }, "The recording");
    command.rest("RULE", options->rules, "A rule, in quotes; may be repeated");
    options->chosen.add_to(command);
    command.action([options] { return run_check(*options); });
}

}  // namespace heapsnoop::cli
