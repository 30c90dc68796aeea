// What a box says, and the room that takes.
#pragma once

#include "core/analysis/analysis.h"
#include "core/scene/text_metrics.h"
#include "core/view/view.h"

#include "core/scene/sizes.h"
#include "core/scene/theme.h"

namespace nodeglass {

enum class Tone : uint8_t { Plain, Strong, Muted, Badge, Warning, Error };

/// What a row is about, by which a figure keeps or drops it.
enum class RowKind : uint8_t { Main, Count, Shape, Operand, Body };

struct CardRow {
    /// A row with a value has its text on the left and the value on the right. Others are centred.
    std::string text;
    std::string value;
    Tone tone = Tone::Plain;
    RowKind kind = RowKind::Main;
};

/// The share of one family among the operators of a folded box.
struct FamilyShare {
    OpFamily family = OpFamily::Other;
    float share = 0;
};

/// All of its text is printable and short.
struct Card {
    static constexpr double kTitleHeight = 24;
    static constexpr double kRowHeight = 15;
    static constexpr double kPadding = 10;
    /// The room for the sign that says a box can be opened or folded.
    static constexpr double kSignWidth = 16;
    /// How far the sheets behind a run or a family stick out.
    static constexpr double kStackDepth = 6;
    static constexpr double kStubHeight = 18;
    static constexpr double kLabelHeight = 14;

    std::string title;
    /// Follows the title, muted: a module's name or class.
    std::string subtitle;
    std::vector<CardRow> rows;
    /// The shape on the edges that leave it.
    std::string edge_label;
    std::vector<FamilyShare> mix;
    OpFamily family = OpFamily::Other;
    /// Warning for a block that differs, Error for a problem.
    Tone border = Tone::Plain;
    /// In place of its family's colour, where the scene is coloured.
    std::optional<Colour> tint;
    bool stacked = false;
    /// It unfolds, or has a graph to enter.
    bool opens = false;
    bool shows_mix = true;
    /// Below its rows, for the bodies that are drawn within it.
    Point room;

    double heading_width() const;
    Point size(BoxKind kind) const;
};

/// `path` is that of the view's graph.
std::vector<Card> make_cards(const View& view, const GraphPath& path, const Analysis& analysis);

/// By fact, the label of an edge, and the text of an operand that hidden nodes compute. Most values have the same
/// few.
struct KnownTexts {
    std::unordered_map<const Fact*, std::string> shapes;
    std::unordered_map<const Fact*, std::string> sizes;
};

/// The card of an operator's own box.
Card operator_card(const Outline& outline, int item, const Facts& facts, KnownTexts& known);

/// The node of the graph at `path` that is at the address, or holds the body that is.
std::optional<NodeId> node_around(const NodeAddress& address, const GraphPath& path, const GraphData& graph);
/// The end of its value's name, or how many values it stands for.
std::string stub_name(const GraphData& graph, const Stub& stub);

/// "counter", "carried", by value. Empty for a graph that is no loop's body.
struct LoopRoles {
    std::map<ValueId, std::string> inputs;
    std::map<ValueId, std::string> outputs;
};
LoopRoles loop_roles(const GraphPath& path, const Analysis& analysis);

/// "3×3, stride 2": the settings that tell this operator from others of its type.
std::vector<std::string> key_settings(const GraphData& graph, NodeId id, const Facts& facts);

} // namespace nodeglass
