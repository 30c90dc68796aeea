// A map from two indices to a number, where most of the first occur with only one second.
#pragma once

#include "core/base/hash.h"

#include <unordered_map>
#include <vector>

namespace nodeglass::layout {

class PairNumbers {
public:
    /// It only saves time to know about how many first indices there are.
    explicit PairNumbers(size_t firsts) : earliest_(firsts) {}

    /// The pair's number, which is `fresh` if it had none, and whether that is so.
    std::pair<int, bool> number_of(int first, int second, int fresh) {
        if (size_t(first) >= earliest_.size())
            earliest_.resize(size_t(first) + 1);
        Entry& entry = earliest_[size_t(first)];
        const bool is_new = entry.number < 0;
        if (is_new)
            entry = {second, fresh};
        if (entry.second == second)
            return {entry.number, is_new};
        const auto [known, is_added] = others_.try_emplace(pair_key(first, second), fresh);
        return {known->second, is_added};
    }

private:
    struct Entry {
        int second = 0;
        int number = -1;
    };

    /// By the first index, which saves hashing.
    std::vector<Entry> earliest_;
    std::unordered_map<uint64_t, int> others_;
};

} // namespace nodeglass::layout
