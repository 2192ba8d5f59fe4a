#include "retention/search.h"

#include "retention/answers/histogram.h"
#include "retention/answers/summary.h"
#include "retention/graph/tracer.h"
#include "target/attach/helper.h"
#include "util/text.h"

namespace heapsnoop::retention {
namespace {

using Subject = analysis::RetentionReport::Subject;

/// The classes with that name, which may lack its package and outer classes, and all their subtypes.
std::vector<bool> classes_called(const std::string& name, const hotspot::ClassGraph& graph) {
    const auto& classes = graph.classes;
    const bool is_exact = std::ranges::count(classes, name, &hotspot::JavaClass::name) != 0;
    boost::unordered_flat_map<Address, const hotspot::JavaClass*> by_address;
    for (const hotspot::JavaClass& type : classes) by_address[type.address] = &type;
    const auto find = [&](Address address) { return by_address.contains(address) ? by_address[address] : nullptr; };
    const auto is_called = [&](const hotspot::JavaClass* type) {
        return type != nullptr &&
               (is_exact ? type->name == name : type->name.ends_with('.' + name) || type->name.ends_with('$' + name));
    };

    constexpr int kDeepest = 256;
    std::vector<bool> wanted;
    for (const hotspot::JavaClass& type : classes) {
        bool is_wanted = std::ranges::any_of(type.interfaces, is_called, find);
        const hotspot::JavaClass* ancestor = &type;
        for (int depth = 0; depth < kDeepest && ancestor != nullptr; depth++, ancestor = find(ancestor->super)) {
            is_wanted = is_wanted || is_called(ancestor);
        }
        wanted.push_back(is_wanted);
    }
    return wanted;
}

void find_samples(const Tracer& tracer, const HeapReader& heap, std::vector<SampledObject>& samples) {
    boost::unordered_flat_map<events::ObjectId, Address> addresses;
    for (const hotspot::WatchedPlace& place : heap.snapshot().watched) {
        addresses[place.id] = place.address != 0 ? place.address : heap.references().in_handle(place.handle_value);
    }
    for (SampledObject& sample : samples) sample.node = tracer.node_at(addresses[sample.id]);
}

}  // namespace

Search::Search(const target::Jvm& jvm, Query query) : jvm_(jvm), query_(std::move(query)), copier_(jvm, query_.limits) {
    if (query_.subject != Subject::kClass) return;
    if (std::ranges::count(classes_called(query_.class_name, copier_.snapshot().classes), true) == 0) {
        throw Error("process {} has loaded no class called {}; `why --histogram` lists the names", jvm.process().pid(),
                    printable(query_.class_name));
    }
}

/// Does all that needs the copy.
bool Search::trace(ObjectGraph& graph, std::vector<SampledObject>& samples, analysis::RetentionReport& report) {
    const auto code = jvm_.confirm([&](vmstructs::Lookup& in) {
        return std::pair(hotspot::CodeLayout::read(in, jvm_.major_version()), hotspot::OopMapLayout::read(in));
    });
    std::optional<hotspot::FrameWalker> walker;
    if (code) walker.emplace(jvm_.process(), code->first, code->second);
    const auto helper = samples.empty() ? std::nullopt : target::Helper::find(jvm_);
    copier_.copy(helper ? helper->state().watched_table : hs_watched_table{});

    const HeapReader heap(copier_.snapshot());
    Tracer tracer(heap, walker ? &*walker : nullptr, graph);
    if (!tracer.trace()) return false;
    find_samples(tracer, heap, samples);
    if (query_.subject == Subject::kHistogram) {
        report.has_garbage = !query_.without_garbage && has_countable_garbage(heap.snapshot());
        const Counted live = query_.without_garbage ? Counted::kSurvivors : Counted::kReachable;
        report.classes = histogram(heap, graph, tracer.marks(), report.has_garbage ? Counted::kAll : live);
    }
    return true;
}

analysis::RetentionReport Search::run(std::vector<SampledObject> samples) {
    constexpr int kMostCopies = 3;
    analysis::RetentionReport report{query_.subject, static_cast<uint32_t>(jvm_.process().pid()), query_.app_packages};
    ObjectGraph graph;
    for (int copies = 1; !trace(graph, samples, report); copies++) {
        if (copies == kMostCopies) {
            throw Error(
                "in {} copies of the heap of process {}, some reference led to no object; take a heap dump with "
                "jcmd instead",
                copies, report.pid);
        }
        graph = {};
    }
    copier_.snapshot().heap.clear();
    copier_.snapshot().outside.clear();

    if (query_.subject == Subject::kClass || query_.subject == Subject::kSites) {
        Chains chains(graph);
        report.rows = query_.subject == Subject::kSites
                          ? rows_by_site(chains, samples, query_.rows)
                          : rows_by_class(graph, chains, classes_called(query_.class_name, copier_.snapshot().classes),
                                          query_.rows);
    }
    if (query_.subject == Subject::kTree || query_.subject == Subject::kSites) {
        const analysis::Grouper grouper({.app_packages = query_.app_packages});
        report.retention = summarize(graph, samples, grouper, query_.most_branches);
    }
    report.retention.pauses = copier_.pauses();
    return report;
}

}  // namespace heapsnoop::retention
