#include "core/scene/text_exports.h"

#include <array>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

namespace nodeglass {
namespace {

/// Text that is written as a string of JSON.
struct Quoted {
    std::string_view text;
};

/// Joining each box's text apart would be a sixth of the time of a large export.
class GeometryWriter {
public:
    GeometryWriter(const Scene& scene, const TextSink& sink) : scene_(scene), view_(scene.view), sink_(sink) {}

    void write_all() {
        write(R"({"width": )", scene_.layout.size.x, R"(, "height": )", scene_.layout.size.y);
        if (const Legend& legend = scene_.legend; !legend.title.empty()) {
            write(",\n ", R"("legend": {"title": )", Quoted{legend.title}, R"(, "notes": )");
            write_list(legend.notes, [this](const std::string& note) { write(Quoted{note}); });
            write(R"(, "ticks": )");
            write_list(legend.ticks, [this](const std::string& tick) { write(Quoted{tick}); });
            write("}");
        }
        write(",\n \"boxes\": [");
        for (int box = 0; box < int(view_.boxes.size()); ++box)
            write_box(box);
        write("],\n \"edges\": [");
        is_first_entry_ = true;
        for (int at = 0; at < int(view_.lines.size()); ++at) {
            const Line& line = view_.lines[at];
            const int above = view_.boxes[line.from].stub;
            if (above < 0 || view_.stubs[above].kind != StubKind::From)
                write_edge(line.from, line.to, above >= 0 || view_.boxes[line.to].stub >= 0, at);
        }
        // The short line into a reader is listed once for each edge that it stands for, under that edge's own ends.
        for (const StubbedLine& line : view_.stubbed)
            write_edge(line.from, line.to, true, view_.stubs[line.above_reader].line);
        write("]}");
        flush();
    }

private:
    void start_entry() { write(std::exchange(is_first_entry_, false) ? "\n  " : ",\n  "); }

    void write_box(int at) {
        constexpr std::array<std::string_view, 6> kKinds = {"node", "input", "output", "folded", "frame", "stub"};
        const Box& box = view_.boxes[at];
        const Rect& rect = scene_.layout.boxes[at];
        const Card& card = scene_.cards[at];
        start_entry();
        write(R"({"id": )", at, R"(, "kind": ")", kKinds[size_t(box.kind)], R"(", "label": )", Quoted{card.title},
              R"(, "x": )", rect.x, R"(, "y": )", rect.y, R"(, "w": )", rect.w, R"(, "h": )", rect.h,
              R"(, "parent": )");
        if (box.parent < 0)
            write("null");
        else
            write(box.parent);
        if (box.member.is_scope() && box.kind != BoxKind::Stub) {
            const Scope& scope = view_.outline->scope(box.member.index());
            write(R"(, "scope": )", Quoted{scope.key}, R"(, "note": )", Quoted{scope.note}, R"(, "differs": )",
                  scope.differs ? "true" : "false", R"(, "name": )", Quoted{scope.label}, R"(, "facts": )",
                  Quoted{scope.facts});
        }
        if (card.tint) {
            const auto mark = std::ranges::find(card.rows, Tone::Strong, &CardRow::tone);
            write(R"(, "colour": )", Quoted{colour_text(*card.tint)}, R"(, "mark": )",
                  mark == card.rows.end() ? Quoted() : Quoted{mark->text});
        }
        if (const auto insets = std::ranges::equal_range(scene_.insets, at, {}, &Inset::box); !insets.empty()) {
            write(R"(, "bodies": )");
            write_list(insets, [this](const Inset& inset) { write_inset(inset); });
        }
        write(R"(, "nodes": )");
        write_list(view_.nodes_of(at), [this](NodeId id) { write(Quoted{scene_.flow().graph().node(id).name}); });
        write("}");
    }

    // Recurses over bodies, whose nesting is limited.
    void write_inset(const Inset& inset) {
        write(R"({"name": )", Quoted{inset.title}, R"(, "x": )", inset.corner.x, R"(, "y": )", inset.corner.y,
              R"(, "drawing": )");
        flush();
        GeometryWriter(*inset.scene, sink_).write_all();
        write("}");
    }

    void write_edge(int from, int to, bool is_stub, int line) {
        start_entry();
        write(R"({"from": )", from, R"(, "to": )", to, R"(, "stub": )", is_stub ? "true" : "false");
        if (scene_.is_numbered[line])
            write(R"(, "port": )", int(scene_.link_of(line).port));
        write(R"(, "points": )");
        write_list(scene_.points_of(line), [this](Point point) { write("[", point.x, ", ", point.y, "]"); });
        write("}");
    }

    template <class Items, class WriteItem>
    void write_list(const Items& items, const WriteItem& write_item) {
        write("[");
        bool is_first = true;
        for (const auto& item : items) {
            if (!std::exchange(is_first, false))
                write(", ");
            write_item(item);
        }
        write("]");
    }

    template <class... Parts>
    void write(const Parts&... parts) {
        (add(parts), ...);
    }

    void add(std::string_view text) {
        if (text.size() > kBufferSize)
            return add_past_buffer(text);
        char* const start = room_for(text.size());
        used_ += text.copy(start, text.size());
    }

    /// Its length is known, so that the copy takes an instruction or two.
    template <size_t Size>
    void add(const char (&literal)[Size]) {
        std::memcpy(room_for(Size - 1), literal, Size - 1);
        used_ += Size - 1;
    }

    void add(int number) {
        constexpr size_t kLongest = 11;
        char* const start = room_for(kLongest);
        used_ += size_t(std::to_chars(start, start + kLongest, number).ptr - start);
    }

    void add(double coordinate) {
        char* const start = room_for(kLongestCoordinate);
        used_ += size_t(write_coordinate(start, coordinate) - start);
    }

    void add(Quoted quoted) {
        const auto needs_no_escape = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
        if (std::ranges::all_of(quoted.text, needs_no_escape))
            write("\"", quoted.text, "\"");
        else
            add(nlohmann::json(quoted.text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
    }

    void add_past_buffer(std::string_view text) {
        flush();
        sink_(text);
    }

    char* room_for(size_t size) {
        if (used_ + size > kBufferSize)
            flush();
        return buffer_.data() + used_;
    }

    void flush() { sink_({buffer_.data(), std::exchange(used_, 0)}); }

    static constexpr size_t kBufferSize = 1 << 16;

    const Scene& scene_;
    const View& view_;
    const TextSink& sink_;
    std::vector<char> buffer_ = std::vector<char>(kBufferSize);
    size_t used_ = 0;
    bool is_first_entry_ = true;
};

} // namespace

void write_geometry(const Scene& scene, const TextSink& sink) {
    GeometryWriter(scene, sink).write_all();
    sink("\n");
}

} // namespace nodeglass
