// Writers put the first texts at the end of the file, where a cut takes them. Equal texts are stored once, so the
// place of one that is lost still tells its uses from those of the others.
#pragma once

#include "core/io/protobuf_text.h"

#include <map>

namespace nodeglass::ort {

std::string lost_text(uint64_t place);
bool is_lost(std::string_view text);

/// What the nodes of each domain tell of it, where its name or its opset is lost.
class DomainUses {
public:
    void note(const std::string& domain, const std::string& type, int64_t since_version);
    /// Names each lost domain that has all the operators that are used of it, and imports what the model lacks.
    void mend(TextField& model) const;

private:
    /// The version of each operator, by domain.
    std::map<std::string, std::map<std::string, int64_t>> uses_;
};

} // namespace nodeglass::ort
