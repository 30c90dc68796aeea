#include "core/shapes/memo.h"

#include "core/base/error.h"
#include "core/base/hash.h"

#include <bit>

namespace nodeglass {
namespace {

uint64_t key_hash(const Fact& fact) {
    uint64_t hash = mix(uint64_t(fact.kind), uint64_t(fact.dtype));
    for (const std::optional<Dims>* dims : {&fact.shape, &fact.elements})
        for (const Expr& size : *dims ? std::span<const Expr>(**dims) : std::span<const Expr>())
            hash = mix(hash, size.hash());
    for (int64_t at = 0; fact.array && at < fact.array->size(); ++at)
        hash = mix(hash, std::bit_cast<uint64_t>(fact.array->real(at)));
    return hash;
}

uint64_t key_hash(const NodeData& node, const std::vector<FactPtr>& operands) {
    uint64_t hash = mix(std::bit_cast<uintptr_t>(node.op.get()), node.outputs.size());
    for (const Attr& attribute : node.attributes)
        hash = mix(hash, hash_of(attribute.value));
    for (const FactPtr& operand : operands)
        hash = mix(hash, std::bit_cast<uintptr_t>(operand.get()));
    return hash;
}

} // namespace

FactPtr Memo::intern(Fact fact) {
    // Facts that differ only in what the hash leaves out would make a long list.
    constexpr size_t kMostAlike = 8;
    const uint64_t hash = key_hash(fact);
    size_t alike = 0;
    for (auto [known, end] = facts_.equal_range(hash); known != end; ++known, ++alike)
        if (*known->second == fact)
            return known->second;
    FactPtr made = shared(std::move(fact));
    if (alike < kMostAlike)
        facts_.emplace(hash, made);
    return made;
}

FactPtr Memo::intern(const Tensor& tensor) {
    constexpr uint64_t kMostReadAtOnce = 16;
    const bool is_read =
        tensor.element_count() <= kMostReadAtOnce && tensor.available() && Array::can_hold(tensor.dtype());
    if (!is_read && is_integral(tensor.dtype()) && bit_width(tensor.dtype()) >= 32)
        return shared(Fact::of(tensor));
    std::string key(reinterpret_cast<const char*>(tensor.shape().data()), tensor.shape().size() * sizeof(int64_t));
    key += {char(tensor.dtype()), char(tensor.shape().size()), char(is_read), char(tensor.has_shape())};
    try {
        if (const size_t start = key.size(); is_read) {
            key.resize(start + tensor.byte_size());
            tensor.read_bytes(0, std::span(key).subspan(start));
        }
        FactPtr& fact = tensors_[key];
        if (!fact)
            fact = intern(is_read ? Fact::of(std::make_shared<const Array>(tensor))
                                  : Fact::of(tensor).without_values());
        return fact;
    } catch (const Error&) {
        return intern(Fact::of(tensor).without_values());
    }
}

const std::vector<FactPtr>* Memo::recall(const NodeData& node, const std::vector<FactPtr>& operands) const {
    const auto found = nodes_.find(key_hash(node, operands));
    if (found == nodes_.end())
        return nullptr;
    const Entry& entry = found->second;
    return entry.node->op == node.op && entry.operands == operands && entry.node->attributes == node.attributes &&
                   entry.results.size() == node.outputs.size()
               ? &entry.results
               : nullptr;
}

void Memo::remember(const NodeData& node, const std::vector<FactPtr>& operands, std::vector<FactPtr> results) {
    constexpr size_t kMostEntries = 50'000;
    if (nodes_.size() < kMostEntries)
        nodes_.try_emplace(key_hash(node, operands), Entry{&node, operands, std::move(results)});
}

} // namespace nodeglass
