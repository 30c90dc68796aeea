#include "core/base/error.h"
#include "core/base/text.h"
#include "core/codec/json_model.h"
#include "core/overlay/grid.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// Keys in any letter case.
const nlohmann::json& member(const nlohmann::json& object, std::string_view key) {
    static const nlohmann::json absent;
    for (auto entry = object.begin(); object.is_object() && entry != object.end(); ++entry)
        if (lowercase(entry.key()) == key)
            return entry.value();
    return absent;
}

bool is_event(const nlohmann::json& entry) {
    return member(entry, "dur").is_number() && member(entry, "name").is_string() &&
           member(entry, "cat").is_string();
}

/// The mean time of each node's kernel in a run. Old profiles also time the fences around it.
Grid grid_of_profile(const nlohmann::json& events) {
    constexpr std::string_view kKernel = "_kernel_time";
    struct Calls {
        double time = 0;
        double count = 0;
    };
    std::map<std::string, Calls> nodes;
    double runs = 0;
    for (const nlohmann::json& event : events) {
        const std::string name = is_event(event) ? member(event, "name").get<std::string>() : "";
        runs += lowercase(name) == "model_run" ? 1 : 0;
        if (lowercase(name).ends_with(kKernel)) {
            Calls& calls = nodes[name.substr(0, name.size() - kKernel.size())];
            calls = {calls.time + member(event, "dur").get<double>(), calls.count + 1};
        }
    }
    if (nodes.empty())
        throw InvalidArgumentError(
            "is a profile without the time of any node; run the model before the profile is ended");
    Grid grid{{{0, {"name", "time", "calls"}}}, std::nullopt, true};
    for (const auto& [name, calls] : nodes)
        grid.rows.push_back(
            {0, {name, dump_json(calls.time / std::max(runs, 1.0)), dump_json(calls.count / std::max(runs, 1.0))}});
    return grid;
}

class GridBuilder {
public:
    void add_row() { grid.rows.emplace_back(); }

    void set(const std::string& column, const nlohmann::json& value) {
        constexpr size_t kMostColumns = 1000;
        if (value.is_null() || value.is_structured() ||
            (columns_.size() == kMostColumns && !columns_.contains(column)))
            return;
        const auto [place, is_new] = columns_.try_emplace(column, columns_.size());
        if (is_new)
            grid.rows[0].cells.push_back(column);
        std::vector<std::string>& cells = grid.rows.back().cells;
        cells.resize(std::max(cells.size(), place->second + 1));
        cells[place->second] = trimmed(plain_text_of(value));
    }

    /// A number, a list of them, or an object of them.
    void set_all(const nlohmann::json& values) {
        size_t count = 0;
        for (auto entry = values.begin(); entry != values.end(); ++entry)
            set(values.is_object() ? entry.key() : ++count == 1 ? "value" : cat("value ", count), *entry);
    }

    Grid grid{{{}}};

private:
    std::map<std::string, size_t> columns_;
};

} // namespace

Grid grid_of_json(std::string text) {
    const nlohmann::json document = parse_model_json(std::move(text));
    const nlohmann::json* table =
        member(document, "traceevents").is_array() ? &member(document, "traceevents") : &document;
    // A lone key around a whole table only labels it.
    while (table->is_object() && table->size() == 1 && table->front().is_structured() && !table->front().empty() &&
           (table->front().front().is_structured() ||
            std::ranges::count(std::array{"nodes", "values", "data"}, lowercase(table->begin().key())) > 0))
        table = &table->front();
    if (table->is_array() && std::any_of(table->begin(), table->end(), is_event))
        return grid_of_profile(*table);
    GridBuilder builder;
    for (auto entry = table->begin(); entry != table->end(); ++entry) {
        builder.add_row();
        if (table->is_object())
            builder.set("name of the entry", entry.key());
        builder.set_all(*entry);
    }
    return builder.grid;
}

} // namespace nodeglass
