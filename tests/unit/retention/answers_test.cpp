#include <gmock/gmock.h>

#include <random>

#include "retention/answers/summary.h"

namespace heapsnoop::retention {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// Makes a graph from objects and references in any order. Classes under "java." are the JDK's.
class Answers : public testing::Test {
protected:
    using Id = uint32_t;
    using Via = events::Via;

    Id object(const std::string& type, uint32_t bytes = 16) {
        const auto [place, is_new] = types_.try_emplace(type, graph_.classes.size());
        if (is_new) graph_.classes.push_back({type, place->second, is_jdks(type)});
        objects_.push_back({place->second, bytes / 8});
        return objects_.size() - 1;
    }

    Id link(Id from, const events::Link& link, Id to) {
        objects_[from].references.emplace_back(graph_.links.intern(link, is_jdks(link.type)), to);
        return to;
    }
    Id field(Id from, const std::string& name, Id to) { return link(from, {Via::kField, type_of(from), name}, to); }
    Id element(Id array, Id to) {
        objects_[array].references.emplace_back(Links::kElement, to);
        return to;
    }
    Id root(const events::Link& its) {
        objects_.push_back({HeapReader::kNoClass, 0});
        return link(0, its, objects_.size() - 1);
    }
    Id in_static(const std::string& type, const std::string& name, Id to) {
        return element(root({Via::kStatic, type, name}), to);
    }
    void refer_weakly(Id reference, Via via, Id to) { referents_.push_back({reference, via, to}); }

    Id list(const std::vector<Id>& elements) {
        const Id it = object("java.util.ArrayList");
        const Id array = field(it, "elementData", object("java.lang.Object[]", 16 + 8 * elements.size()));
        for (const Id each : elements) element(array, each);
        return it;
    }
    /// Objects with 1 KiB each in the field "data".
    std::vector<Id> many(size_t count, const std::string& type) {
        std::vector<Id> all;
        while (all.size() < count) field(all.emplace_back(object(type)), "data", object("byte[]", 1024));
        return all;
    }

    /// Returns an instance of the first class, whose static field holds a pile. Each loader is older than the last.
    Id deploy(const std::vector<std::string>& names) {
        const Id instance = object(names[0]), loader = object("org.apache.WebLoader");
        auto& [its_loader, classes, mirrors] = graph_.loaders.emplace_back(ObjectGraph::Loader{loader});
        for (const std::string& name : names) {
            classes.push_back(objects_[object(name)].type);
            mirrors.push_back(link(loader, {Via::kLoaderData, type_of(loader)}, object("java.lang.Class")));
            link(mirrors.back(), {Via::kLoaderOf, name}, loader);
        }
        link(instance, {Via::kClassOf, names[0]}, mirrors[0]);
        link(mirrors[0], {Via::kStatic, names[0], "cache"}, list(many(100, "app.Item")));
        return instance;
    }

    /// Returns the holders, each as "Class.field" or by the name in its link.
    std::vector<std::string> search(size_t most_branches = 20'000) {
        trace();
        result_ = summarize(graph_, {}, analysis::Grouper({}), most_branches);
        expect_sums();
        std::vector<std::string> names;
        for (const events::Holder& holder : result_.holders) {
            const events::Link& its = result_.branches[holder.branch].link;
            const std::string place =
                its.via == Via::kShared ? "shared via " + its.member : its.type + '.' + its.member;
            names.push_back(its.name.empty() ? place : its.name);
        }
        return names;
    }

    events::Retention result_;

private:
    struct Made {
        ClassIndex type;
        uint32_t words;
        std::vector<std::pair<LinkId, Id>> references;
        NodeId node = ObjectGraph::kTop;
    };

    struct Referent {
        Id reference;
        Via via;
        Id to;
    };

    static bool is_jdks(const std::string& type) { return type.empty() || type.starts_with("java."); }
    std::string type_of(Id id) const { return graph_.classes[objects_[id].type].name; }

    void scan_from(size_t first) {
        for (NodeId node = first; node < order_.size(); node++) {
            for (const auto& [its_link, to] : objects_[order_[node]].references) {
                if (objects_[to].node == ObjectGraph::kTop) {
                    add_node(node, its_link, to);
                } else {
                    graph_.other_edges.push_back({node, objects_[to].node});
                }
            }
        }
    }

    void add_node(NodeId parent, LinkId its_link, Id id) {
        objects_[id].node = order_.size();
        order_.push_back(id);
        graph_.nodes.push_back({parent, its_link, objects_[id].type, objects_[id].words});
    }

    /// The referents must all be of one kind.
    void trace() {
        add_node(ObjectGraph::kTop, Links::kElement, 0);
        scan_from(0);
        const NodeId heading = order_.size();
        std::fill(graph_.first_nodes.begin() + 1, graph_.first_nodes.end(), heading);
        if (!referents_.empty()) add_node(0, graph_.links.intern({referents_[0].via}), root({referents_[0].via}));
        for (const auto [reference, via, to] : referents_) {
            add_node(heading, graph_.links.intern({via, type_of(reference), "referent"}), to);
            graph_.referents.push_back({objects_[reference].node, objects_[to].node});
        }
        scan_from(heading);
        for (ObjectGraph::Loader& loader : graph_.loaders) {
            loader.node = objects_[loader.node].node;
            for (NodeId& mirror : loader.mirrors) mirror = objects_[mirror].node;
        }
        graph_.used_bytes = kGarbageBytes;
        for (NodeId node = 0; node < graph_.nodes.size(); node++)
            graph_.used_bytes += graph_.nodes[node].amount().bytes;
    }

    void expect_sums() const {
        std::vector<events::Amount> sums(result_.branches.size());
        uint64_t top_bytes = 0;
        for (size_t index = sums.size(); index-- > 0;) {
            const events::Branch& branch = result_.branches[index];
            for (const events::ClassAmount& part : branch.classes) sums[index] += part.amount;
            ASSERT_EQ(sums[index], branch.retained) << "at branch " << index;
            if (branch.parent == events::Branch::kTop) {
                top_bytes += branch.retained.bytes;
            } else {
                sums[branch.parent] += branch.retained;
            }
        }
        EXPECT_EQ(top_bytes, graph_.used_bytes);
    }

    static constexpr uint64_t kGarbageBytes = 4096;

    ObjectGraph graph_;
    std::map<std::string, ClassIndex> types_;
    std::vector<Made> objects_{{HeapReader::kNoClass, 0}};
    std::vector<Referent> referents_;
    std::vector<Id> order_;
};

TEST_F(Answers, TheHolderIsTheUsersFieldAboveALibrarysCollection) {
    const Id service = field(in_static("app.Main", "app", object("app.App")), "service", object("app.Service"));
    field(field(service, "cache", object("org.apache.Cache")), "entries", list(many(100, "app.Profile")));
    field(service, "audit", list(many(80, "app.Event")));
    EXPECT_THAT(search(), ElementsAre("app.Service.cache", "app.Service.audit"));
}

TEST_F(Answers, TheInsideOfARecursiveStructureIsNoHolder) {
    const Id top = field(in_static("app.Main", "index", object("app.Index")), "root", object("app.Page"));
    const Id inner = object("app.Page");
    field(inner, "children", list(many(100, "app.Page")));
    field(top, "children", list({inner}));
    EXPECT_THAT(search(), ElementsAre("app.Index.root"));
}

TEST_F(Answers, AContainerOfDifferentObjectsIsNoHolder) {
    std::vector<Id> beans;
    for (int bean = 0; bean < 8; bean++) {
        field(beans.emplace_back(object("app.Bean" + std::to_string(bean))), "cache",
              list(many(100 - bean, "app.Item")));
    }
    in_static("org.springframework.Factory", "singletons", list(beans));
    const std::vector<std::string> holders = search();
    ASSERT_EQ(holders.size(), beans.size());
    EXPECT_EQ(holders[0], "app.Bean0.cache");
}

TEST_F(Answers, ObjectsThatEndAtABranchAreNotLostToAPileBeneathIt) {
    const Id batch = object("app.Batch");
    field(batch, "items", list(many(100, "app.Item")));
    std::vector<Id> queue{batch};
    while (queue.size() < 80) queue.push_back(object("byte[]", 1024));
    in_static("app.Main", "queue", list(queue));
    EXPECT_THAT(search(), ElementsAre("app.Main.queue"));
}

TEST_F(Answers, WhatTwoRootsShareIsNamedByAnOwnerThatDoesNotRetainIt) {
    for (const std::string name : {"Sessions", "Orders"}) {
        const std::vector<Id> shared = many(100, "app.Item");
        in_static("app." + name, "all", list(shared));
        in_static("app." + name, "recent", list({list(shared)}));
    }
    std::vector<std::string> holders = search();
    holders.resize(2);
    EXPECT_THAT(holders, UnorderedElementsAre("shared via app.Sessions.all", "shared via app.Orders.all"));
    for (const events::Branch& branch : result_.branches) {
        EXPECT_TRUE(branch.link.via != Via::kStatic || branch.retained.bytes < 1024);
    }
}

TEST_F(Answers, WhatTwoPartsOfAnObjectShareIsNamedByAnOwner) {
    const Id app = in_static("app.Main", "app", object("app.App"));
    const std::vector<Id> shared = many(100, "app.Session");
    field(field(app, "store", object("app.Store")), "byId", list(shared));
    field(field(app, "metrics", object("app.Metrics")), "active", list({list(shared)}));
    EXPECT_EQ(search().at(0), "shared via app.Store.byId");
}

TEST_F(Answers, ObjectsThatAwaitTheirFinalizersPileUpAtTheReference) {
    std::vector<Id> finalizers;
    for (const Id handle : many(100, "app.Handle")) {
        refer_weakly(finalizers.emplace_back(object("java.lang.ref.Finalizer", 0)), Via::kFinal, handle);
    }
    in_static("java.lang.ref.Finalizer", "unfinalized", list(finalizers));
    EXPECT_EQ(search().at(0), "java.lang.ref.Finalizer.referent");
}

TEST_F(Answers, EachSoftCacheIsAHolder) {
    for (const auto& [name, count] : {std::pair("pictures", 100), std::pair("pages", 60)}) {
        std::vector<Id> references;
        for (const Id item : many(count, "app.Item")) {
            refer_weakly(references.emplace_back(object("java.lang.ref.SoftReference")), Via::kSoft, item);
        }
        in_static("app.Caches", name, list(references));
    }
    search();
    for (size_t index = 0; const char* name : {"app.Caches.pictures", "app.Caches.pages"}) {
        const events::Link& its = result_.branches[result_.holders.at(index++).branch].link;
        EXPECT_EQ(std::pair(its.via, its.name), std::pair(Via::kSoft, std::string(name)));
    }
}

TEST_F(Answers, TheHolderOfALeakedLoaderIsWhatPinsIt) {
    in_static("org.apache.Host", "current", deploy({"app.Shop"}));
    field(element(root({Via::kThread, "", "", "poller"}), object("java.lang.Thread")), "target", deploy({"app.Shop"}));
    in_static("java.sql.DriverManager", "drivers", list({deploy({"app.Shop"})}));
    EXPECT_THAT(search(), UnorderedElementsAre("app.Shop.cache", "poller", "java.sql.DriverManager.drivers"));
    EXPECT_EQ(std::ranges::count(result_.loaders, true, &events::LoaderGroup::is_leaked), 2);
}

TEST_F(Answers, TwoApplicationsWithTheSameLibrariesHaveNotLeaked) {
    const Id shop = deploy({"shop.Main", "org.springframework.A", "org.springframework.B"});
    const Id blog = deploy({"blog.Main", "org.springframework.A", "org.springframework.B"});
    in_static("org.apache.Host", "children", list({shop, blog}));
    search();
    EXPECT_EQ(std::ranges::count(result_.loaders, true, &events::LoaderGroup::is_leaked), 0);
}

TEST_F(Answers, ADeepListOfAlternatingClassesStaysFlat) {
    Id last = in_static("app.Main", "first", object("app.Ping"));
    for (int step = 0; step < 20'000; step++) {
        last = field(field(last, "pong", object("app.Pong")), "ping", object("app.Ping"));
    }
    EXPECT_THAT(search(), ElementsAre("app.Main.first"));
    EXPECT_LT(result_.branches.size(), 6U);
}

TEST_F(Answers, ATangleOfManyClassesAddsUpWhenItIsPruned) {
    constexpr size_t kMostBranches = 50;
    std::mt19937 random(1);
    std::vector<Id> all{in_static("app.Main", "tangle", object("app.C0"))};
    while (all.size() < 10'000) {
        const Id next = object((random() % 2 == 0 ? "app.C" : "java.C") + std::to_string(random() % 40));
        field(all[all.size() - 1 - random() % std::min<size_t>(all.size(), 50)], "next", next);
        if (random() % 4 == 0) field(next, "other", all[random() % all.size()]);
        all.push_back(next);
    }
    search(kMostBranches);
    EXPECT_LE(result_.branches.size(), 2 * kMostBranches + 2);
}

}  // namespace
}  // namespace heapsnoop::retention
