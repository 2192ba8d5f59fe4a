#include <deque>
#include <memory>

#include "analysis/check/verdict.h"
#include "cli/commands.h"
#include "cli/options/selection_options.h"
#include "recording/read_ahead.h"
#include "render/labels.h"
#include "render/text/verdicts.h"
#include "util/output/output_file.h"

namespace heapsnoop::cli {
namespace {

using analysis::Verdict;

struct CheckOptions {
    std::string recording;
    std::vector<std::string> rules;
    SelectionOptions chosen;
};

/// One for each subject of the rules, so that the recording is read once and may be a pipe.
class RuleProfiles : public events::Sink {
public:
    RuleProfiles(const std::vector<analysis::Rule>& rules, const SelectionOptions& chosen) {
        for (const analysis::Rule& rule : rules) {
            if (find(rule) != profiles_.end()) continue;
            analysis::Details details;
            for (const analysis::Rule& other : rules) {
                if (other.subjects == rule.subjects) std::ranges::copy(other.details(), std::back_inserter(details));
            }
            analysis::Selection selection = chosen.checked();
            selection.require = rule.subjects;
            profiles_.emplace_back(analysis::Grouping{analysis::By::kSite, chosen.app_packages}, selection, details);
        }
    }

    void accept(const events::Event& event) override {
        for (analysis::Profile& profile : profiles_) profile.accept(event);
    }
    void accept_samples(std::span<const events::Sample> samples) override {
        for (analysis::Profile& profile : profiles_) profile.accept_samples(samples);
    }
    void accept_frees(std::span<const events::Free> frees) override {
        for (analysis::Profile& profile : profiles_) profile.accept_frees(frees);
    }

    const analysis::Profile& of(const analysis::Rule& rule) const { return *find(rule); }

private:
    std::deque<analysis::Profile>::const_iterator find(const analysis::Rule& rule) const {
        return std::ranges::find_if(
            profiles_, [&](const analysis::Profile& profile) { return profile.selection().require == rule.subjects; });
    }

    std::deque<analysis::Profile> profiles_;
};

int run_check(const CheckOptions& options) {
    if (options.rules.empty()) throw UsageError("check needs a rule; give one in quotes, such as 'no leaks'");
    std::vector<analysis::Rule> rules;
    rules.reserve(options.rules.size());
    for (const std::string& text : options.rules) rules.push_back(analysis::Rule::parse(text));
    if (options.chosen.selection.off_heap && std::ranges::any_of(rules, &analysis::Rule::is_share))
        throw UsageError("TLABs and promotion belong to the Java heap; check those rules without --off-heap");
    RuleProfiles profiles(rules, options.chosen);
    recording::replay_reading_ahead(options.recording, profiles);
    require_range_in(profiles.of(rules.front()));

    auto worst = Verdict::Result::kPass;
    for (const analysis::Rule& rule : rules) {
        const analysis::Profile& profile = profiles.of(rule);
        const Verdict verdict = analysis::allowing_for_a_cut(analysis::decide(rule, profile), profile);
        OutputFile::standard_output().write(render::describe_verdict(rule, verdict, profile));
        worst = std::max(worst, verdict.result);
    }
    if (const analysis::History& history = profiles.of(rules.front()).history(); !history.end) {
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
