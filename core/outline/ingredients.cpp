#include "core/outline/ingredients.h"

#include "core/base/text.h"

namespace nodeglass {

void Contents::add(std::string_view title, size_t count, size_t items, int rank, bool is_part) {
    constexpr size_t kMostKept = 40;
    const auto known = std::ranges::find(ingredients, title, &Ingredient::title);
    if (known != ingredients.end()) {
        known->count += count;
        known->items += items;
        known->rank = std::min(known->rank, rank);
    } else if (ingredients.size() < kMostKept) {
        ingredients.push_back({std::string(title), count, items, rank, is_part});
    }
}

void Contents::add_module(std::string_view other) {
    std::string_view common = module.value_or(other);
    while (!common.empty() && other != common && !(other.starts_with(common) && other[common.size()] == '.'))
        common = common.substr(0, common.rfind('.') == std::string_view::npos ? 0 : common.rfind('.'));
    module = common;
}

bool Contents::has(std::string_view title) const {
    return std::ranges::count(ingredients, title, &Ingredient::title) > 0;
}

bool Contents::has_part() const {
    return std::ranges::any_of(ingredients, [](const Ingredient& one) {
        return one.is_part && one.title != "Upsample" && one.title != "Downsample";
    });
}

std::string Contents::line() const {
    constexpr size_t kLongest = 40;
    const auto text_of = [](const Ingredient& one) {
        return one.count > 1 ? cat(group_digits(one.count), ' ', one.title) : one.title;
    };
    std::vector<Ingredient> shown = ingredients;
    // Beside layers, what only prepares their masks and tables says nothing.
    const bool has_layers = rank() == 0 && has_part();
    const size_t dropped = std::erase_if(shown, [&](const Ingredient& one) { return has_layers && one.rank > 2; });
    const char* end = dropped > 0 ? ", …" : "";
    for (; shown.size() > 1 && join(shown, ", ", text_of).size() > kLongest; end = ", …")
        shown.erase(std::ranges::min_element(shown, {}, &Ingredient::weight));
    return join(shown, ", ", text_of) + end;
}

} // namespace nodeglass
