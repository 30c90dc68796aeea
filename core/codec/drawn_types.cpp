// Types as the tools that draw networks spell them.
#include "core/base/text.h"
#include "core/codec/drawn_graphs.h"
#include "core/codec/text_model.h"

#include <algorithm>

namespace nodeglass {
namespace {

DType dtype_of_text(std::string_view text) {
    text = trimmed(text);
    if (text.starts_with("torch."))
        text.remove_prefix(text.find('.') + 1);
    if (text == "i1" || text == "pred")
        return DType::Bool;
    using Prefix = std::pair<std::string_view, std::string_view>;
    for (const auto& [brief, whole] :
         {Prefix("f", "float"), Prefix("bf", "bfloat"), Prefix("i", "int"), Prefix("si", "int"), Prefix("s", "int"),
          Prefix("ui", "uint"), Prefix("u", "uint")})
        if (text.starts_with(brief) && text.size() > brief.size() && is_digit(text[brief.size()]))
            return dtype_named(cat(whole, text.substr(brief.size())));
    return dtype_named(text);
}

bool is_symbol(std::string_view text) {
    return !text.empty() && std::ranges::all_of(lowercase(text), [](char c) {
        return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z');
    });
}

std::optional<Shape> shape_of_text(std::string_view text, char separator) {
    Shape shape;
    text = trimmed(text);
    if (text.ends_with(separator))
        text.remove_suffix(1);
    if (text.empty())
        return shape;
    for (std::string_view size : split(text, separator)) {
        size = trimmed(size);
        if (const std::optional<int64_t> number = integer_of_text(size))
            shape.emplace_back(*number);
        else if (size == "?" || size == "None" || size == "null")
            shape.emplace_back();
        else if (separator == ',' && is_symbol(size))
            shape.emplace_back(std::string(size));
        else
            return std::nullopt;
    }
    return shape;
}

Type tensor_type(DType dtype, std::optional<Shape> shape) {
    return dtype == DType::Unknown && !shape ? Type() : Type{TypeKind::Tensor, dtype, std::move(shape)};
}

} // namespace

Type type_of_text(std::string_view text) {
    text = trimmed(text);
    // A dialect's own tensor, such as "!spirv.arm.tensor<2xi8>", is spelled alike.
    if (const std::string_view head = text.substr(0, text.find('<'));
        (head == "tensor" || head.ends_with(".tensor")) && text.ends_with('>')) {
        text = text.substr(text.find('<') + 1);
        text.remove_suffix(1);
        const size_t sizes = std::min(text.find_first_not_of("0123456789?*x"), text.size());
        return tensor_type(dtype_of_text(text.substr(sizes)), shape_of_text(text.substr(0, sizes), 'x'));
    }
    if (const size_t open = text.find_first_of("[(");
        open != std::string_view::npos && (text.ends_with(']') || text.ends_with(')')))
        return tensor_type(dtype_of_text(text.substr(0, open)),
                           shape_of_text(text.substr(open + 1, text.size() - open - 2), ','));
    return text.empty() ? Type() : tensor_type(dtype_of_text(text), shape_of_text(text, 'x'));
}

} // namespace nodeglass
