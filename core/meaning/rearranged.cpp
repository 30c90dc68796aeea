#include "core/meaning/rearranged.h"

#include "core/meaning/compounds.h"

namespace nodeglass {

Local rearranged(Translation& t, const Locals& parts, std::optional<Dims> shape, DType dtype) {
    Locals rows;
    for (const Local part : parts) {
        if (part == Local::None)
            continue;
        const Local typed = dtype == DType::Unknown ? part : converted(t, part, dtype);
        rows.push_back(reshaped(t, rows.empty() ? typed : in_dtype_of(t, typed, rows[0]), {-1}));
    }
    if (rows.empty())
        return t.stand_in(dtype, std::move(shape));
    const Local all = rows.size() == 1 ? rows[0] : t.adapt(OpCode::Concat, rows, {{"axis", 0}});
    return t.adapt(OpCode::Gather, {all, t.stand_in(DType::Int64, std::move(shape))});
}

} // namespace nodeglass
