#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/history.h"
#include "core/formats/load.h"
#include "core/graph/traversal.h"
#include "core/report/scene_files.h"
#include "core/report/scene_source.h"
#include "core/view/carry.h"
#include "tests/support/builder.h"
#include "tests/support/drawing.h"
#include "tests/support/suite.h"

#include <QTest>
#include <random>

namespace nodeglass::test {
namespace {

/// The graph as a list that is searched from end to end for every question. Each node has one result.
struct NaiveGraph {
    struct Entry {
        std::string result;
        Names operands;
    };
    /// As (consumer, port).
    using Reads = std::vector<std::pair<std::string, size_t>>;

    std::map<std::string, Entry> nodes;

    Reads reads_of(const std::string& value) const {
        Reads reads;
        for (const auto& [name, entry] : nodes)
            for (size_t port = 0; port < entry.operands.size(); ++port)
                if (entry.operands[port] == value)
                    reads.emplace_back(name, port);
        return reads;
    }

    std::string producer_of(const std::string& value) const {
        return std::ranges::find_if(nodes, [&](const auto& node) { return node.second.result == value; })->first;
    }

    bool depends_on(const std::string& node, const std::string& earlier) const {
        Names found = {node};
        for (size_t at = 0; at < found.size(); ++at)
            for (const std::string& operand : nodes.at(found[at]).operands)
                if (std::ranges::count(found, producer_of(operand)) == 0)
                    found.push_back(producer_of(operand));
        return std::ranges::count(found, earlier) > 0;
    }

    void redirect(const std::string& from, const std::string& to) {
        for (auto& [name, entry] : nodes)
            std::ranges::replace(entry.operands, from, to);
    }
};

class Trial {
public:
    explicit Trial(unsigned seed) : random_(seed) {
        Net net;
        net.input("x");
        naive.nodes["x"] = {"x", {}};
        for (int count = 0; count < 25; ++count) {
            const std::string name = cat("/part.", count / 5, "/n", count);
            const Names operands = {any_value(), any_value()};
            net.node(name, "Sum", operands);
            naive.nodes[name] = {name, operands};
        }
        bytes = net.bytes();
        history.emplace(net.load());
    }

    /// Makes one edit in both. False if they disagree on whether it is allowed.
    bool step(int number) {
        NaiveGraph next = naive;
        const std::string node = any_operator();
        const std::string fresh = cat("/part.", random_() % 5, "/new", number);
        const NaiveGraph::Entry entry = naive.nodes[node];
        const size_t port = random_() % entry.operands.size();
        const std::string value = any_value();
        bool is_allowed = true;
        Edit edit;
        switch (random_() % 7) {
        case 0:
            edit = {.op = EditOp::Rename, .node = node, .name = fresh};
            next.nodes.erase(node);
            next.nodes[fresh] = entry;
            break;
        case 1:
            edit = {.op = EditOp::Rename, .value = entry.result, .name = fresh};
            next.redirect(entry.result, fresh);
            next.nodes[node].result = fresh;
            break;
        case 2:
        case 3:
            edit = {.op = EditOp::Remove, .node = node, .bypass = random_() % 3 > 0};
            is_allowed = edit.bypass || naive.reads_of(entry.result).empty();
            next.nodes.erase(node);
            next.redirect(entry.result, entry.operands[0]);
            break;
        case 4:
            edit = {.op = EditOp::Rewire, .node = node, .value = value, .port = port};
            is_allowed = !naive.depends_on(naive.producer_of(value), node);
            next.nodes[node].operands[port] = value;
            break;
        case 5:
            edit = {.op = EditOp::Insert, .node = node, .port = port, .name = fresh, .type = "Relu"};
            next.nodes[fresh] = {fresh + "_output_0", {entry.operands[port]}};
            next.nodes[node].operands[port] = fresh + "_output_0";
            break;
        default:
            edit = {.op = EditOp::Duplicate,
                    .node = node,
                    .name = fresh,
                    .inputs = Names(entry.operands.size(), value)};
            next.nodes[fresh] = {fresh + "_output_0", edit.inputs};
        }
        handles.push_back(history->graph().node(node));
        const bool was_made = message_of<InvalidArgumentError>([&] { history->apply(edit); }).empty();
        naive = was_made ? next : naive;
        return was_made == is_allowed;
    }

    /// Empty if the graph is what the naive one says.
    std::string difference(const Graph& graph) const {
        if (graph.nodes().size() != naive.nodes.size())
            return "the count of nodes";
        for (const auto& [name, entry] : naive.nodes) {
            const Node node = graph.node(name);
            NaiveGraph::Reads reads;
            for (const Edge& edge : node.out_edges())
                reads.emplace_back(edge.to.name(), edge.to_port);
            const auto feeds = [this](const Edge& edge, const std::string& operand) {
                return edge.from.name() == naive.producer_of(operand);
            };
            if (reads != naive.reads_of(entry.result) || node.out_degree() != reads.size() ||
                node.in_degree() != entry.operands.size() ||
                !std::ranges::equal(node.in_edges(), entry.operands, feeds))
                return "the edges of " + name;
        }
        for (const Node& handle : handles)
            if (handle.is_stale() == naive.nodes.contains(handle.address().node))
                return "the handle " + handle.to_string();
        return {};
    }

    NaiveGraph naive;
    std::string bytes;
    std::optional<History> history;
    std::vector<Node> handles;

private:
    const auto& any_node() {
        return *std::next(naive.nodes.begin(), std::ptrdiff_t(random_() % naive.nodes.size()));
    }
    std::string any_value() { return any_node().second.result; }
    std::string any_operator() {
        for (;;)
            if (const auto& [name, entry] = any_node(); !entry.operands.empty())
                return name;
    }

    std::mt19937 random_;
};

/// Without repeats, so that it is cut into sections, which are named for their ends.
Graph plain_chain(int length) {
    const Names operators = {"Relu", "Tanh", "Sigmoid", "Neg", "Abs"};
    std::mt19937 random(1);
    Net net;
    net.input("n0");
    for (int at = 1; at <= length; ++at)
        net.node(cat('n', at), operators[random() % operators.size()], {cat('n', at - 1)});
    return net.output(cat('n', length)).load();
}

} // namespace

class RandomEditsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void edits_agree_with_a_naive_graph_and_undo_gives_the_original_bytes() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            Trial trial(seed);
            History& history = trial.history.value();
            for (int number = 0; number < 50; ++number) {
                QVERIFY2(trial.step(number), cat("seed ", seed, ", edit ", number).c_str());
                COMPARE_TEXT(trial.difference(history.graph()), "");
            }
            const std::string edited = saved_bytes(history.graph());
            COMPARE_TEXT(trial.difference(load(temporary_file("edited.onnx", edited))), "");
            while (history.can_undo())
                history.undo();
            QCOMPARE(saved_bytes(history.graph()), trial.bytes);
            while (history.can_redo())
                history.redo();
            QCOMPARE(saved_bytes(history.graph()), edited);
        }
    }

    void a_patched_outline_draws_the_edited_graph_soundly() {
        Placer placer;
        int patches = 0;
        for (unsigned seed = 0; seed < 6; ++seed) {
            Trial trial(seed);
            ScenePtr scene = draw(trial.history.value().graph(), at_depth(int(seed % 3)));
            for (int number = 0; number < 25; ++number) {
                trial.step(number);
                const Graph graph = trial.history.value().graph();
                const OutlinePtr outline = scene->view.outline->patched(graph.snapshot());
                scene = outline ? make_scene(scene->analysis, outline, scene->spec, placer, {}, true)
                                : draw(graph, scene->spec);
                patches += outline ? 1 : 0;
                COMPARE_TEXT(fault_in(*scene), "");
            }
        }
        QVERIFY(patches > 30);
    }

    void a_rename_settles_at_once_only_where_a_fresh_drawing_is_the_same() {
        const auto placer = std::make_shared<Placer>();
        const auto geometry_of = [](const Scene& scene) {
            std::string json;
            write_geometry(scene, [&json](std::string_view text) { json += text; });
            return json;
        };
        int settled = 0;
        int provisional = 0;
        for (const Graph& graph : {transformer(2).load(), transformer(2, false).load(), plain_chain(45)}) {
            const ModelDataPtr model = graph.model();
            const ScenePtr before = SceneSource(model, placer).make(at_depth(ViewSpec::kAllDepths), {}, {});
            for (const Node& node : graph.nodes()) {
                for (const std::string& name : {node.name() + "_new", std::string("/elsewhere/new")}) {
                    const ModelDataPtr renamed =
                        apply_edit(model, {.op = EditOp::Rename, .node = node.name(), .name = name}).model;
                    const ScenePtr patched = SceneSource(renamed, placer, before->analysis).patch(*before, {});
                    if (!patched || patched->is_provisional) {
                        ++provisional;
                        continue;
                    }
                    ++settled;
                    QCOMPARE(patched->analysis->model(), renamed);
                    COMPARE_TEXT(geometry_of(*patched),
                                 geometry_of(*SceneSource(renamed, placer).make(before->spec, {}, {})));
                }
            }
        }
        QVERIFY(settled > 30);
        QVERIFY(provisional > settled);
    }

    void the_order_of_a_file_is_trusted_only_where_it_holds() {
        const auto order_of = [](const Graph& graph) {
            return join(topological_order(*graph.snapshot()), " ",
                        [&graph](NodeId id) { return graph.snapshot()->node(id).name; });
        };
        COMPARE_TEXT(order_of(Net().input("x").node("b", "Neg", {"a"}).node("a", "Abs", {"x"}).output("b").load()),
                     "x a b");

        const std::string body = Net().node("inner", "Neg", {"late"}).output("inner").as_attribute("then_branch");
        COMPARE_TEXT(
            order_of(Net().input("x").node("if", "If", {"x"}, body).node("late", "Abs", {"x"}).output("if").load()),
            "x late if");

        const Graph edited =
            Net().input("x").node("a", "Neg", {"x"}).node("b", "Abs", {"x"}).output("a").output("b").load();
        COMPARE_TEXT(order_of(edited), "x a b");
        edited.node("a").add_control_dependency(edited.node("b"));
        COMPARE_TEXT(order_of(edited), "x b a");
    }

    void what_was_in_sight_stays_so_when_a_run_falls_apart() {
        const Graph graph = transformer(6).load();
        ViewSpec spec;
        const ScenePtr first = draw(graph);
        unfold_way_to(*first->view.outline,
                      Member::item(first->flow().item_of(graph.node("/model/layers.3/mlp/Relu").id())), spec);
        const ScenePtr before = draw(graph, spec);
        graph.node("/model/layers.3/mlp/Relu").remove(true);
        carry_folds(before->view, *draw(graph, spec)->view.outline, spec);
        const ScenePtr after = draw(graph, spec);
        for (const Node& node : graph.nodes())
            QCOMPARE(after->view.boxes[after->view.box_of(node.id())].kind,
                     before->view.boxes[before->view.box_of(node.id())].kind);
    }
};

namespace {
NODEGLASS_SUITE(RandomEditsTest);
}

} // namespace nodeglass::test

#include "random_edits_test.moc"
