#include "analysis/check/rule.h"

#include <charconv>

#include "analysis/views/leaks.h"
#include "analysis/views/lifetimes.h"
#include "util/error.h"
#include "util/units.h"

namespace heapsnoop::analysis {
namespace {

using Metric = Rule::Metric;
using Relation = Rule::Relation;

struct Form {
    std::string_view words;
    Metric metric;
    std::string_view example;
};

constexpr Form kForms[] = {
    {"live bytes", Metric::kLiveBytes, "live bytes of package com.example < 10MiB"},
    {"live objects", Metric::kLiveObjects, "live objects of class com.example.Session <= 100"},
    {"allocated bytes", Metric::kAllocatedBytes, "allocated bytes of site com.example.Parser.parse < 1MiB"},
    {"allocated objects", Metric::kAllocatedObjects, "allocated objects of class byte[] in thread main <= 1000"},
    {"tlab share", Metric::kTlabShare, "tlab share of class com.example.Entity > 90%"},
    {"promoted share", Metric::kPromotedShare, "promoted share of package com.example < 5%"},
    {"no leaks", Metric::kLeaks, "no leaks in package com.example"},
    {"nothing leaks", Metric::kLeaks, "nothing leaks in package com.example"},
};

constexpr std::pair<std::string_view, Pattern::Kind> kSubjects[] = {{"class", Pattern::Kind::kClass},
                                                                    {"site", Pattern::Kind::kSite},
                                                                    {"package", Pattern::Kind::kFrame},
                                                                    {"frame", Pattern::Kind::kFrame},
                                                                    {"thread", Pattern::Kind::kThread}};

constexpr std::pair<std::string_view, Relation> kRelations[] = {{"<=", Relation::kAtMost}, {">=", Relation::kAtLeast},
                                                                {"==", Relation::kEqual},  {"<", Relation::kBelow},
                                                                {">", Relation::kAbove},   {"=", Relation::kEqual}};

class RuleParser {
public:
    explicit RuleParser(std::string_view text) : text_(text), rest_(text) {}

    Rule parse() {
        Rule rule{std::string(text_), metric()};
        while (take("of") || take("in")) rule.subjects.push_back(subject());
        if (rule.metric != Metric::kLeaks) {
            rule.relation = relation();
            rule.limit = limit(rule);
        } else if (!trimmed().empty()) {
            refuse(fmt::format("has '{}' left over", rest_));
        }
        return rule;
    }

private:
    [[noreturn]] void refuse(std::string_view fault) const {
        throw UsageError("the rule '{}' {}; write it like '{}'", text_, fault, example_);
    }

    std::string_view trimmed() {
        while (rest_.starts_with(' ')) rest_.remove_prefix(1);
        while (rest_.ends_with(' ')) rest_.remove_suffix(1);
        return rest_;
    }

    /// "<init>" and "<clinit>" are part of a name, and other angle brackets end one.
    std::string_view next_word() {
        size_t end = 0;
        for (trimmed(); end < rest_.size(); ++end) {
            const std::string_view tail = rest_.substr(end);
            if (tail.starts_with("<init>") || tail.starts_with("<clinit>")) {
                end += tail.find('>');
            } else if (std::string_view(" <>=").find(tail[0]) != std::string_view::npos) {
                break;
            }
        }
        const std::string_view word = rest_.substr(0, end);
        rest_.remove_prefix(end);
        return word;
    }

    bool take(std::string_view word) {
        const std::string_view before = rest_;
        if (next_word() == word) return true;
        rest_ = before;
        return false;
    }

    Metric metric() {
        const std::string_view first = next_word();
        const std::string words = fmt::format("{} {}", first, next_word());
        const auto* form = std::ranges::find(kForms, words, &Form::words);
        if (form == std::end(kForms)) {
            refuse(
                "must begin with live bytes, live objects, allocated bytes, allocated objects, tlab share, promoted "
                "share or no leaks");
        }
        example_ = form->example;
        return form->metric;
    }

    Pattern subject() {
        for (const auto& [word, kind] : kSubjects) {
            if (!take(word)) continue;
            const std::string_view name = next_word();
            if (name.empty()) refuse(fmt::format("needs a name after '{}'", word));
            return {kind, std::string(name)};
        }
        refuse("needs class, site, package, frame or thread before the name");
    }

    Relation relation() {
        for (const auto& [sign, meaning] : kRelations) {
            if (!trimmed().starts_with(sign)) continue;
            rest_.remove_prefix(sign.size());
            return meaning;
        }
        refuse(rest_.empty() ? "needs <, <=, =, >= or > and a limit"
                             : fmt::format("needs <, <=, =, >= or > where it has '{}'", rest_));
    }

    double limit(const Rule& rule) {
        const std::string_view value = trimmed();
        if (rule.is_share()) {
            double percent = -1;
            const char* end = std::from_chars(value.begin(), value.end(), percent, std::chars_format::fixed).ptr;
            if (std::string_view(end, value.end()) != "%" || !(percent >= 0 && percent <= 100)) {
                refuse("needs a limit from 0% to 100%");
            }
            return percent / 100;
        }
        try {
            return static_cast<double>(rule.is_about_bytes() ? parse_bytes(value) : parse_count(value));
        } catch (const UsageError&) {
            refuse(rule.is_about_bytes() ? "needs a size as its limit" : "needs a whole number as its limit");
        }
    }

    std::string_view text_;
    std::string_view rest_;
    std::string_view example_ = kForms[0].example;
};

}  // namespace

Rule Rule::parse(std::string_view text) { return RuleParser(text).parse(); }

Details Rule::details() const {
    if (is_share()) return {kKeep<Lifetimes>};
    return metric == Metric::kLeaks ? Details{kKeep<Leaks>} : Details();
}

}  // namespace heapsnoop::analysis
