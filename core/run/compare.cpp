#include "core/run/compare.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/run/culprits.h"
#include "core/run/likeness.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

Agreement agreement_of(const Closeness& closeness) {
    return {closeness.snr_db(), closeness.cosine(), closeness.max_abs()};
}

/// An error names the model.
template <class Work>
auto about(const ModelData& model, const Work& work) {
    try {
        return work();
    } catch (const InvalidArgumentError& error) {
        throw InvalidArgumentError(cat(printable(model.path), ": ", error.what()));
    }
}

/// The shape that the input takes of these elements, and the order of the axes that gives it.
Tensor laid_out_for(const ValueData& input, const ArrayPtr& given) {
    const Shape shape = input.type().shape.value_or(Shape());
    const auto fits = [&shape](const Sizes& sizes) {
        return std::ranges::equal(shape, sizes,
                                  [](const Dim& dim, int64_t size) { return dim.size().value_or(size) == size; });
    };
    if (!input.type().shape || fits(given->shape))
        return given->to_tensor(input.name);
    for (const auto& [order, sizes] : layouts_of(given->shape, shape.size()))
        if (fits(sizes))
            return aligned(given, order, sizes)->to_tensor(input.name);
    Sizes sizes;
    for (const Dim& dim : shape)
        sizes.push_back(dim.size().value_or(1));
    return aligned(given, {}, product_of(sizes) == given->size() ? sizes : given->shape)->to_tensor(input.name);
}

struct OutputTally {
    PortPair port;
    Closeness closeness;
    bool is_within = true;
    std::string reason;
};

/// The sizes that an input of `other` fixes where that of the same name leaves them open. It may have more axes in
/// front, such as a batch.
Bindings sizes_fixed_by(const GraphData& other, const GraphData& graph) {
    Bindings bindings;
    for (const NodeId id : graph.inputs) {
        const ValueData& input = graph.value(graph.node(id).outputs.front());
        const std::optional<ValueId> twin = other.find_value(input.name);
        const Shape own = input.type().shape.value_or(Shape());
        const Shape theirs = twin ? other.value(*twin).type().shape.value_or(Shape()) : Shape();
        Bindings fixed;
        bool agrees = theirs.size() >= own.size();
        for (size_t axis = 0; agrees && axis < own.size(); ++axis) {
            const std::optional<int64_t> size = theirs[theirs.size() - own.size() + axis].size();
            if (size && own[axis].size())
                agrees = own[axis].size() == size;
            else if (size)
                fixed[own[axis] == Dim() ? unnamed_axis_symbol(input.name, axis) : own[axis].symbol()] = *size;
        }
        if (agrees)
            bindings.merge(fixed);
    }
    return bindings;
}

class Comparer {
public:
    Comparer(const ModelDataPtr& before, const ModelDataPtr& after, const CompareOptions& options,
             const Progress& progress)
        : options_(options), old_(*before->graph), new_(*after->graph), result_{before, after},
          old_engine_(about(*before, [&] { return Engine::make(before, options.old_engine, progress); })),
          new_engine_(about(*after, [&] { return Engine::make(after, options.new_engine, progress); })),
          pairing_(*before, *after, progress) {
        for (const PortPair& port : pair_outputs(old_, new_))
            outputs_.push_back({port});
        result_.has_same_weights = have_same_weights(*before, *after, progress);
        // A model differs from itself only by its engine, whose error the evaluator would not make.
        measures_ = options.looks_inside && (before != after || !options.new_engine.is_onnxruntime) &&
                    explain_lacking(*after).empty();
    }

    void add_sample(const Feeds& feeds) {
        const Feeds new_feeds = about(*result_.after, [&] { return feeds_for_new(feeds); });
        Kept old_values(old_.value_count());
        about(*result_.before, [&] {
            old_engine_->run(feeds,
                             with_outputs(old_, options_.looks_inside ? Pairing::comparable_values(old_)
                                                                      : std::vector<ValueId>()),
                             [&](ValueId value, const ArrayPtr& array) {
                                 const ArrayPtr real = as_real(old_, value, array);
                                 old_values[index(value)] = real || !old_.value(value).is_output ? real : array;
                             });
        });
        about(*result_.after, [&] {
            if (result_.samples == 0)
                settle_outputs(old_values, new_feeds);
            find_pairs(old_values, new_feeds);
            std::vector<ValueId> paired;
            for (const auto& [value, pair] : pairing_.pairs)
                paired.push_back(value);
            new_engine_->run(new_feeds, with_outputs(new_, paired),
                             [&](ValueId value, const ArrayPtr& array) { take_new(value, array, old_values); });
        });
        if (result_.samples++ == 0)
            result_.new_feeds = new_feeds;
    }

    RunComparison finish() {
        result_.old_engine = old_engine_->title();
        result_.new_engine = new_engine_->title();
        std::vector<PortPair> ports;
        for (const OutputTally& output : outputs_)
            ports.push_back(output.port);
        result_.interface_changes = interface_changes(old_, new_, ports);
        for (const OutputTally& output : outputs_)
            result_.outputs.push_back(compared(output));
        result_.is_same = !outputs_.empty() && std::ranges::all_of(result_.outputs, &ComparedOutput::is_same);
        std::erase_if(pairing_.pairs, [this](const auto& entry) { return !seen_.contains(entry.first); });
        for (const ValueId value : values_of_a_run(new_))
            if (const auto pair = pairing_.pairs.find(value); pair != pairing_.pairs.end())
                result_.pairs.push_back({pair->second.before, value, agreement_of(pair->second.closeness),
                                         made_snr(pairing_, pair->second)});
        result_.culprits = find_culprits(pairing_, old_, new_);
        if (!result_.is_same && result_.culprits.empty())
            if (std::optional<Culprit> amplifier = find_amplifier(pairing_))
                result_.culprits.push_back(std::move(*amplifier));
        if (!measures_ && !result_.culprits.empty())
            result_.notices.emplace_back(
                "the error that a node makes is estimated from how much its result is worse than its operands");
        return std::move(result_);
    }

private:
    static std::vector<ValueId> with_outputs(const GraphData& graph, std::vector<ValueId> values) {
        std::erase_if(values, [&graph](ValueId value) { return graph.value(value).is_output; });
        values.insert(values.end(), graph.outputs.begin(), graph.outputs.end());
        return values;
    }

    Feeds feeds_for_new(const Feeds& feeds) {
        Feeds given;
        for (const auto [was, is] : pair_inputs(old_, new_)) {
            if (is == ValueId::None)
                continue;
            const auto feed = was == ValueId::None ? feeds.end() : feeds.find(old_.value(was).name);
            if (feed == feeds.end())
                continue;
            const auto stored = std::make_shared<const Array>(feed->second);
            const ArrayPtr real = as_real(old_, was, stored);
            given.emplace(new_.value(is).name,
                          fitted_to(new_.value(is), laid_out_for(new_.value(is), real ? real : stored)));
        }
        for (const auto& [name, tensor] : feeds)
            if (const std::optional<ValueId> value = new_.find_value(name);
                value && new_.value(*value).declarations().input_position)
                given.emplace(name, tensor);
        const Inputs& inputs = options_.inputs;
        return inputs.makes_up_the_rest
                   ? with_made_up_inputs(result_.after, std::move(given), inputs.bindings, inputs.seed)
                   : given;
    }

    /// Outputs that have neither their names nor their shapes to tell them apart go by their numbers.
    void settle_outputs(const Kept& old_values, const Feeds& feeds) {
        constexpr double kClearLead = 20;
        std::vector<PortPair*> open;
        std::vector<ValueId> wanted;
        for (OutputTally& output : outputs_) {
            const auto [was, is] = output.port;
            if (was != ValueId::None && is != ValueId::None && old_.value(was).name != new_.value(is).name) {
                open.push_back(&output.port);
                wanted.push_back(is);
            }
        }
        std::map<ValueId, ArrayPtr> results;
        if (open.size() > 1)
            new_engine_->run(feeds, wanted, [&](ValueId value, const ArrayPtr& array) {
                const ArrayPtr real = as_real(new_, value, array);
                results[value] = real ? real : array;
            });
        const auto likeness = [&](ValueId was, ValueId is) {
            const ArrayPtr& before = old_values[index(was)];
            double best = -HUGE_VAL;
            if (const ArrayPtr& after = results[is]; before && after)
                for (const Sizes& order : alignments(before->shape, after->shape))
                    best = std::max(best, sampled_snr(*before, order, *after));
            return best;
        };
        for (size_t at = 0; at < open.size(); ++at) {
            if (likeness(open[at]->before, open[at]->after) + kClearLead >= Closeness::kMostDecibels)
                continue;
            for (size_t other = at + 1; other < open.size(); ++other) {
                const double swapped = likeness(open[at]->before, open[other]->after);
                if (swapped > kClearLead && swapped > likeness(open[at]->before, open[at]->after) + kClearLead)
                    std::swap(open[at]->after, open[other]->after);
            }
        }
        for (OutputTally& output : outputs_) {
            if (output.port.before == ValueId::None || output.port.after == ValueId::None)
                continue;
            pairing_.old_outputs[output.port.after] = output.port.before;
            paired_outputs_[output.port.after].push_back(&output);
        }
    }

    void find_pairs(const Kept& old_values, const Feeds& feeds) {
        try {
            if (measures_)
                return pairing_.measure(old_values, feeds);
        } catch (const InvalidArgumentError&) {
            // The old model's numbers may be none that the new one can go on with. Its own run will tell.
            measures_ = false;
            pairing_.pairs.clear();
        }
        if (pairing_.pairs.empty() && options_.looks_inside)
            pairing_.pair_by_structure(old_values);
    }

    void take_new(ValueId value, const ArrayPtr& array, const Kept& old_values) {
        const ArrayPtr real = as_real(new_, value, array);
        if (const auto paired = paired_outputs_.find(value); paired != paired_outputs_.end())
            for (OutputTally* output : paired->second)
                take_output(*output, old_values[index(output->port.before)], real ? *real : *array);
        const auto pair = pairing_.pairs.find(value);
        const ArrayPtr old_value =
            real && pair != pairing_.pairs.end() ? old_values[index(pair->second.before)] : nullptr;
        if (old_value && std::ranges::count(alignments(old_value->shape, real->shape), pair->second.order) > 0) {
            pair->second.closeness.add(*aligned(old_value, pair->second.order, real->shape), *real);
            seen_.insert(value);
        }
    }

    void take_output(OutputTally& output, const ArrayPtr& before, const Array& after) {
        if (!before)
            return;
        seen_outputs_.insert(output.port.after);
        const std::vector<Sizes> orders = alignments(before->shape, after.shape);
        if (orders.empty()) {
            output.reason = cat("its shape is ", shape_text(after.shape), ", not ", shape_text(before->shape));
            return;
        }
        // Within one format, an output in another order is another output.
        const bool may_turn = before->shape != after.shape || result_.before->format != result_.after->format;
        const Sizes order =
            may_turn ? *std::ranges::max_element(orders, {},
                                                 [&](const Sizes& own) { return sampled_snr(*before, own, after); })
                     : Sizes();
        const ArrayPtr wanted = aligned(before, order, after.shape);
        output.closeness.add(*wanted, after);
        const bool is_whole = !wanted->is_real() && !after.is_real();
        for (int64_t at = 0; at < after.size() && output.is_within; ++at) {
            const double x = wanted->real(at);
            const double y = after.real(at);
            output.is_within =
                x == y || (std::isnan(x) && std::isnan(y)) ||
                (!is_whole && std::isfinite(x) && std::abs(y - x) <= options_.atol + options_.rtol * std::abs(x));
        }
    }

    ComparedOutput compared(const OutputTally& output) const {
        if (output.port.before == ValueId::None)
            return {new_.value(output.port.after).name, {}, "only the new model has it", true};
        const std::string& name = old_.value(output.port.before).name;
        if (output.port.after == ValueId::None)
            return {name, {}, "only the old model has it"};
        if (!seen_outputs_.contains(output.port.after) || !output.reason.empty())
            return {name, {}, output.reason.empty() ? "it has no numbers to compare" : output.reason};
        return {name, agreement_of(output.closeness), {}, output.is_within};
    }

    const CompareOptions& options_;
    const GraphData& old_;
    const GraphData& new_;
    RunComparison result_;
    std::unique_ptr<Engine> old_engine_;
    std::unique_ptr<Engine> new_engine_;
    Pairing pairing_;
    bool measures_ = false;
    std::vector<OutputTally> outputs_;
    /// Those that both models have, by the new one's value.
    std::map<ValueId, std::vector<OutputTally*>> paired_outputs_;
    /// The new model's values that have been compared, as pairs and as outputs.
    std::set<ValueId> seen_;
    std::set<ValueId> seen_outputs_;
};

} // namespace

std::string RunComparison::verdict() const {
    return cat(is_same ? "The outputs are the same" : "The outputs differ",
               samples > 1 ? cat(" on ", samples, " samples") : "", ". ",
               likeness_text(interface_changes.empty(), has_same_weights));
}

RunComparison compare_runs(const ModelDataPtr& before, const ModelDataPtr& after, const CompareOptions& options,
                           const Progress& progress) {
    Inputs inputs = options.inputs;
    inputs.bindings.merge(sizes_fixed_by(*after->graph, *before->graph));
    const Samples samples = about(*before, [&] { return Samples(before, inputs); });
    // One file twice is one model.
    const bool is_one = before->stored && after->stored && !before->is_edited && !after->is_edited &&
                        before->stored.file->stamp() == after->stored.file->stamp();
    Comparer comparer(before, is_one ? before : after, options, progress);
    for (size_t sample = 0; sample < samples.size(); ++sample)
        comparer.add_sample(about(*before, [&] { return samples.at(sample); }));
    RunComparison result = comparer.finish();
    result.after = after;
    return result;
}

} // namespace nodeglass
