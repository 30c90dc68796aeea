#include "core/formats/ort/lost_texts.h"

#include "core/base/text.h"
#include "core/codec/onnx_fields.h"
#include "core/ops/operator.h"

#include <algorithm>

namespace nodeglass::ort {
namespace {

constexpr std::string_view kLost = "lost@";

std::string domain_with(const std::map<std::string, int64_t>& operators, const std::string& lost) {
    for (const char* domain : {"", "com.microsoft", "ai.onnx.ml"}) {
        const auto is_there = [domain](const auto& use) {
            return !make_operator(use.first, domain, 0)->schema->inputs.empty() || use.first == "Constant";
        };
        if (std::ranges::all_of(operators, is_there))
            return domain;
    }
    return lost;
}

/// ONNX's own domain is the empty text, which is also the name of an omitted operand. Recurses over messages, whose
/// nesting is limited.
void replace_texts(TextField& message, const std::map<std::string, std::string>& found) {
    for (TextField& field : message.fields) {
        if (const auto text = is_lost(field.text) ? found.find(field.text) : found.end(); text != found.end())
            field.text = text->second;
        replace_texts(field, found);
    }
}

} // namespace

std::string lost_text(uint64_t place) {
    return cat(kLost, place);
}

bool is_lost(std::string_view text) {
    return text.starts_with(kLost);
}

void DomainUses::note(const std::string& domain, const std::string& type, int64_t since_version) {
    uses_[domain][type] = since_version;
}

void DomainUses::mend(TextField& model) const {
    std::map<std::string, std::string> found;
    std::map<std::string, int64_t> opsets;
    for (const auto& [domain, operators] : uses_) {
        const std::string name = is_lost(domain) ? found[domain] = domain_with(operators, domain) : domain;
        // Each operator is the same at the newest of their versions as at the opset that is lost.
        for (const auto& [type, version] : operators)
            opsets[name] = std::max({opsets[name], version, int64_t(1)});
    }
    replace_texts(model, found);
    for (const TextField* opset : model.all("opset_import"))
        opsets.erase(opset->find("domain")->text);
    for (const auto& [domain, version] : opsets) {
        TextField& opset = add_message(model, "opset_import");
        add_string(opset, "domain", domain);
        add_word(opset, "version", cat(version));
    }
}

} // namespace nodeglass::ort
