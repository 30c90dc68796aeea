#include "core/formats/nnvm/npz.h"

#include "core/base/text.h"
#include "core/codec/reading.h"
#include "core/io/zip_writer.h"
#include "core/tensor/npy.h"
#include "core/tensor/npy_parts.h"

namespace nodeglass::nnvm {
namespace {

constexpr std::string_view kArrayExtension = ".npy";

/// A name with a slash looks like a member of a folder.
std::vector<std::string> members_of(const Archive& archive) {
    std::vector<std::string> members;
    std::vector<std::string> folders = {""};
    for (size_t at = 0; at < folders.size(); ++at)
        for (std::string& name : archive.list(std::string(folders[at])))
            (name.ends_with('/') ? folders : members).push_back(std::move(name));
    return members;
}

} // namespace

void read_npz(const std::shared_ptr<const File>& file, std::vector<TensorData>& arrays) {
    const Archive archive = Archive::of_zip(file);
    for (const std::string& member : members_of(archive)) {
        const uint64_t size = archive.size_of(member).value_or(0);
        const auto content_from = [&](uint64_t offset) { return member_storage(archive, member, offset); };
        const std::string name =
            member.substr(0, member.size() - (member.ends_with(kArrayExtension) ? kArrayExtension.size() : 0));
        try {
            TensorData array = read_npy(name, size, content_from, 0).data();
            array.stored = {file, arrays.size(), arrays.size()};
            arrays.push_back(std::move(array));
        } catch (const Error& error) {
            throw InvalidArgumentError(cat("member ", quote(member), ": ", error.what()));
        }
    }
}

Rope write_npz(const std::vector<Tensor>& tensors) {
    std::vector<ZipMember> members;
    for (const Tensor& tensor : tensors) {
        if (npy_dtype(tensor.dtype()) != tensor.dtype())
            throw InvalidArgumentError(cat("the weight ", quote(tensor.name()), " cannot be stored: a .npz has no ",
                                           to_string(tensor.dtype())));
        std::string bytes = npy_header(tensor);
        const size_t start = bytes.size();
        bytes.resize(start + tensor.byte_size());
        tensor.read_bytes(0, std::span(bytes).subspan(start));
        members.push_back({cat(tensor.name(), kArrayExtension), std::move(bytes)});
    }
    return Rope(zip_of(std::move(members)));
}

} // namespace nodeglass::nnvm
