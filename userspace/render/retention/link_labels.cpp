#include "render/retention/link_labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/text.h"

namespace heapsnoop::render {
namespace {

using events::Via;

/// "Store.byId" from "com.example.Store.byId".
std::string short_field_name(const std::string& field) {
    const size_t dot = field.rfind('.');
    return dot == std::string::npos ? field : short_class_name(field.substr(0, dot)) + field.substr(dot);
}

std::string shared_label(const events::Link& link) {
    const std::string label = link.type.empty() ? "shared" : "within " + short_class_name(link.type);
    if (!link.member.empty()) return fmt::format("{} via {}", label, short_field_name(link.member));
    return link.name.empty() ? label : fmt::format("{} via thread {}", label, link.name);
}

std::string referent_label(std::string_view strength, const events::Link& link) {
    if (link.type.empty()) return fmt::format("{} references", strength);
    return fmt::format("{} {}.referent", strength, short_class_name(link.type));
}

std::string label_without_name(const events::Link& link) {
    const std::string type = short_class_name(link.type);
    switch (link.via) {
        case Via::kField:
            return fmt::format("{}.{}", type, link.member);
        case Via::kStatic:
            return fmt::format("static {}.{}", type, link.member);
        case Via::kClassOf:
            return fmt::format("class of {}", type);
        case Via::kLoaderOf:
            return fmt::format("loader of {}", type);
        case Via::kClassData:
            return fmt::format("linked by class {}", type);
        case Via::kLoaderData:
            return fmt::format("loaded by {}", type);
        case Via::kShared:
            return shared_label(link);
        case Via::kThread:
            return "thread";
        case Via::kLocal:
            return fmt::format("local in {}", link.member);
        case Via::kJniGlobal:
            return "JNI global";
        case Via::kJvm:
            return "JVM root";
        case Via::kLoadedClass:
            return "loaded class";
        case Via::kSeveralRoots:
            return "several roots";
        case Via::kSoft:
            return referent_label("soft", link);
        case Via::kWeak:
            return referent_label("weak", link);
        case Via::kFinal:
            return referent_label("final", link);
        case Via::kPhantom:
            return referent_label("phantom", link);
        case Via::kGarbage:
            return "garbage";
        default:
            return "...";
    }
}

}  // namespace

std::string short_class_name(std::string_view name) {
    name.remove_prefix(name.rfind('.') + 1);
    const size_t inner = name.rfind('$') + 1;
    const bool named = inner < name.size() && (name[inner] < '0' || name[inner] > '9') && name.find("$$") == name.npos;
    return std::string(named ? name.substr(inner) : name);
}

std::string link_label(const events::Link& link) {
    std::string label = label_without_name(link);
    if (link.name.empty() || link.via == Via::kShared) return label;
    if (link.via == Via::kThread) return fmt::format("{} {}", label, link.name);
    return fmt::format("{} ({})", label, link.via == Via::kLocal ? link.name : short_field_name(link.name));
}

std::vector<std::string> path_labels(const events::Retention& retention, uint32_t branch) {
    std::vector<std::string> labels;
    for (; branch != events::Branch::kTop; branch = retention.branches[branch].parent) {
        labels.push_back(link_label(retention.branches[branch].link));
    }
    std::ranges::reverse(labels);
    return labels;
}

std::string chain_label(const events::Chain& chain) {
    std::vector<std::string> parts;
    for (const events::Link& link : chain) {
        std::vector<std::string> steps;
        if (!link.run.empty()) steps.push_back(fmt::format("{}.{}*", short_class_name(link.type), join(link.run, "|")));
        if (link.via != Via::kObject) steps.push_back(link_label(link));
        if (!steps.empty()) parts.push_back(join(steps, " -> "));
        if (link.period == 0 || link.period > parts.size()) continue;
        parts[parts.size() - link.period].insert(0, "(");
        parts.back() += ")*";
    }
    return join(parts, " -> ");
}

std::string chain_shape(events::Chain chain) {
    for (events::Link& link : chain) link.name.clear();
    return chain_label(chain);
}

events::Amount heap_in_use(const events::Retention& retention) {
    events::Amount sum;
    for (const events::Branch& branch : retention.branches) {
        if (branch.parent == events::Branch::kTop) sum += branch.retained;
    }
    return sum;
}

std::vector<HeapPart> heap_parts(const events::Retention& retention) {
    std::vector<HeapPart> parts{{"strongly held"}};
    for (const events::Branch& branch : retention.branches) {
        if (branch.parent != events::Branch::kTop) continue;
        if (branch.link.via < Via::kSoft) {
            parts[0].bytes += branch.retained.bytes;
        } else {
            parts.push_back({(branch.link.via == Via::kGarbage ? "" : "only through ") + link_label(branch.link),
                             branch.retained.bytes});
        }
    }
    return parts;
}

}  // namespace heapsnoop::render
