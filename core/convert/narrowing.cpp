#include "core/convert/narrowing.h"

#include "core/tensor/encode.h"
#include "core/tensor/storage.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <Eigen/Core>

namespace nodeglass {
namespace {

constexpr uint64_t kPiece = 1 << 16;

template <class Float>
void encode(std::span<const double> numbers, double limit, std::string& bytes) {
    const auto smallest = double(float(std::numeric_limits<Float>::denorm_min()));
    const auto largest = double(float(std::numeric_limits<Float>::max()));
    std::vector<Float> encoded;
    encoded.reserve(numbers.size());
    for (double number : numbers) {
        if (std::isfinite(number) && std::abs(number) > largest)
            number = std::copysign(limit, number);
        else if (number != 0 && std::abs(number) < smallest)
            number = std::copysign(smallest, number);
        encoded.emplace_back(float(number));
    }
    bytes.assign(reinterpret_cast<const char*>(encoded.data()), encoded.size() * sizeof(Float));
}

class ConvertedStorage : public Storage {
public:
    ConvertedStorage(Tensor source, DType dtype, double limit)
        : source_(std::move(source)), dtype_(dtype), limit_(limit) {}

    void read(uint64_t offset, std::span<char> out) const override {
        const uint64_t width = bit_width(dtype_) / 8;
        std::vector<double> numbers;
        std::string bytes;
        while (!out.empty()) {
            const uint64_t skipped = offset % width;
            numbers.resize(std::min(kPiece, (skipped + out.size() + width - 1) / width));
            source_.read_doubles(offset / width, numbers);
            if (dtype_ == DType::Float16)
                encode<Eigen::half>(numbers, limit_, bytes);
            else if (dtype_ == DType::BFloat16)
                encode<Eigen::bfloat16>(numbers, limit_, bytes);
            else
                encode<float>(numbers, limit_, bytes);
            const size_t count = bytes.copy(out.data(), out.size(), skipped);
            out = out.subspan(count);
            offset += count;
        }
    }

private:
    Tensor source_;
    DType dtype_;
    double limit_;
};

} // namespace

double largest_of(DType dtype) {
    if (dtype == DType::Float16)
        return float(std::numeric_limits<Eigen::half>::max());
    if (dtype == DType::BFloat16)
        return float(std::numeric_limits<Eigen::bfloat16>::max());
    return std::numeric_limits<float>::max();
}

double mask_limit(DType dtype) {
    constexpr double kShare = 0.458;
    return round_to(dtype, largest_of(dtype) * kShare);
}

bool exceeds(const Tensor& tensor, DType dtype, const Progress& progress) {
    const auto is_past = [largest = largest_of(dtype)](double x) {
        return std::isfinite(x) && std::abs(x) > largest;
    };
    std::vector<double> numbers;
    for (uint64_t first = 0; first < tensor.element_count(); first += kPiece) {
        progress.check();
        numbers.resize(std::min(kPiece, tensor.element_count() - first));
        tensor.read_doubles(first, numbers);
        if (std::ranges::any_of(numbers, is_past))
            return true;
    }
    return false;
}

Tensor in_precision(const Tensor& tensor, DType dtype, double limit) {
    return Tensor(
        {tensor.name(), dtype, tensor.shape(), std::make_shared<const ConvertedStorage>(tensor, dtype, limit)});
}

} // namespace nodeglass
