// Stretches of a chain in which the tokens repeat, cut into blocks where no residual passes.
#include "core/base/hash.h"
#include "core/parts/chains.h"

#include <algorithm>
#include <set>

namespace nodeglass {
namespace {

constexpr int kLongestPeriod = 64;

/// The best place to cut before a mark, or after the last.
struct Gap {
    int cut = 0;
    /// How many marks the shortest skip over it spans.
    int tightest = 0;
    /// The value there has several readers.
    bool branches = false;
};

/// `count` blocks of `period` marks each, from the mark `first`.
struct Tiling {
    int first = 0;
    int period = 0;
    int count = 0;
    bool branches = false;

    int end() const { return first + period * count; }
};

class RepeatFinder {
public:
    RepeatFinder(const Survey& survey, const Chains& chains, const Chain& chain)
        : chain_(chain), units_(chains.units) {
        for (const int position : chain.marks) {
            const Unit& unit = unit_at(position);
            const ModelPart* part = unit.part < 0 ? nullptr : &survey.parts.all[size_t(unit.part)];
            const bool strides = part && part->number("stride");
            widths_.push_back(part ? part->number("out").value_or(0) : 0);
            tokens_.push_back(unit.token);
            sizes_.push_back(size_of(survey.stream.shape(unit.output)));
            rises_.push_back(rises_.back() + (part && raises_resolution(*part) ? 1 : 0));
            layers_.push_back(layers_.back() + (unit.is_layer ? 1 : 0));
            strides_.push_back(strides_.back() + (strides ? 1 : 0));
            is_pooling_.push_back(part && part->flag("pools"));
        }
        find_gaps();
    }

    std::vector<Repeat> find() {
        const int count = int(tokens_.size());
        for (int period = 1; period <= std::min(kLongestPeriod, count / 2); ++period) {
            for (int at = period; at < count; ++at) {
                const int begin = at - period;
                while (at < count && tokens_[size_t(at)] == tokens_[size_t(at - period)])
                    ++at;
                for (int first = begin; first < begin + period && first + 2 * period <= at; ++first)
                    tile(first, at, period, at - begin);
            }
        }
        return choose();
    }

private:
    const Unit& unit_at(int position) const { return units_[size_t(chain_.units[size_t(position)])]; }

    /// Symbols are left out, since an exporter may have given each layer its own.
    static uint64_t size_of(const Dims* shape) {
        uint64_t hash = 0;
        for (const Expr& size : shape ? *shape : Dims())
            if (const int64_t number = size.number().value_or(1); number != 1)
                hash += mix(1, uint64_t(number));
        return hash;
    }

    void find_gaps() {
        // Longer ones are those of a U, or around a whole stack.
        constexpr int kLongestSkip = 400;
        const int length = int(chain_.units.size());
        const auto marks_up_to = [this](int position) {
            return int(std::ranges::upper_bound(chain_.marks, position) - chain_.marks.begin());
        };
        std::vector<int> tightest(size_t(length) + 1, INT32_MAX / 2);
        for (const Skip& skip : chain_.skips) {
            const int span = marks_up_to(skip.to) - marks_up_to(skip.from);
            // A sum around a level of a pyramid is no shortcut.
            if (rises_[size_t(marks_up_to(skip.to))] > rises_[size_t(marks_up_to(skip.from))] &&
                strides_[size_t(marks_up_to(skip.to))] > strides_[size_t(marks_up_to(skip.from))])
                continue;
            for (int cut = skip.from + 2; cut <= skip.to && skip.to - skip.from <= kLongestSkip; ++cut)
                tightest[size_t(cut)] = std::min(tightest[size_t(cut)], span);
        }
        for (const Skip& fire : chain_.fires)
            for (int cut = fire.from + 2; cut <= fire.to; ++cut)
                tightest[size_t(cut)] = 1;
        for (size_t mark = 0; mark <= chain_.marks.size(); ++mark) {
            const int first = mark == 0 ? 0 : chain_.marks[mark - 1] + 1;
            const int last = mark == chain_.marks.size() ? length : chain_.marks[mark];
            Gap best{first, -1};
            bool is_pooled = false;
            for (int cut = first; cut <= last; ++cut) {
                // That a mean over the positions has several readers does not make it a piece of the block before.
                is_pooled =
                    cut > first && ((is_pooled && unit_at(cut - 1).sources.size() < 2) || unit_at(cut - 1).reduces);
                const Gap gap{cut, tightest[size_t(cut)],
                              cut > 0 && !is_pooled && unit_at(cut - 1).readers.size() > 1};
                if (std::pair(gap.tightest, gap.branches) > std::pair(best.tightest, best.branches) ||
                    (gap.tightest == best.tightest && !best.branches && cut == best.cut + 1 &&
                     unit_at(cut - 1).is_tail))
                    best = gap;
            }
            gaps_.push_back(best);
        }
    }

    /// A skip over more than half of a stretch lies around it, unless it is as short as a residual block's.
    bool can_cut(int mark, int stretch) const {
        constexpr int kLongestBlock = 6;
        return gaps_[size_t(mark)].tightest > std::max(stretch / 2, std::min(stretch + 2, kLongestBlock));
    }

    /// Whether these marks repeat within themselves, and the flow branches where they do.
    bool is_several_blocks(int first, int period, int stretch) const {
        const auto begin = tokens_.begin() + first;
        for (int part = 1; 2 * part <= period; ++part) {
            if (period % part != 0 || !std::equal(begin + part, begin + period, begin))
                continue;
            for (int at = first + part; at < first + period; at += part)
                if (can_cut(at, stretch) && (gaps_[size_t(at)].branches || period > 2 * part))
                    return true;
        }
        return false;
    }

    /// Whether shorter blocks with residuals repeat across the border between two of these, which would then each
    /// have some of one stack.
    bool splits_a_stack(int border, int period, int stretch) const {
        const auto at = tokens_.begin() + border;
        for (int part = 2; 2 * part < period; ++part)
            if (std::equal(at - part, at, at) && can_cut(border - part, stretch) &&
                can_cut(border + part, stretch) && has_skip(border - part, part) && has_skip(border, part) &&
                !starts_stage(border, border + part, part))
                return true;
        return false;
    }

    bool has_stride(int first, int period) const {
        return strides_[size_t(first) + period] > strides_[size_t(first)];
    }

    /// Attention that pools, with no residual around it, is a step between two stacks and a layer of neither.
    bool is_transition(int first, int period) const {
        for (int mark = first; mark < first + period; ++mark) {
            if (!is_pooling_[size_t(mark)])
                continue;
            const int position = chain_.marks[size_t(mark)];
            const auto skip = std::ranges::lower_bound(chain_.skips, position, {}, &Skip::to);
            if (skip == chain_.skips.end() || skip->from >= position)
                return true;
        }
        return false;
    }

    bool has_skip(int first, int period) const {
        const auto skip = std::ranges::lower_bound(chain_.skips, gaps_[size_t(first)].cut, {}, &Skip::to);
        return skip != chain_.skips.end() && skip->to < gaps_[size_t(first) + period].cut;
    }

    /// Whether the block at this mark is unlike the one before it, in its resolution or width or by lacking a
    /// residual.
    bool starts_stage(int at, int end, int period) const {
        const auto last = size_t(at + period - 1);
        const auto before = size_t(at - 1);
        // The first of a stage may lack it, but a single layer without one is a stem.
        if (has_skip(at - period, period) != has_skip(at, period) && (period == 1 || !has_skip(at, period)))
            return true;
        if (!has_stride(at, period))
            return sizes_[last] != sizes_[before];
        // Some ResNets have the stride in the last block of a stage, and widen in the next.
        const bool is_last = has_skip(at, period) && widths_[last] != 0 && widths_[last] == widths_[before] &&
                             at + 2 * period <= end && widths_[last + period] != widths_[last] &&
                             !has_stride(at + period, period);
        return !is_last;
    }

    /// Adds the rows of blocks between `first` and `end`.
    void tile(int first, int end, int period, int stretch) {
        if (layers_[size_t(first) + period] == layers_[size_t(first)] ||
            splits_a_stack(first + period, period, stretch))
            return;
        const auto is_free = [&](int mark) { return can_cut(mark, stretch); };
        Tiling row{first, period, 0, true};
        const auto close = [&](int next) {
            if (row.count > 1)
                tilings_.push_back(row);
            row = {next, period, 0, true};
        };
        for (int at = first; at + period <= end; at += period) {
            if (!is_free(at) || !is_free(at + period) || is_several_blocks(at, period, stretch) ||
                is_transition(at, period)) {
                close(at + period);
                continue;
            }
            if (row.count > 0 && starts_stage(at, end, period))
                close(at);
            row.branches &= row.count == 0 || gaps_[size_t(at)].branches;
            ++row.count;
        }
        close(end);
    }

    /// Those that cover the most come first; among equals, those whose blocks start where the flow branches, and
    /// then the shortest blocks.
    std::vector<Repeat> choose() {
        std::ranges::stable_sort(tilings_, std::greater(), [](const Tiling& row) {
            return std::tuple(row.period * row.count, row.branches, -row.period);
        });
        std::vector<bool> is_taken(tokens_.size());
        // The marks at which a block starts or ends.
        std::set<int> borders;
        std::vector<Repeat> repeats;
        for (const Tiling& row : tilings_) {
            if (const auto border = borders.upper_bound(row.first); border != borders.end() && *border < row.end())
                continue;
            // A whole block that is itself a repeat was chosen for what its halves lack.
            if (is_taken[size_t(row.first)] && borders.contains(row.first) && borders.contains(row.end()))
                continue;
            Repeat& repeat = repeats.emplace_back(Repeat{{}, is_taken[size_t(row.first)]});
            for (int at = row.first; at <= row.end(); at += row.period) {
                repeat.cuts.push_back(gaps_[size_t(at)].cut);
                borders.insert(at);
            }
            std::fill(is_taken.begin() + row.first, is_taken.begin() + row.end(), true);
        }
        return repeats;
    }

    const Chain& chain_;
    const std::vector<Unit>& units_;
    // By mark.
    std::vector<uint64_t> tokens_;
    std::vector<uint64_t> sizes_;
    /// 0 where it is not known.
    std::vector<int64_t> widths_;
    std::vector<bool> is_pooling_;
    std::vector<Gap> gaps_;
    /// How many of the marks before it raise the resolution, are layers, and have a stride.
    std::vector<int> rises_ = {0};
    std::vector<int> layers_ = {0};
    std::vector<int> strides_ = {0};
    std::vector<Tiling> tilings_;
};

} // namespace

std::vector<Repeat> find_repeats(const Survey& survey, const Chains& chains, const Chain& chain) {
    if (chain.marks.size() < 2)
        return {};
    return RepeatFinder(survey, chains, chain).find();
}

} // namespace nodeglass
