// The sidecars of a model that is being saved. None that exists is ever written over, since the model that is
// replaced, or any other, may need it.
#pragma once

#include "core/codec/rope.h"
#include "core/graph/model_data.h"

namespace nodeglass {

class SavePlan;

class WeightFiles {
public:
    struct Place {
        /// Empty for the model's own file.
        std::string location;
        /// Empty where a whole sidecar got another name.
        std::optional<uint64_t> offset;
    };

    enum class Moving : uint8_t {
        Nothing,
        /// The weights that are in the model's own file go to a sidecar.
        OwnOut,
        /// So do those of its sidecars.
        AllOut,
        AllIn,
    };

    /// Every weight stays where it is.
    WeightFiles() = default;
    /// Adds to `plan` the sidecars that `model` needs once it is at `path`.
    WeightFiles(const ModelData& model, const std::string& path, Moving moving, SavePlan& plan,
                const Progress& progress);

    /// Null where the model's record of the tensor's bytes stays as it is.
    const Place* place_of(const Tensor& tensor) const;
    bool moves_any() const { return !packed_.empty() || !renamed_.empty(); }
    const std::vector<std::string>& notices() const { return notices_; }

private:
    using Key = std::pair<const void*, uint64_t>;
    static Key key_of(const Tensor& tensor);

    /// Whether the saved model finds the sidecar of `member` where it is.
    bool reaches(const Tensor& member) const;
    void take_in(const std::vector<Tensor>& tensors);
    void note_absent(const std::vector<Tensor>& tensors, SavePlan& plan);
    /// Returns the location, which is `wanted` unless another file has that name.
    std::string store(const Rope& content, const std::string& wanted, SavePlan& plan, const Progress& progress);
    void copy_whole(const Tensor& member, SavePlan& plan, const Progress& progress);
    void pack(const std::vector<Tensor>& tensors, SavePlan& plan, const Progress& progress);

    std::string path_;
    /// The file that `path_` leads to. New sidecars go beside it, and a reader looks beside both.
    std::string real_path_;
    std::map<Key, Place> packed_;
    /// By the path of the sidecar.
    std::map<std::string, Place> renamed_;
    std::vector<std::string> notices_;
};

/// The weights of all its graphs, and the tensors in their attributes.
std::vector<Tensor> tensors_of(const ModelData& model);
void for_each_tensor(const ModelData& model, const std::function<void(const Tensor&)>& visit);
/// The tensor's location as a path below the model's folder.
std::string relative_location(const Tensor& tensor);
/// Where a tensor that has a location was looked for.
std::string sidecar_of(const Tensor& tensor);

} // namespace nodeglass
