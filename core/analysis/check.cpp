#include "core/analysis/check.h"

#include "core/base/text.h"
#include "core/graph/traversal.h"
#include "core/ops/dialect.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

class Checker {
public:
    explicit Checker(const ModelData& model) : model_(model), problems_(model.read_problems) {}

    void check(const GraphPath& path, const GraphData& graph) {
        path_ = &path;
        graph_ = &graph;
        check_values();
        check_operators();
        check_order();
    }

    std::vector<Problem> finish() {
        for (const auto& [reason, absent] : absences_)
            if (absent.count > 1)
                problems_[absent.problem] = {
                    Severity::Error, cat(count_of(absent.count, "tensor"), " cannot be read: ", reason), {}, {}};
        std::ranges::stable_sort(problems_, std::greater(), &Problem::severity);
        if (problems_.size() > kMaxProblems) {
            const std::string message =
                cat(count_of(problems_.size() - kMaxProblems, "more problem"), " not listed");
            problems_.resize(kMaxProblems);
            problems_.push_back({Severity::Warning, message, {}, {}});
        }
        return std::move(problems_);
    }

private:
    void report(Severity severity, std::string message, NodeId node = NodeId::None) {
        problems_.push_back(
            {severity, std::move(message), *path_, node == NodeId::None ? "" : graph_->node(node).name});
    }

    std::string named(NodeId id) const { return cat("node ", quote(graph_->node(id).name)); }

    /// A missing sidecar is one problem, however many weights it held.
    void check_tensor(const Tensor& tensor, NodeId reader) {
        if (tensor.available() || tensor.data().is_absence_expected)
            return;
        if (!tensor.location().empty()) {
            Absence& absent = absences_.try_emplace(tensor.absence(), Absence{problems_.size(), 0}).first->second;
            if (absent.count++ > 0)
                return;
        }
        report(Severity::Error, cat("tensor ", quote(tensor.name()), " cannot be read: ", tensor.absence()),
               reader);
    }

    void check_values() {
        size_t lost = 0;
        for (const ValueId id : graph_->value_ids()) {
            const ValueData& value = graph_->value(id);
            const NodeId reader = value.uses.empty() ? NodeId::None : value.uses.front().node;
            if (value.origin == ValueOrigin::Constant)
                check_tensor(*value.tensor, reader);
            else if (value.origin != ValueOrigin::Missing)
                continue;
            else if (model_.incomplete)
                ++lost;
            else if (reader != NodeId::None)
                report(Severity::Error,
                       cat(named(reader), " reads ", quote(value.name), ", which nothing produces"), reader);
            else
                report(Severity::Error, cat("nothing produces the output ", quote(value.name)));
        }
        if (lost > 0)
            report(Severity::Warning, cat("the part of the file that is lost defined ", count_of(lost, "value")));
    }

    void check_operators() {
        for (const NodeId id : graph_->node_ids()) {
            const NodeData& node = graph_->node(id);
            for (const BoundTensor& bound : node.details().tensors)
                check_tensor(bound.tensor, id);
            const Operator& op = *node.op;
            if (node.is_input() || !seen_operators_.insert(&op).second)
                continue;
            const std::string domain = op.domain.empty() ? std::string(kStandardDomain) : op.domain;
            if (op.type.empty())
                report(Severity::Error, cat(named(id), " has no operator"), id);
            else if (op.version == 0 && dialect_of(op).imports_opsets && !model_.incomplete &&
                     unimported_.insert(domain).second)
                report(op.domain.empty() ? Severity::Error : Severity::Warning,
                       cat(named(id), " uses the domain ", quote(domain), ", for which the model imports no opset",
                           op.domain.empty() ? "; the file may be truncated" : ""),
                       id);
            else if (op.code() == OpCode::Custom && op.function.empty() && op.domain.empty())
                report(Severity::Warning,
                       cat(named(id), " uses ", quote(op.type), ", which is not a known operator of opset ",
                           op.version),
                       id);
        }
    }

    void check_order() {
        if (graph_->is_known_in_order())
            return;
        NodeId early = NodeId::None;
        for (const NodeId id : graph_->node_ids())
            graph_->for_each_producer(id, [&](NodeId producer) {
                if (producer >= id)
                    early = std::min(early, id);
            });
        if (early == NodeId::None || dialect_of(model_).allows_cycles)
            return;
        std::vector<std::vector<NodeId>> cycles = find_cycles(*graph_);
        if (cycles.empty() && !model_.is_edited && dialect_of(model_).needs_sorted_nodes)
            report(Severity::Warning,
                   cat(named(early), " comes before a node that it reads; the nodes are not in topological order"),
                   early);
        for (std::vector<NodeId>& cycle : cycles) {
            const size_t length = cycle.size();
            cycle.resize(std::min<size_t>(length, 8));
            const auto name = [&](NodeId id) { return quote(graph_->node(id).name); };
            report(Severity::Error,
                   cat("a cycle runs through ", count_of(length, "node"), ": ", join(cycle, " → ", name),
                       length > cycle.size() ? " → … → " : " → ", name(cycle.front())),
                   cycle.front());
        }
    }

    struct Absence {
        size_t problem;
        size_t count;
    };
    const ModelData& model_;
    const GraphPath* path_ = nullptr;
    const GraphData* graph_ = nullptr;
    std::vector<Problem> problems_;
    std::map<std::string, Absence> absences_;
    std::unordered_set<const Operator*> seen_operators_;
    std::unordered_set<std::string> unimported_;
};

} // namespace

std::vector<Problem> check_model(const ModelData& model, const Progress& progress) {
    Checker checker(model);
    model.for_each_graph([&](const GraphPath& path, const GraphDataPtr& graph) {
        progress.check();
        checker.check(path, *graph);
    });
    return checker.finish();
}

std::string describe(const Problem& problem) {
    if (problem.graph.is_top())
        return problem.message;
    return cat("in ", printable(elide(to_string(problem.graph), 200)), ": ", problem.message);
}

} // namespace nodeglass
