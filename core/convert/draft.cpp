#include "core/convert/draft.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>

namespace nodeglass::converting {
namespace {

/// Whether each number of one dtype is one of the other, and arithmetic on it of the same kind.
bool holds_exactly(DType wide, DType narrow) {
    constexpr unsigned kHalf = 16;
    const unsigned bits = bit_width(narrow);
    if (number_kind(narrow) == NumberKind::Float)
        return number_kind(wide) == NumberKind::Float && bits >= kHalf && bit_width(wide) > bits;
    return is_integral(narrow) && bit_width(wide) > bits;
}

/// Unknown if there is none.
DType dtype_at_port(const PortSchema& port, DType given) {
    if (port.allows(given))
        return given;
    for (const DType wide : {DType::Int32, DType::Int64, DType::Float32, DType::Float64})
        if (port.allows(wide) && holds_exactly(wide, given))
            return wide;
    return DType::Unknown;
}

} // namespace

Draft::Draft(Rewriter& rewriter, NodeId id, int64_t target)
    : Composer(rewriter, rewriter.node(id).name, std::max(rewriter.node(id).op->version, target)),
      type(rewriter.node(id).op->type), operands(rewriter.node(id).inputs),
      attributes(rewriter.node(id).attributes), id_(id), source_(rewriter.node(id).op), target_(target) {}

void Draft::refuse(const std::string& reason) {
    throw InvalidArgumentError(reason);
}

void Draft::set(size_t port, ValueId value) {
    operands.resize(std::max(operands.size(), port + 1), ValueId::None);
    operands[port] = value;
}

bool Draft::is_read(size_t result) const {
    return result < node().outputs.size() && node().outputs[result] != ValueId::None &&
           rewriter().graph().value(node().outputs[result]).is_read();
}

ArrayPtr Draft::known(size_t port) const {
    return rewriter().fact(in(port)).concrete();
}

ArrayPtr Draft::take_known(size_t port) {
    ArrayPtr array = known(port);
    if (!array)
        refuse(cat("its operand ", quote(rewriter().graph().value(in(port)).name),
                   " would have to be the same on every run"));
    set(port, ValueId::None);
    return array;
}

void Draft::set(const std::string& attribute, AttrValue value) {
    drop(attribute);
    attributes.push_back({attribute, std::move(value)});
}

void Draft::drop(std::string_view attribute) {
    std::erase_if(attributes, [attribute](const Attr& other) { return other.name == attribute; });
}

void Draft::then(size_t result, std::function<ValueId(ValueId)> make) {
    if (is_read(result))
        after_[result].push_back(std::move(make));
}

void Draft::fit_group(const OpSchema& schema, int group) {
    std::vector<size_t> ports;
    DType common = DType::Unknown;
    for (size_t port = 0; port < operands.size(); ++port) {
        const PortSchema* wanted = port_at(schema.inputs, port);
        const Fact& fact = rewriter().fact(in(port));
        if (!wanted || wanted->type_group != group || fact.kind != TypeKind::Tensor || fact.dtype == DType::Unknown)
            continue;
        ports.push_back(port);
        if (common == DType::Unknown || (is_integral(common) && fact.dtype == DType::Int64 && ports[0] > 0))
            common = fact.dtype;
    }
    if (ports.empty())
        return;
    const DType taken = dtype_at_port(*port_at(schema.inputs, ports[0]), common);
    if (taken == DType::Unknown)
        refuse(cat("it takes no ", to_string(common), " there"));
    for (const size_t port : ports)
        operands[port] = cast(operands[port], taken);
    for (size_t port = 0; taken != common && port < node().outputs.size(); ++port)
        if (const PortSchema* given = port_at(schema.outputs, port); given && given->type_group == group)
            then(port, [this, common](ValueId wide) { return add("Cast", {wide}, {{"to", common}}); });
}

void Draft::fit_dtypes() {
    const OpSchema& schema = *standard_operator(type, target_)->schema;
    std::set<int> groups;
    for (const PortSchema& port : schema.inputs)
        groups.insert(port.type_group);
    for (const int group : groups)
        if (group >= 0)
            fit_group(schema, group);
    for (size_t port = 0; port < node().outputs.size(); ++port) {
        const PortSchema* given = port_at(schema.outputs, port);
        const Fact& fact = rewriter().fact(node().outputs[port]);
        const bool is_container = fact.kind != TypeKind::Tensor && fact.kind != TypeKind::Unknown;
        if (given && is_container && !given->allows(DType::Unknown))
            refuse("it gives only tensors there");
        if (given && !is_container && fact.dtype != DType::Unknown && is_read(port) && !after_.contains(port) &&
            !given->allows(fact.dtype))
            refuse(cat("it gives no ", to_string(fact.dtype), " there"));
    }
}

void Draft::fit_attributes(const OpSchema& schema) {
    std::erase_if(attributes, [&](const Attr& attribute) {
        if (schema.attribute(attribute.name))
            return false;
        const AttrSchema* old = source_->schema->attribute(attribute.name);
        if (!old || old->default_value != attribute.value)
            refuse(cat("it has no ", quote(attribute.name), " there, which is ",
                       printable(to_string(attribute.value, 8))));
        return true;
    });
    for (Attr& attribute : attributes)
        attribute.value = schema.attribute(attribute.name)->fitted(std::move(attribute.value));
}

void Draft::commit() {
    const OperatorPtr op = standard_operator(type, target_);
    const OpSchema& schema = *op->schema;
    if (op->code() == OpCode::Custom)
        refuse("there is no such operator");
    fit_attributes(schema);
    while (!operands.empty() && operands.back() == ValueId::None)
        operands.pop_back();
    if (!operands.empty() && !port_at(schema.inputs, operands.size() - 1))
        refuse(cat("it has no operand ", quote(slot_name(source_->schema->inputs, operands.size() - 1, "input")),
                   " there"));

    GraphEditor& editor = rewriter().editor();
    while (!node().outputs.empty() && !port_at(schema.outputs, node().outputs.size() - 1)) {
        const size_t last = node().outputs.size() - 1;
        if (is_read(last))
            refuse(cat("it has no result ", quote(slot_name(source_->schema->outputs, last, "output")), " there"));
        if (node().outputs[last] != ValueId::None)
            editor.remove(node().outputs[last]);
        editor.edit(id_).outputs.pop_back();
    }
    const std::vector<ValueId> old = node().inputs;
    editor.set_inputs(id_, operands);
    editor.edit(id_).op = op;
    editor.edit(id_).attributes = attributes;
    for (const auto& [port, steps] : after_)
        rewriter().wrap(node().outputs[port], [&makers = steps](ValueId value) {
            for (size_t at = makers.size(); at-- > 0;)
                value = makers[at](value);
            return value;
        });
    rewriter().release(old);
}

} // namespace nodeglass::converting
