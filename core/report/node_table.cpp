#include "core/report/node_table.h"

#include "core/base/text.h"
#include "core/io/atomic_file.h"
#include "core/io/csv.h"
#include "core/report/total.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace nodeglass {
namespace {

std::string_view word_in(const NodeData& node, int column) {
    return column == NodeTable::Name ? node.name : node.is_input() ? std::string_view("Input") : node.op->type;
}

Total parameters_read(const GraphData& graph, NodeId id) {
    WeightCount weights{.parameters = graph.parameter_count(id)};
    graph.for_each_read(id, [&](ValueId read, uint32_t) {
        if (const std::optional<Tensor>& tensor = graph.value(read).tensor; tensor && !tensor->has_shape())
            ++weights.left_out;
    });
    return parameters_in(weights);
}

Total total_in(const NodeTable& table, NodeId id, int column) {
    const GraphData& graph = *table.graph;
    const auto exactly = [](uint64_t number) {
        return Total{.sum = int64_t(number), .unit = Total::Unit::ExactCount};
    };
    const auto cost = [&] { return cost_of(table.analysis->inference(), table.path, graph, id); };
    switch (column) {
    case NodeTable::InDegree: return exactly(graph.in_degree(id));
    case NodeTable::OutDegree: return exactly(graph.out_degree(id));
    case NodeTable::Parameters: return parameters_read(graph, id);
    case NodeTable::Macs: return macs_in(cost());
    case NodeTable::Flops: return flops_in(cost());
    default: return {.sum = cost().bytes, .unit = Total::Unit::Bytes};
    }
}

double number_in_cell(const NodeTable& table, NodeId id, int column) {
    const std::span<const double> numbers =
        table.overlay->numbers(table.path, size_t(column - NodeTable::FixedColumns));
    return index(id) < numbers.size() ? numbers[index(id)] : std::nan("");
}

} // namespace

std::string NodeTable::title(int column) const {
    constexpr std::array kTitles = {"Name",       "Operator", "In-degree", "Out-degree",
                                    "Parameters", "MACs",     "FLOPs",     "Result bytes"};
    if (column < FixedColumns)
        return kTitles[size_t(column)];
    const OverlayData::Column& own = overlay->columns()[size_t(column - FixedColumns)];
    return cat(own.title, own.unit == OverlayData::Unit::Microseconds ? " (µs)" : "");
}

std::string NodeTable::text(NodeId node, int column) const {
    if (column >= FixedColumns)
        return overlay->text(number_in_cell(*this, node, column), size_t(column - FixedColumns));
    return column <= Operator ? exact_text(node, column) : total_in(*this, node, column).figure_text();
}

std::string NodeTable::exact_text(NodeId node, int column) const {
    if (column >= FixedColumns)
        return std::isnan(number_in_cell(*this, node, column)) ? ""
                                                               : format_number(number_in_cell(*this, node, column));
    if (column <= Operator)
        return std::string(word_in(graph->node(node), column));
    const Total total = total_in(*this, node, column);
    return cat(total.left_out > 0 && total.figure().is_known() ? "at least " : "", total.figure().text());
}

std::vector<NodeId> NodeTable::sorted(std::vector<NodeId> nodes, int column, bool ascending,
                                      const Progress& progress) const {
    std::vector<std::pair<double, std::string_view>> keys(graph->node_count());
    for (const NodeId id : nodes) {
        progress.check();
        const double number = column <= Operator      ? 0
                              : column < FixedColumns ? estimate(total_in(*this, id, column).sum)
                                                      : number_in_cell(*this, id, column);
        // Nodes without a number come last either way.
        keys[index(id)] = {std::isnan(number) ? (ascending ? HUGE_VAL : -HUGE_VAL) : number,
                           column <= Operator ? word_in(graph->node(id), column) : ""};
    }
    std::ranges::stable_sort(nodes, [&](NodeId a, NodeId b) {
        return ascending ? keys[index(a)] < keys[index(b)] : keys[index(b)] < keys[index(a)];
    });
    return nodes;
}

void NodeTable::write_csv(const std::vector<NodeId>& nodes, const std::string& file,
                          const Progress& progress) const {
    constexpr size_t kChunk = 1 << 16;
    AtomicFile output(file);
    std::string pending(kCsvStart);
    std::vector<std::string> cells(static_cast<size_t>(column_count()));
    for (size_t row = 0; row <= nodes.size(); ++row) {
        progress.report(row, nodes.size());
        for (int column = 0; column < column_count(); ++column)
            cells[size_t(column)] = row == 0 ? title(column) : exact_text(nodes[row - 1], column);
        if ((pending += csv_row(cells)).size() > kChunk || row == nodes.size())
            output.write(std::exchange(pending, {}));
    }
    output.commit();
}

} // namespace nodeglass
