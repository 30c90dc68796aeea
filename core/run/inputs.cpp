#include "core/run/inputs.h"

#include "core/base/text.h"
#include "core/edit/typed_text.h"
#include "core/formats/load.h"
#include "core/graph/default_inputs.h"
#include "core/io/archive.h"
#include "core/platform/utf8_path.h"
#include "core/rules/fact.h"
#include "core/run/real_values.h"
#include "core/tensor/encode.h"
#include "core/tensor/npy_parts.h"

#include <algorithm>

namespace nodeglass {
namespace {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
    std::error_code error;
    return fs::is_directory(platform::path_from(path), error);
}

bool has_suffix(const std::string& path, std::string_view suffix) {
    return lowercase(path).ends_with(suffix);
}

/// Sorted, with "sample_2" before "sample_10".
std::vector<std::string> entries_of(const std::string& folder,
                                    const std::function<bool(const std::string&)>& is_wanted) {
    std::vector<std::string> paths;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(platform::path_from(folder), error))
        if (!platform::utf8_of(entry.path().filename()).starts_with('.') &&
            is_wanted(platform::utf8_of(entry.path())))
            paths.push_back(platform::utf8_of(entry.path()));
    std::ranges::sort(paths, {}, [](const std::string& path) { return std::pair(path.size(), path); });
    if (paths.size() > Inputs::kMostSamples)
        throw FileError(cat(printable(folder), ": has more than ", group_digits(Inputs::kMostSamples), " samples"));
    return paths;
}

bool is_tensor_file(const std::string& path) {
    return has_suffix(path, ".npy") || has_suffix(path, ".pb") || has_suffix(path, ".npz") || is_picture(path);
}

bool is_numbered_input(const std::string& path) {
    return file_name(path).starts_with("input_") && has_suffix(path, ".pb");
}

/// By name, without a folder "in" that they may be in.
Feeds read_npz(const std::string& path) {
    Feeds arrays;
    try {
        const auto file = std::make_shared<const File>(path);
        const Archive archive = Archive::of_zip(file);
        for (std::vector<std::string> pending = archive.list(); !pending.empty();) {
            const std::string member = pending.back();
            pending.pop_back();
            if (member.ends_with('/'))
                std::ranges::copy(archive.list(member), std::back_inserter(pending));
            if (!member.ends_with(".npy"))
                continue;
            const uint64_t size = archive.size_of(member).value_or(0);
            const auto content_from = [read = archive.reader(member), size](uint64_t offset) {
                return lazy_storage([=] {
                    std::string bytes(size - std::min(size, offset), '\0');
                    read(offset, bytes);
                    return bytes;
                });
            };
            const std::string name = member.substr(0, member.rfind('.')).substr(member.starts_with("in/") ? 3 : 0);
            arrays.emplace(name, read_npy(name, size, content_from, 0));
        }
    } catch (const InvalidArgumentError& error) {
        throw FileError(cat(printable(path), ": ", error.what()));
    }
    return arrays;
}

const ValueData* find_input(const GraphData& graph, const std::string& name) {
    const std::optional<ValueId> id = graph.find_value(name);
    const ValueData* value = id ? &graph.value(*id) : nullptr;
    const bool is_input = value && (value->declarations().input_position ||
                                    (value->producer != NodeId::None && graph.node(value->producer).is_input()));
    return is_input ? value : nullptr;
}

const ValueData& input_at(const GraphData& graph, size_t place) {
    return graph.value(graph.node(graph.inputs.at(place)).outputs.front());
}

/// One number fills the input. Several fill its last open axis, and others are 1.
Tensor typed_for(const ValueData& input, const std::string& text, const Bindings& bindings) {
    std::vector<Scalar> numbers;
    try {
        numbers = numbers_from_text(text);
    } catch (const InvalidArgumentError&) {
        throw FileError(cat(printable(text), ": is neither a file nor numbers"));
    }
    const Type type = type_as_input(input);
    const Dims dims = Fact::of(type, bindings).shape.value_or(Dims(1));
    Sizes shape;
    std::optional<size_t> open;
    for (const Expr& size : dims) {
        open = size.number() ? open : shape.size();
        shape.push_back(size.number().value_or(1));
    }
    if (open && numbers.size() > 1)
        shape[*open] = std::ssize(numbers) / std::max<int64_t>(product_of(shape), 1);
    if (numbers.size() == 1)
        numbers.resize(size_t(Array(DType::Bool, shape).size()), numbers.front());
    if (std::ssize(numbers) != product_of(shape))
        throw InvalidArgumentError(cat("the input ", quote(input.name), " is ", printable(to_string(type)),
                                       ", and is given ", count_of(numbers.size(), "number")));
    return make_tensor(
        input.name, input.declarations().quantization || type.dtype == DType::Unknown ? DType::Float32 : type.dtype,
        shape, numbers);
}

} // namespace

Samples::Samples(ModelDataPtr model, Inputs inputs) : model_(std::move(model)), inputs_(std::move(inputs)) {
    const GraphData& graph = *model_->graph;
    for (const auto& [name, source] : inputs_.given) {
        if (!find_input(graph, name))
            throw InvalidArgumentError(graph.find_value(name) ? cat(quote(name), " is no input")
                                                              : graph.explain_no_value(name));
        sources_[name] = is_folder(source) ? entries_of(source, is_tensor_file) : std::vector{source};
    }
    if (const std::string& bundle = inputs_.bundle; !bundle.empty()) {
        const bool is_one = !is_folder(bundle) || !entries_of(bundle, is_numbered_input).empty();
        const auto is_sample = [](const std::string& path) {
            return is_folder(path) ? !entries_of(path, is_numbered_input).empty() : is_tensor_file(path);
        };
        sources_[""] = is_one ? std::vector{bundle} : entries_of(bundle, is_sample);
    }
    for (const auto& [name, paths] : sources_) {
        const std::string& source = name.empty() ? inputs_.bundle : inputs_.given.at(name);
        if (paths.empty())
            throw FileError(cat(printable(source), ": holds no samples"));
        if (paths.size() > 1 && count_ > 1 && paths.size() != count_)
            throw FileError(cat(printable(source), ": has ", count_of(paths.size(), "sample"),
                                ", and another input has ", count_));
        count_ = std::max(count_, paths.size());
    }
}

std::vector<std::string> Samples::files() const {
    std::vector<std::string> all;
    for (const auto& [name, paths] : sources_)
        all.insert(all.end(), paths.begin(), paths.end());
    return all;
}

Tensor Samples::read(const ValueData& input, const std::string& source) const {
    if (!stamp_of(source) && !is_tensor_file(source))
        return typed_for(input, source, inputs_.bindings);
    if (is_picture(source))
        return picture_for(input, source, inputs_.picture);
    if (!has_suffix(source, ".npz"))
        return load_tensor(source);
    const Feeds arrays = read_npz(source);
    if (!arrays.contains(input.name) && arrays.size() != 1)
        throw FileError(cat(printable(source), ": has no array named ", quote(input.name)));
    return arrays.contains(input.name) ? arrays.at(input.name) : arrays.begin()->second;
}

void Samples::add_bundle(const std::string& path, Feeds& feeds) const {
    const GraphData& graph = *model_->graph;
    const size_t before = feeds.size();
    if (is_folder(path)) {
        const std::vector<std::string> files = entries_of(path, is_numbered_input);
        for (size_t at = 0; at < std::min(files.size(), graph.inputs.size()); ++at)
            feeds.emplace(input_at(graph, at).name, load_tensor(files[at]));
    } else if (has_suffix(path, ".npz")) {
        for (const auto& [name, array] : read_npz(path))
            if (find_input(graph, name))
                feeds.emplace(name, array);
    }
    if (feeds.size() > before)
        return;
    if (graph.inputs.size() != 1 || is_folder(path))
        throw FileError(cat(printable(path), ": names none of the model's inputs; give it as NAME=FILE"));
    feeds.emplace(input_at(graph, 0).name, read(input_at(graph, 0), path));
}

Feeds Samples::at(size_t sample) const {
    const GraphData& graph = *model_->graph;
    const auto own = [sample](const std::vector<std::string>& paths) {
        return paths.at(paths.size() == 1 ? 0 : sample);
    };
    Feeds feeds;
    if (sources_.contains(""))
        add_bundle(own(sources_.at("")), feeds);
    for (const auto& [name, paths] : sources_)
        if (!name.empty())
            feeds.insert_or_assign(name, read(*find_input(graph, name), own(paths)));
    for (const auto& [name, tensor] : inputs_.tensors)
        feeds.insert_or_assign(name, tensor);
    for (auto& [name, tensor] : feeds) {
        const ValueData* input = find_input(graph, name);
        if (!input)
            throw InvalidArgumentError(cat(quote(name), " is no input"));
        tensor = fitted_to(*input, tensor);
    }
    if (inputs_.makes_up_the_rest)
        return with_made_up_inputs(model_, std::move(feeds), inputs_.bindings, inputs_.seed + unsigned(sample));
    return feeds;
}

Bindings bindings_in(const GraphData& graph, const Feeds& feeds) {
    Bindings bindings;
    for (size_t at = 0; at < graph.inputs.size(); ++at) {
        const ValueData& input = input_at(graph, at);
        const auto feed = feeds.find(input.name);
        const Shape shape = feed == feeds.end() ? Shape() : input.type().shape.value_or(Shape());
        for (size_t axis = 0; axis < shape.size() && axis < feed->second.shape().size(); ++axis)
            if (!shape[axis].size())
                bindings[shape[axis] == Dim() ? unnamed_axis_symbol(input.name, axis) : shape[axis].symbol()] =
                    feed->second.shape()[axis];
    }
    return bindings;
}

Tensor fitted_to(const ValueData& input, const Tensor& tensor) {
    const Type type = type_as_input(input);
    if (type.dtype == tensor.dtype() || !Array::can_hold(type.dtype))
        return tensor;
    const Array given(tensor);
    if (const std::shared_ptr<const Quantization>& scales = input.declarations().quantization;
        scales && given.is_real() && is_integral(type.dtype))
        return quantized_to(given, *scales, type.dtype).to_tensor(input.name);
    Array array(type.dtype, given.shape);
    array.pick(given, strided({given.size()}, {1}));
    array.narrow();
    if (!array.is_real() && array.as_reals() != given.as_reals())
        throw InvalidArgumentError(cat("the input ", quote(input.name), " is ", to_string(type.dtype),
                                       ", which cannot hold the numbers that it is given"));
    return array.to_tensor(input.name);
}

} // namespace nodeglass
