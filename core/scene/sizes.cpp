#include "core/scene/sizes.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>

namespace nodeglass {
namespace {

/// "≈H/32" for a size that is a product of symbols over a number, but for rounding and padding.
std::optional<std::string> approximation_of(const Expr& size) {
    constexpr int64_t kLarge = 1 << 18;
    constexpr size_t kMostSymbols = 3;
    constexpr double kTolerance = 0.002;
    std::map<std::string, Interval> symbols;
    size.list_symbols(symbols);
    Bindings large;
    for (const auto& [name, bounds] : symbols)
        large[name] = kLarge;
    const auto value_at = [&size](const Bindings& bindings) {
        return double(size.substituted(bindings).number().value_or(0));
    };
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= kTolerance * b; };
    const double value = symbols.empty() || symbols.size() > kMostSymbols ? 0 : value_at(large);
    if (value <= 0)
        return std::nullopt;
    std::vector<std::string> names;
    for (const auto& [name, bounds] : symbols) {
        Bindings doubled = large;
        doubled[name] *= 2;
        if (!is_near(value_at(doubled), 2 * value))
            return std::nullopt;
        names.push_back(name);
    }
    const double ratio = std::pow(double(kLarge), double(names.size())) / value;
    const double whole = std::round(std::max(ratio, 1 / ratio));
    if (!is_near(std::max(ratio, 1 / ratio), whole))
        return std::nullopt;
    if (whole == 1)
        return "≈" + join(names, "·");
    return ratio > 1 ? cat("≈", join(names, "·"), '/', int64_t(whole))
                     : cat("≈", int64_t(whole), "·", join(names, "·"));
}

Dim brief_form(const Dim& dim) {
    constexpr size_t kLongestKept = 8;
    const std::string& text = dim.symbol();
    if (text.size() <= kLongestKept || text.find_first_of("/(") == std::string::npos)
        return dim;
    const std::optional<std::string> brief = approximation_of(parse_expr(text));
    return brief ? Dim(*brief) : dim;
}

} // namespace

Type shown_type(const GraphData& graph, const Facts& facts, ValueId value) {
    const Fact& fact = fact_at(facts, value);
    if (fact.kind == TypeKind::Unknown)
        return graph.value(value).type();
    Type type = fact.type();
    if (!fact.shape || !type.shape || std::ranges::none_of(*fact.shape, &Expr::has_invented_symbol))
        return type;
    const std::optional<Shape> declared = graph.value(value).type().shape;
    for (size_t axis = 0; declared && declared->size() == type.shape->size() && axis < declared->size(); ++axis)
        if ((*fact.shape)[int64_t(axis)].has_invented_symbol() && !(*declared)[axis].symbol().empty())
            (*type.shape)[axis] = (*declared)[axis];
    return type;
}

std::string brief_text(const Shape& shape) {
    Shape brief;
    brief.reserve(shape.size());
    std::ranges::transform(shape, std::back_inserter(brief), brief_form);
    return to_string(brief);
}

} // namespace nodeglass
