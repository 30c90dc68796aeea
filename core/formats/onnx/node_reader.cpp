#include "core/formats/onnx/node_reader.h"

#include "core/base/text.h"
#include "core/codec/annotations.h"
#include "core/formats/onnx/fields.h"
#include "core/formats/onnx/type_reader.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <cstring>

namespace nodeglass::onnx {
namespace {

struct RawAttribute {
    struct Nested {
        uint32_t field;
        ByteRange range;
    };
    std::string name;
    AttrValue value;
    int64_t kind = AttributeKind::Undefined;
    bool is_reference = false;
    /// Tensors and graphs, not yet read.
    std::vector<Nested> nested;

    std::string slot(size_t at) const { return nested.size() > 1 ? cat(name, '_', at) : name; }

    AttrList& list() {
        if (!std::holds_alternative<AttrList>(value))
            value = AttrList();
        return std::get<AttrList>(value);
    }
};

/// proto3 writers leave out a zero, an empty string and an empty list, and give only the kind.
AttrValue zero_of(int64_t kind) {
    switch (kind) {
    case AttributeKind::Float: return 0.0;
    case AttributeKind::Int: return int64_t(0);
    case AttributeKind::String: return std::string();
    case AttributeKind::Floats:
    case AttributeKind::Ints:
    case AttributeKind::Strings:
    case AttributeKind::Types: return AttrList();
    default: return {};
    }
}

void append_floats(const Message& message, AttrList& list) {
    std::string bytes;
    message.append_fixed(bytes, WireType::Fixed32);
    for (size_t at = 0; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
        float number = 0;
        std::memcpy(&number, bytes.data() + at, sizeof(float));
        list.emplace_back(double(number));
    }
}

void append_integers(const Message& message, AttrList& list) {
    std::vector<int64_t> numbers;
    message.append_integers(numbers);
    list.insert(list.end(), numbers.begin(), numbers.end());
}

RawAttribute read_attribute(Message message) {
    RawAttribute attribute;
    std::string reference;
    while (message.next()) {
        switch (message.field()) {
        case AttributeField::Name: attribute.name = message.text(); break;
        case AttributeField::Kind: attribute.kind = message.integer(); break;
        case AttributeField::Reference: reference = message.text(); break;
        case AttributeField::Float: attribute.value = double(message.real()); break;
        case AttributeField::Int: attribute.value = message.integer(); break;
        case AttributeField::String: attribute.value = message.text(); break;
        case AttributeField::Type: attribute.value = to_string(read_type(message.message())); break;
        case AttributeField::Floats: append_floats(message, attribute.list()); break;
        case AttributeField::Ints: append_integers(message, attribute.list()); break;
        case AttributeField::Strings: attribute.list().emplace_back(message.text()); break;
        case AttributeField::Types: attribute.list().emplace_back(to_string(read_type(message.message()))); break;
        case AttributeField::Tensor:
        case AttributeField::Tensors:
        case AttributeField::SparseTensor:
        case AttributeField::SparseTensors:
        case AttributeField::Graph:
        case AttributeField::Graphs: attribute.nested.push_back({message.field(), message.bytes()}); break;
        default: break;
        }
    }
    attribute.is_reference = !reference.empty();
    if (attribute.is_reference)
        attribute.value = "@" + reference;
    else if (std::holds_alternative<std::monostate>(attribute.value))
        attribute.value = zero_of(attribute.kind);
    return attribute;
}

/// ONNX stores flags and dtypes as integers and enumerators as strings; the operator table knows better.
AttrValue refine(AttrValue value, AttrKind kind) {
    if (const auto* number = std::get_if<int64_t>(&value)) {
        if (kind == AttrKind::Bool && (*number == 0 || *number == 1))
            return *number == 1;
        if (kind == AttrKind::DType && dtype_from_number(*number) != DType::Unknown)
            return dtype_from_number(*number);
    }
    if (auto* text = std::get_if<std::string>(&value); text && kind == AttrKind::Enum)
        return EnumValue{std::move(*text)};
    return value;
}

Attr refined(RawAttribute&& attribute, const OpSchema& schema) {
    const AttrSchema* known = attribute.is_reference ? nullptr : schema.attribute(attribute.name);
    return {std::move(attribute.name), refine(std::move(attribute.value), known ? known->kind : AttrKind::None)};
}

/// The tensor that a Constant's value_int, value_floats and the like stand for.
Tensor literal_tensor(const RawAttribute& attribute, const std::string& name) {
    TensorData tensor;
    tensor.name = name;
    tensor.dtype = attribute.name.starts_with("value_int")     ? DType::Int64
                   : attribute.name.starts_with("value_float") ? DType::Float32
                                                               : DType::String;
    std::string bytes;
    std::vector<std::string> strings;
    const auto add = [&](const auto& item) {
        const auto append = [&](auto number) {
            bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
        };
        if (const auto* integer = std::get_if<int64_t>(&item))
            append(*integer);
        else if (const auto* real = std::get_if<double>(&item))
            append(float(*real));
        else if (const auto* text = std::get_if<std::string>(&item))
            strings.push_back(*text);
    };
    if (const auto* list = std::get_if<AttrList>(&attribute.value)) {
        tensor.shape = {int64_t(list->size())};
        std::ranges::for_each(*list, add);
    } else {
        add(attribute.value);
    }
    tensor.storage = tensor.dtype == DType::String ? string_storage([strings] { return strings; })
                                                   : memory_storage(std::move(bytes));
    return Tensor(std::move(tensor));
}

void add_attribute(RawAttribute&& attribute, ReadNode& node, std::span<const std::string> outputs,
                   TensorReader& tensors) {
    static const std::string own_name;
    NodeSpec& spec = node.spec;
    const bool is_constant = spec.op->code() == OpCode::Constant && !outputs.empty();
    const std::string& tensor_name = is_constant ? outputs.front() : own_name;
    for (size_t i = 0; i < attribute.nested.size(); ++i) {
        const auto [field, range] = attribute.nested[i];
        const std::string slot = attribute.slot(i);
        if (field == AttributeField::Graph || field == AttributeField::Graphs)
            node.bodies.push_back({slot, range});
        else if (field == AttributeField::Tensor || field == AttributeField::Tensors)
            spec.details.tensors.push_back({slot, tensors.read_dense(range, tensor_name)});
        else
            spec.details.tensors.push_back({slot, tensors.read_sparse(range, tensor_name)});
    }
    if (!attribute.nested.empty())
        return;
    if (is_constant && attribute.name.starts_with("value_") && !attribute.is_reference)
        spec.details.tensors.push_back({"value", literal_tensor(attribute, tensor_name)});
    if (auto* list = std::get_if<AttrList>(&attribute.value))
        list->shrink_to_fit();
    spec.attributes.push_back(refined(std::move(attribute), *spec.op->schema));
}

} // namespace

std::string normal_domain(std::string domain) {
    return domain == kStandardDomain ? std::string() : std::move(domain);
}

std::string function_key(const std::string& domain, const std::string& name, const std::string& overload) {
    return cat(domain, domain.empty() ? "" : ".", name.empty() ? "(unnamed)" : name, overload.empty() ? "" : ":",
               overload);
}

const OperatorPtr& Operators::get(const std::string& domain, const std::string& type, const std::string& overload) {
    if (type.empty() || !domain.empty() || !overload.empty())
        return find_or_make(domain, type, overload);
    const OperatorPtr*& recent =
        recent_[(7 * size_t(type.front()) + 31 * size_t(type.back()) + type.size()) % recent_.size()];
    if (!recent || (*recent)->type != type)
        recent = &find_or_make(domain, type, overload);
    return *recent;
}

const OperatorPtr& Operators::find_or_make(const std::string& domain, const std::string& type,
                                           const std::string& overload) {
    const bool is_standard = domain.empty() && overload.empty();
    OperatorPtr& made = is_standard ? made_[type] : made_[cat(domain, '\0', type, '\0', overload)];
    if (made)
        return made;
    const auto opset = opsets_.find(domain);
    const int64_t version = opset == opsets_.end() ? 0 : opset->second;
    if (const auto function = functions_.find(function_key(domain, type, overload)); function != functions_.end()) {
        Operator call = *function->second;
        call.version = version;
        made = std::make_shared<const Operator>(std::move(call));
    } else {
        made = make_operator(type, domain, version);
    }
    return made;
}

ReadNode read_node(Message message, Operators& operators, TensorReader& tensors, NodePorts& ports) {
    ports.inputs.clear();
    ports.outputs.clear();
    ReadNode node;
    NodeSpec& spec = node.spec;
    std::string type;
    std::string domain;
    std::string overload;
    std::vector<RawAttribute> attributes;
    try {
        while (message.next()) {
            switch (message.field()) {
            case NodeField::Input: ports.inputs.add(message.passing_text()); break;
            case NodeField::Output: ports.outputs.add(message.passing_text()); break;
            case NodeField::Name: spec.name = message.text(); break;
            case NodeField::OpType: type = message.passing_text(); break;
            case NodeField::Domain: domain = normal_domain(message.text()); break;
            case NodeField::Overload: overload = message.text(); break;
            case NodeField::Doc: spec.details.doc = message.text(); break;
            case NodeField::Metadata: spec.details.rt_info.push_back(read_entry(message.message())); break;
            case NodeField::Attribute: attributes.push_back(read_attribute(message.message())); break;
            default: break;
            }
        }
    } catch (const WireError& error) {
        // The node in which a file stops is worth showing once we know its operator; its graph reports the cut.
        if (!error.truncated() || type.empty())
            throw;
    }
    spec.op = operators.get(domain, type, overload);
    if (!spec.details.rt_info.empty())
        take_annotations(spec);
    spec.attributes.reserve(
        size_t(std::ranges::count_if(attributes, [](const RawAttribute& read) { return read.nested.empty(); })));
    for (RawAttribute& attribute : attributes)
        add_attribute(std::move(attribute), node, ports.outputs.all(), tensors);
    return node;
}

StoredAttribute read_stored_attribute(Message message, const OpSchema& schema) {
    RawAttribute attribute = read_attribute(message);
    std::vector<std::string> slots;
    for (size_t at = 0; at < attribute.nested.size(); ++at)
        slots.push_back(attribute.slot(at));
    return {refined(std::move(attribute), schema), std::move(slots)};
}

Attr read_default_attribute(Message message) {
    RawAttribute attribute = read_attribute(message);
    return {std::move(attribute.name), std::move(attribute.value), true};
}

} // namespace nodeglass::onnx
