// estimate(), worked out once for each formula: most nodes cost what an earlier one did.
#pragma once

#include "core/cost/cost.h"

namespace nodeglass {

class Estimates {
public:
    double of(const Expr& figure) {
        if (const std::optional<int64_t> number = figure.number())
            return double(*number);
        const auto [known, is_new] = known_.try_emplace(figure);
        if (is_new)
            known->second = estimate(figure);
        return known->second;
    }

private:
    struct Hash {
        size_t operator()(const Expr& figure) const { return figure.hash(); }
    };

    std::unordered_map<Expr, double, Hash> known_;
};

} // namespace nodeglass
