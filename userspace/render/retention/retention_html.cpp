#include "render/retention/retention_html.h"

#include <map>

#include "render/html/page_data.h"
#include "render/retention/link_labels.h"

namespace heapsnoop::render {
namespace {

std::array<uint64_t, 2> page_amount(const events::Amount& amount) { return {amount.bytes, amount.objects}; }

std::string page_class(const events::ClassAmount& part) {
    return part.type.empty() ? "other classes" : printable(part.type);
}

void write_page_holder(JsonWriter& json, const events::Retention& search, const events::Holder& holder) {
    const events::Branch& branch = search.branches[holder.branch];
    json.member("text", printable(link_label(branch.link))).member("retained", page_amount(branch.retained));
    json.member("chain", branch.parent == events::Branch::kTop ? "" : printable(chain_label(holder.chain)));
    json.objects("classes", holder.classes, [&](const events::ClassAmount& part) {
        json.member("type", page_class(part)).member("amount", page_amount(part.amount));
    });
    json.objects("sites", holder.sites, [&](const events::SiteAmount& site) {
        json.member("frame", printable(site.site)).member("type", printable(site.type));
        json.member("bytes", std::array{site.bytes, site.low_bytes, site.high_bytes}).member("samples", site.samples);
    });
}

void write_page_loaders(JsonWriter& json, const events::LoaderGroup& group) {
    json.member("type", printable(group.type)).member("isLeaked", group.is_leaked);
    json.member("loaders", group.loaders).member("classes", group.classes);
    json.member("retained", page_amount(group.retained)).member("chain", printable(chain_label(group.chain)));
}

/// In the shape of a tree of stacks: each branch is a frame and a stack, and each of its classes a leaf.
void write_page_dominators(JsonWriter& json, const events::Retention& search, const analysis::Grouper& grouper) {
    std::vector<std::array<std::string, 2>> frames;
    std::vector<std::string> classes;
    std::map<std::string, uint32_t> class_numbers;
    std::vector<uint32_t> own_frames, stacks{0, 0}, leaves;
    std::vector<std::array<uint64_t, 2>> amounts;
    for (uint32_t index = 0; index < search.branches.size(); index++) {
        const events::Branch& branch = search.branches[index];
        frames.push_back({printable(link_label(branch.link)), ""});
        if (!branch.link.type.empty() && grouper.is_own(branch.link.type)) own_frames.push_back(index);
        stacks.insert(stacks.end(), {branch.parent + 1, index});
        for (const events::ClassAmount& part : branch.classes) {
            const std::string name = branch.link.via == events::Via::kGarbage ? "any class" : page_class(part);
            const auto [number, is_new] = class_numbers.try_emplace(name, classes.size());
            if (is_new) classes.push_back(name);
            leaves.insert(leaves.end(), {index + 1, number->second, index});
            amounts.push_back(page_amount(part.amount));
        }
    }
    json.member("amounts", amounts).object("tree", [&] {
        json.member("frames", frames).member("ownFrames", own_frames).member("classes", classes);
        json.member("stacks", stacks).member("leaves", leaves);
    });
}

}  // namespace

void write_page_search(JsonWriter& json, const events::Retention& search, const analysis::Grouper& grouper,
                       size_t top) {
    json.object("search", [&] {
        json.member("timeNs", search.time_ns).member("pausedNs", search.pauses.total_ns);
        json.member("used", heap_in_use(search).bytes);
        json.objects("parts", heap_parts(search), [&](const HeapPart& part) {
            json.member("label", printable(part.label)).member("bytes", part.bytes);
        });
        json.objects("holders", first_of(search.holders, top),
                     [&](const events::Holder& holder) { write_page_holder(json, search, holder); });
        json.objects("loaders", search.loaders,
                     [&](const events::LoaderGroup& group) { write_page_loaders(json, group); });
        write_page_dominators(json, search, grouper);
    });
}

void write_retention_html(const analysis::RetentionReport& report, size_t top, const Output& out) {
    const analysis::Grouper grouper({.app_packages = report.app_packages});
    PageWriter::write_page(out, [&](PageWriter& json) {
        write_page_search(json.member("pid", report.pid), report.retention, grouper, top);
    });
}

}  // namespace heapsnoop::render
