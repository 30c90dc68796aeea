#include "core/codec/weight_files.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/codec/save_plan.h"
#include "core/codec/transcoded_file.h"
#include "core/io/links.h"
#include "core/platform/utf8_path.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <utility>

namespace nodeglass {
namespace {

bool is_taken(const std::string& path) {
    std::error_code error;
    return std::filesystem::exists(std::filesystem::symlink_status(platform::path_from(path), error));
}

/// Whether a reader will find nothing at `path`, or else `content`.
bool can_hold(const std::string& path, const Rope& content, const SavePlan& plan, const Progress& progress) {
    if (plan.is_reserved(path))
        return false;
    if (const Rope* planned = plan.find(path))
        return content.equals(*planned, progress);
    if (!is_taken(path))
        return true;
    const std::optional<FileStamp> stamp = stamp_of(path);
    return stamp && stamp->size == content.size() && content.equals(content_of(path), progress);
}

bool is_mostly_used(const std::string& sidecar, const std::vector<Tensor>& tensors) {
    uint64_t used = 0;
    for (const Tensor& tensor : tensors)
        used += tensor.byte_size();
    return used >= stamp_of(sidecar).value_or(FileStamp()).size / 10 * 9;
}

} // namespace

WeightFiles::Key WeightFiles::key_of(const Tensor& tensor) {
    return tensor.stored() ? Key(tensor.stored().file.get(), tensor.stored().begin) : Key(&tensor.shape(), 0);
}

WeightFiles::WeightFiles(const ModelData& model, const std::string& path, Moving moving, SavePlan& plan,
                         const Progress& progress)
    : path_(path), real_path_(follow_links(path)) {
    // Runtimes read small tensors, such as shapes, before they know where the model is.
    constexpr uint64_t kSmallestMoved = 1024;
    if (moving == Moving::AllIn) {
        take_in(tensors_of(model));
        return;
    }
    std::map<std::string, std::vector<Tensor>> by_sidecar;
    std::vector<Tensor> absent;
    std::vector<Tensor> loose;
    std::set<Key> seen;
    for (const Tensor& tensor : tensors_of(model)) {
        if (!seen.insert(key_of(tensor)).second)
            continue;
        if (!tensor.location().empty())
            (tensor.available() ? by_sidecar[sidecar_of(tensor)] : absent).push_back(tensor);
        else if (moving != Moving::Nothing && tensor.available() && !tensor.is_sparse() &&
                 tensor.byte_size() >= kSmallestMoved)
            loose.push_back(tensor);
    }
    note_absent(absent, plan);
    for (const auto& [source, tensors] : by_sidecar) {
        if (moving != Moving::AllOut && reaches(tensors[0]))
            continue;
        const bool is_kept_whole =
            moving != Moving::AllOut && (!model.is_edited || is_mostly_used(source, tensors));
        if (is_kept_whole || std::ranges::any_of(tensors, &Tensor::is_sparse))
            copy_whole(tensors[0], plan, progress);
        else
            loose.insert(loose.end(), tensors.begin(), tensors.end());
    }
    pack(loose, plan, progress);
}

void WeightFiles::take_in(const std::vector<Tensor>& tensors) {
    for (const Tensor& tensor : tensors) {
        if (tensor.location().empty())
            continue;
        if (!tensor.available())
            throw InvalidArgumentError(cat("one file would lack ", quote(tensor.name()), ": ", tensor.absence()));
        if (tensor.is_sparse())
            throw InvalidArgumentError(
                cat("the sparse weight ", quote(tensor.name()), " cannot leave its sidecar"));
        packed_[key_of(tensor)] = {};
    }
}

bool WeightFiles::reaches(const Tensor& member) const {
    const std::string source = sidecar_of(member);
    const std::string location = relative_location(member);
    if (!is_same_file(source, find_beside(path_, location)))
        return false;
    // In a download cache, the sidecar is beside the link alone.
    return is_same_file(source, path_beside(real_path_, location)) ||
           is_same_place(path_, original_path(member.stored().file));
}

void WeightFiles::note_absent(const std::vector<Tensor>& tensors, SavePlan& plan) {
    std::set<std::string> locations;
    bool is_told = false;
    for (const Tensor& tensor : tensors) {
        if (!locations.insert(tensor.location()).second)
            continue;
        const std::string target = find_beside(path_, relative_location(tensor));
        const bool stays = is_same_place(target, sidecar_of(tensor));
        if (!stays && !std::exchange(is_told, true))
            notices_.push_back("some weights were not copied: " + tensor.absence());
        if (!stays && stamp_of(target))
            notices_.push_back(cat("the saved model reads them from the ", quote(tensor.location()),
                                   " that is there, which may be another model's"));
        // Other weights under its name would be taken for its own.
        if (!stamp_of(target))
            plan.reserve(target);
    }
}

void WeightFiles::copy_whole(const Tensor& member, SavePlan& plan, const Progress& progress) {
    const std::string source = sidecar_of(member);
    const Rope content = content_of(source);
    // Throws if the file is not the one that was opened.
    member.read(0, std::min<uint64_t>(1, member.element_count()));
    const std::string location = store(content, relative_location(member), plan, progress);
    if (location == relative_location(member))
        return;
    renamed_[source] = {location, {}};
    notices_.push_back(
        cat("another file is named ", quote(member.location()), " there, so the weights are in ", quote(location)));
}

void WeightFiles::pack(const std::vector<Tensor>& tensors, SavePlan& plan, const Progress& progress) {
    // A runtime can map a large tensor if it starts on a page.
    constexpr uint64_t kPage = 4096;
    constexpr uint64_t kCacheLine = 64;
    if (tensors.empty())
        return;
    Rope content;
    for (const Tensor& tensor : tensors) {
        const uint64_t alignment = tensor.byte_size() >= 256 * kPage ? kPage : kCacheLine;
        content.add(std::string((alignment - content.size() % alignment) % alignment, '\0'));
        packed_[key_of(tensor)].offset = content.size();
        content.add(tensor);
    }
    const std::string location = store(content, file_name(real_path_) + ".data", plan, progress);
    for (auto& [key, place] : packed_)
        place.location = location;
}

std::string WeightFiles::store(const Rope& content, const std::string& wanted, SavePlan& plan,
                               const Progress& progress) {
    for (int attempt = 1;; ++attempt) {
        std::string location = attempt == 1 ? wanted : cat(wanted, '.', attempt);
        const std::string target = path_beside(real_path_, location);
        const std::string beside_link = path_beside(path_, location);
        const bool is_elsewhere = path_ != real_path_ && !is_same_place(beside_link, target);
        if (!can_hold(target, content, plan, progress) ||
            (is_elsewhere && !can_hold(beside_link, content, plan, progress)))
            continue;
        if (!is_taken(target) && !plan.find(target))
            plan.add_sidecar(target, content);
        if (is_elsewhere && !is_taken(beside_link))
            notices_.push_back(cat(quote(location), " is beside ", printable(real_path_),
                                   ", where the link leads; give other programs that name"));
        return location;
    }
}

const WeightFiles::Place* WeightFiles::place_of(const Tensor& tensor) const {
    if (const auto packed = packed_.find(key_of(tensor)); packed != packed_.end())
        return &packed->second;
    if (renamed_.empty() || tensor.location().empty())
        return nullptr;
    const auto renamed = renamed_.find(sidecar_of(tensor));
    return renamed == renamed_.end() ? nullptr : &renamed->second;
}

void for_each_tensor(const ModelData& model, const std::function<void(const Tensor&)>& visit) {
    model.for_each_graph([&visit](const GraphPath&, const GraphDataPtr& graph) {
        for (const ValueId id : graph->value_ids())
            if (const ValueData& value = graph->value(id); value.origin == ValueOrigin::Constant && value.tensor)
                visit(*value.tensor);
        for (const NodeId id : graph->node_ids())
            for (const BoundTensor& bound : graph->node(id).details().tensors)
                visit(bound.tensor);
    });
}

std::vector<Tensor> tensors_of(const ModelData& model) {
    std::vector<Tensor> tensors;
    for_each_tensor(model, [&tensors](const Tensor& tensor) { tensors.push_back(tensor); });
    return tensors;
}

std::string relative_location(const Tensor& tensor) {
    std::string location = tensor.location();
    std::ranges::replace(location, '\\', '/');
    return location;
}

std::string sidecar_of(const Tensor& tensor) {
    if (tensor.available() && !tensor.data().storage->sidecar_path().empty())
        return tensor.data().storage->sidecar_path();
    return find_beside(original_path(tensor.stored().file), relative_location(tensor));
}

} // namespace nodeglass
