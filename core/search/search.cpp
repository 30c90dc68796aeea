#include "core/search/search.h"

#include "core/base/text.h"
#include "core/graph/friendly_name.h"
#include "core/match/pattern.h"
#include "core/meaning/vocabulary.h"
#include "core/parts/part.h"

#include <algorithm>
#include <unordered_set>

namespace nodeglass {
namespace {

void add_line(std::string& text, std::string_view line) {
    for (const char c : line)
        text += c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
    text += '\n';
}

void add_type(std::string& text, const Type& type) {
    add_line(text, comparable(to_string(type)));
    if (type.shape)
        add_line(text, comparable(to_string(*type.shape)));
}

/// The words of inferred types, which are few and slow to spell.
using TypeWords = std::unordered_map<const Fact*, std::string>;

void add_words_of_value(std::string& text, const ValueData& value, const Fact& fact, TypeWords& words) {
    add_line(text, value.name);
    for (const std::string& alias : value.declarations().aliases)
        add_line(text, alias);
    if (value.tensor || value.declared)
        return add_type(text, value.type());
    const auto [known, is_new] = words.try_emplace(&fact);
    if (is_new)
        add_type(known->second, fact.type());
    text += known->second;
}

void add_words_of_node(std::string& text, const GraphData& graph, const NodeData& node, const Facts& facts,
                       TypeWords& words) {
    constexpr size_t kMostEntries = 64;
    add_line(text, node.name);
    add_line(text, node.op->type);
    if (const std::optional<std::string>& in_file = node.details().file_name; in_file && !in_file->empty())
        add_line(text, *in_file);
    if (const std::string* given = given_friendly_name(node))
        add_line(text, *given);
    for (const Attr& attribute : node.attributes)
        add_line(text, cat(attribute.name, '=', comparable(to_string(attribute.value, kMostEntries))));
    for (const std::string& tag : node.details().tags)
        add_line(text, tag);
    // A value is found at its producer, and one that has none at its readers.
    for (const ValueId output : node.outputs)
        if (output != ValueId::None)
            add_words_of_value(text, graph.value(output), fact_at(facts, output), words);
    for (const ValueId input : node.inputs)
        if (input != ValueId::None && graph.value(input).producer == NodeId::None)
            add_words_of_value(text, graph.value(input), fact_at(facts, input), words);
}

void add_attribute_names(std::set<std::string>& names, const Operator& op) {
    for (const AttrSchema& known : op.schema->attributes)
        names.insert(lowercase(known.name));
    if (const OperatorPtr meant = op.schema->translate ? vocabulary_operator(op.code()) : nullptr)
        for (const AttrSchema& known : meant->schema->attributes)
            names.insert(lowercase(known.name));
}

/// Holds for the nodes of the parts of that kind or title.
Condition part_condition(const Term& term, const std::function<Parts(const GraphData&)>& parts_of) {
    const auto members = std::make_shared<std::map<const GraphData*, std::vector<bool>>>();
    return [members, parts_of, test = make_text_test(term), is_negated = term.negated](const Candidate& candidate) {
        const auto [known, is_new] = members->try_emplace(&candidate.graph, candidate.graph.node_count());
        if (is_new) {
            const Parts parts = parts_of(candidate.graph);
            for (const ModelPart& part : parts.all)
                if (test(to_string(part.kind)) || test(lowercase(part.title)))
                    for (const NodeId node : part.nodes)
                        known->second[index(node)] = true;
        }
        return known->second[index(candidate.id)] != is_negated;
    };
}

} // namespace

SearchIndex::SearchIndex(const ModelData& model, const Progress& progress, InferencePtr inference)
    : inference_(std::move(inference)) {
    std::unordered_set<const Operator*> operators;
    const Facts none;
    TypeWords words;
    model.for_each_graph([&](const GraphPath& path, const GraphDataPtr& graph) {
        graphs_.push_back({path, graph});
        const Facts& facts = inference_ ? inference_->facts(path) : none;
        for (const NodeId id : graph->node_ids()) {
            progress.check();
            const NodeData& node = graph->node(id);
            add_words_of_node(text_, *graph, node, facts, words);
            ends_.push_back(text_.size());
            if (operators.insert(node.op.get()).second)
                add_attribute_names(attribute_names_, *node.op);
            for (const Attr& attribute : node.attributes)
                if (!node.op->schema->attribute(attribute.name))
                    attribute_names_.insert(lowercase(attribute.name));
        }
    });
}

std::vector<std::vector<Hit>> SearchIndex::match(std::string_view pattern, const Progress& progress) const {
    const Pattern parsed = parse_pattern(pattern);
    const Facts none;
    std::vector<std::vector<Hit>> matches;
    for (uint32_t graph = 0; graph < graphs_.size(); ++graph) {
        for (const std::vector<NodeId>& nodes :
             find_matches(parsed, *graphs_[graph].graph, progress,
                          inference_ ? inference_->facts(graphs_[graph].path) : none)) {
            matches.emplace_back();
            for (const NodeId node : nodes)
                matches.back().push_back({graph, node});
        }
    }
    return matches;
}

std::vector<Hit> SearchIndex::find(std::string_view query, const Progress& progress) const {
    if (const std::optional<std::string> pattern = pattern_in_query(query)) {
        std::vector<Hit> roots;
        for (const std::vector<Hit>& nodes : match(*pattern, progress))
            roots.push_back(nodes[0]);
        return roots;
    }
    uint32_t graph = 0;
    const auto parts_of = [&](const GraphData& data) {
        const bool is_inferred = inference_ && inference_->model()->find_graph(graphs_[graph].path).get() == &data;
        return is_inferred ? find_parts(*inference_, graphs_[graph].path, progress)
                           : find_parts(data, {}, progress);
    };
    std::vector<Condition> conditions;
    for (const Term& term : parse_query(query)) {
        if (const auto field = fields_.find(term.field); field != fields_.end())
            conditions.push_back(number_condition(term, *graphs_.front().graph, field->second));
        else if (term.field.starts_with("run_") && !attribute_names_.contains(term.field) &&
                 term.comparison != Comparison::Has)
            throw InvalidArgumentError(cat("no run in the window has given ", quote(term.field),
                                           fields_.empty() ? "" : ", only ",
                                           join(fields_, ", ", [](const auto& entry) { return entry.first; })));
        else if (term.field == "part" && term.comparison == Comparison::Has)
            conditions.push_back(part_condition(term, parts_of));
        else
            conditions.push_back(make_condition(term, text_, attribute_names_));
    }
    std::vector<Hit> hits;
    size_t at = 0;
    for (; graph < graphs_.size() && !conditions.empty(); ++graph) {
        const GraphData& data = *graphs_[graph].graph;
        static const Facts none;
        const Facts& facts = inference_ ? inference_->facts(graphs_[graph].path) : none;
        for (const NodeId id : data.node_ids()) {
            progress.check();
            const size_t begin = at == 0 ? 0 : ends_[at - 1];
            const Candidate candidate{data, facts, id,
                                      std::string_view(text_).substr(begin, ends_[at++] - begin - 1)};
            if (std::ranges::all_of(conditions, [&](const Condition& holds) { return holds(candidate); }))
                hits.push_back({graph, id});
        }
    }
    return hits;
}

} // namespace nodeglass
