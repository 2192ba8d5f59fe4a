#include "render/retention/tree_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/labels.h"
#include "render/retention/link_labels.h"
#include "render/retention/retention.h"
#include "render/text/table.h"
#include "util/text.h"
#include "util/units.h"

namespace heapsnoop::render {
namespace {

using events::Branch;
using events::Retention;

constexpr size_t kLineColumns = 100;
constexpr size_t kFiguresColumns = 28;
constexpr size_t kPartsShown = 3;

std::string figures(const events::Amount& amount, uint64_t total_bytes) {
    return fmt::format("{:>10}  {:>5}  {:>7}  ", format_bytes(amount.bytes), percent(amount.bytes, total_bytes),
                       amount.objects != 0 ? format_count(amount.objects) : "");
}

std::string heading(std::string_view what) {
    return fmt::format("{:>10}  {:>5}  {:>7}  {}\n", "RETAINED", "SHARE", "OBJECTS", what);
}

std::string detail(std::string_view label, std::string_view text) {
    constexpr size_t kIndent = 14;
    return fmt::format("{:>{}}  {}\n", label, kIndent - 2, wrapped_links(text, kIndent));
}

/// Smaller branches are left out of the text. Garbage does not count, since it can be nearly all of the heap.
uint64_t least_shown_bytes(const Retention& retention, size_t top) {
    const Branch* last = retention.branches.empty() ? nullptr : &retention.branches.back();
    const uint64_t garbage_bytes =
        last != nullptr && last->link.via == events::Via::kGarbage ? last->retained.bytes : 0;
    return top == kAllRows ? 0 : (heap_in_use(retention).bytes - garbage_bytes) / 100;
}

std::string makeup(const Retention& retention) {
    const uint64_t total_bytes = heap_in_use(retention).bytes;
    std::vector<std::string> parts;
    for (const auto& [label, bytes] : heap_parts(retention)) parts.push_back(format_bytes(bytes) + ' ' + label);
    return paragraph("Heap", fmt::format("{} in use: {}.", format_bytes(total_bytes), join(parts, ", ")));
}

std::string holder_text(const Retention& retention, const events::Holder& holder, uint64_t total_bytes) {
    const Branch& branch = retention.branches[holder.branch];
    const Branch* root = &branch;
    while (root->parent != Branch::kTop) root = &retention.branches[root->parent];
    const bool is_referent = branch.link.via >= events::Via::kSoft;
    const bool is_weaker = root->link.via >= events::Via::kSoft && !is_referent;
    std::string text = figures(branch.retained, total_bytes) + printable(link_label(branch.link)) +
                       (is_weaker ? ", held only through " + printable(link_label(root->link)) : "") + '\n';
    if (branch.parent != Branch::kTop && !holder.chain.empty()) text += detail("through", chain_label(holder.chain));
    if ((is_referent || branch.link.via == events::Via::kShared) && !holder.chain.empty()) {
        const auto held = std::ranges::find(branch.classes, holder.chain.back().type, &events::ClassAmount::type);
        if (held != branch.classes.end() && held->amount.objects > 1)
            text += detail("to", fmt::format("{} {}", format_count(held->amount.objects), held->type));
    }
    std::vector<std::string> classes;
    for (const events::ClassAmount& part : first_of(holder.classes, kPartsShown)) {
        if (part.type.empty() || part.amount.bytes < branch.retained.bytes / 100) continue;
        classes.push_back(fmt::format("{} of {}", format_bytes(part.amount.bytes), short_class_name(part.type)));
    }
    if (!classes.empty()) text += detail("keeps", join(classes, ", "));
    for (const events::SiteAmount& site : first_of(holder.sites, kPartsShown)) {
        text += detail(&site == holder.sites.data() ? "from" : "",
                       fmt::format("{}: about {} of {}, {}", site.site, format_bytes(site.bytes),
                                   short_class_name(site.type), plural(site.samples, "sample")));
    }
    return text + '\n';
}

/// The leaked ones, and the others that are large or many.
std::string loaders_text(const Retention& retention, size_t top, uint64_t total_bytes) {
    constexpr uint64_t kManyLoaders = 100;
    const uint64_t least_bytes = least_shown_bytes(retention, top);
    std::string text;
    for (size_t shown = 0; const events::LoaderGroup& group : retention.loaders) {
        if (!group.is_leaked && group.retained.bytes < least_bytes && group.loaders < kManyLoaders) continue;
        if (shown++ == top) break;
        const bool is_pinned =
            std::ranges::none_of(group.chain, [](const events::Link& link) { return link.via >= events::Via::kSoft; });
        text += figures(group.retained, total_bytes) +
                fmt::format("{} {}{}, with {} {}\n", group.loaders, group.is_leaked ? "leaked " : "",
                            printable(group.type), group.classes, group.classes == 1 ? "class" : "classes") +
                detail(is_pinned ? "pinned by" : "through", chain_label(group.chain)) + '\n';
    }
    return text.empty() ? "" : heading("CLASS LOADERS") + text;
}

}  // namespace

std::string wrapped_links(std::string_view links, size_t indent) {
    constexpr std::string_view kArrow = " -> ";
    const size_t columns = kLineColumns - std::min(indent, kLineColumns / 2);
    const std::string label = printable(links);
    std::vector<std::string> lines;
    std::string_view rest = label;
    while (rest.size() > columns) {
        size_t arrow = rest.rfind(kArrow, columns - kArrow.size() + 1);
        if (arrow == rest.npos) arrow = rest.find(kArrow);
        if (arrow == rest.npos) break;
        lines.emplace_back(rest.substr(0, arrow + kArrow.size() - 1));
        rest.remove_prefix(arrow + kArrow.size());
    }
    lines.emplace_back(rest);
    return join(lines, "\n" + std::string(indent, ' '));
}

void write_holders_text(const Retention& retention, size_t top, const Output& out) {
    const uint64_t total_bytes = heap_in_use(retention).bytes;
    const uint64_t least_bytes = least_shown_bytes(retention, top);
    out(makeup(retention) + '\n');
    if (!retention.holders.empty()) out(heading("HOLDER"));
    for (const events::Holder& holder : first_of(retention.holders, top)) {
        const bool is_minor = retention.branches[holder.branch].retained.bytes < least_bytes;
        if (is_minor && &holder != retention.holders.data()) break;
        out(holder_text(retention, holder, total_bytes));
    }
    out(loaders_text(retention, top, total_bytes));
}

void write_tree_text(const Retention& retention, size_t top, const Output& out) {
    const std::vector<Branch>& branches = retention.branches;
    const uint64_t total_bytes = heap_in_use(retention).bytes;
    const uint64_t least_bytes = least_shown_bytes(retention, top);
    bool shows_shared = false;
    out(heading("DOMINATOR TREE"));
    std::vector<size_t> depths(branches.size());
    for (size_t index = 0; index < branches.size(); index++) {
        const Branch& branch = branches[index];
        const bool is_weaker = branch.parent == Branch::kTop && branch.link.via >= events::Via::kSoft;
        if (branch.retained.bytes < least_bytes && !is_weaker) continue;
        const size_t depth = depths[index] = branch.parent == Branch::kTop ? 0 : depths[branch.parent] + 1;
        // A child that retains as much, to the digits that are shown, shares the line.
        std::string links = link_label(branch.link);
        shows_shared |= branch.link.via == events::Via::kShared;
        while (top != kAllRows && index + 1 < branches.size() && branches[index + 1].parent == index &&
               branches[index + 1].retained.bytes >= branch.retained.bytes - branch.retained.bytes / 1000) {
            links += " -> " + link_label(branches[++index].link);
            depths[index] = depth;
            shows_shared |= branches[index].link.via == events::Via::kShared;
        }
        out(figures(branch.retained, total_bytes) + std::string(2 * depth, ' ') +
            wrapped_links(links, kFiguresColumns + 2 * depth + 4) + '\n');
    }
    out("\n");
    if (!shows_shared) return;
    out(paragraph("Shared",
                  "Several ways lead to what is \"shared\" or \"within X\", so clearing one would not free it. "
                  "\"Within X\" means that all of them pass through an X, and \"via\" names the shortest."));
}

}  // namespace heapsnoop::render
