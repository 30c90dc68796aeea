#include "core/report/total.h"

#include "core/base/text.h"
#include "core/cost/value_sizes.h"

namespace nodeglass {
namespace {

Expr as_figure(uint64_t number) {
    return number <= uint64_t(INT64_MAX) ? Expr(int64_t(number)) : Expr();
}

std::string written_in(Total::Unit unit, const Expr& figure) {
    switch (unit) {
    case Total::Unit::ExactCount: return figure_text(figure, group_digits);
    case Total::Unit::Bytes: return figure_text(figure, format_bytes);
    default: return figure_text(figure, format_count);
    }
}

std::string_view noun_of(Total::Over over) {
    switch (over) {
    case Total::Over::Values: return "value";
    case Total::Over::Tensors: return "tensor";
    default: return "node";
    }
}

} // namespace

Expr Total::figure() const {
    return left_out > 0 && sum == 0 ? Expr() : sum;
}

std::string Total::figure_text() const {
    const Expr shown = figure();
    const Expr low = least.is_known() ? least : shown.at_least();
    const Expr high = shown.at_most();
    if (shown.is_known() && low.is_known() && high.is_known() && written_in(unit, low) != written_in(unit, high))
        return left_out > 0 ? cat("from ", written_in(unit, low), " to at least ", written_in(unit, high))
                            : cat("from ", written_in(unit, low), " to ", written_in(unit, high));
    return cat(left_out > 0 && shown.is_known() ? "at least " : "",
               written_in(unit, high.is_known() ? high : shown));
}

std::string Total::left_out_text() const {
    return count_of(left_out, noun_of(over));
}

std::string Total::text() const {
    if (left_out == 0)
        return figure_text();
    return cat(figure_text(), "; ", left_out_text(), " not counted");
}

Total macs_in(const NodeCost& cost) {
    return {.sum = cost.macs, .left_out = cost.left_out.size(), .least = cost.least_macs};
}

Total flops_in(const NodeCost& cost) {
    return {.sum = cost.flops, .left_out = cost.left_out.size(), .least = cost.least_flops};
}

Total macs_in(const Cost& cost) {
    return {.sum = cost.macs, .left_out = cost.left_out.size(), .least = cost.least_macs};
}

Total flops_in(const Cost& cost) {
    return {.sum = cost.flops, .left_out = cost.left_out.size(), .least = cost.least_flops};
}

Total parameters_in(const WeightCount& weights, Total::Unit unit) {
    return {as_figure(weights.parameters), weights.left_out, unit, Total::Over::Tensors};
}

Total bytes_in(const WeightCount& weights) {
    return {as_figure(weights.bytes), weights.left_out, Total::Unit::Bytes, Total::Over::Tensors};
}

std::string weights_text(const WeightCount& weights) {
    const Total bytes = bytes_in(weights);
    if (!bytes.figure().is_known())
        return count_of(weights.tensors, "tensor") + " of unknown size";
    return cat(bytes.figure_text(), " in ", count_of(weights.tensors, "tensor"));
}

Total result_bytes(const GraphData& graph, const Facts& facts, const std::vector<NodeId>& nodes) {
    Total total{.unit = Total::Unit::Bytes, .over = Total::Over::Values};
    for (const auto& [fact, count] : count_results(facts, graph, nodes)) {
        if (const Expr sum = total.sum + fact->byte_size() * count; sum.is_known())
            total.sum = sum;
        else
            total.left_out += uint64_t(count);
    }
    return total;
}

} // namespace nodeglass
