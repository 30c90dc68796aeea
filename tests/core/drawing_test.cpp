#include "core/base/error.h"
#include "core/base/text.h"
#include "core/scene/text_exports.h"
#include "tests/support/builder.h"
#include "tests/support/drawing.h"
#include "tests/support/suite.h"

#include <QThread>
#include <QXmlStreamReader>

#include <thread>

namespace nodeglass::test {
namespace {

std::string svg_of(const Scene& scene) {
    std::string svg;
    write_svg(scene, light_theme(), [&svg](std::string_view text) { svg += text; });
    return svg;
}

ViewSpec around(const std::string& node, int hops, Direction direction = Direction::Both) {
    ViewSpec spec;
    spec.focus = Focus{node, hops, direction};
    return spec;
}

} // namespace

class DrawingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void random_graphs_are_drawn_soundly_at_every_depth() {
        for (unsigned seed = 0; seed < 24; ++seed) {
            const Graph graph = random_net(seed, seed < 22 ? 10 + 5 * int(seed) : 700).load();
            for (const int depth : {0, 1, 2, ViewSpec::kAllDepths}) {
                ViewSpec spec = at_depth(depth);
                spec.left_right = seed % 4 == 3;
                COMPARE_TEXT(cat(seed, ' ', fault_in(*draw(graph, spec))), cat(seed, ' '));
            }
        }
    }

    void dense_blocks_are_drawn_soundly() {
        for (const int layers : {5, 9, 14, 21, 30}) {
            for (const bool is_read_at_the_end : {false, true}) {
                Net net = Net().input("x");
                Names features = {"x"};
                for (int i = 0; i < layers; ++i) {
                    const std::string scope = cat("/block/layer.", i, '/');
                    net.node(scope + "Sum", "Sum", features).node(scope + "Relu", "Relu", {scope + "Sum"});
                    features.push_back(scope + "Relu");
                }
                const Graph graph =
                    net.node("end", "Sum", is_read_at_the_end ? features : Names{features.back()}).load();
                for (const int depth : {1, 2, ViewSpec::kAllDepths})
                    COMPARE_TEXT(cat(layers, ' ', fault_in(*draw(graph, at_depth(depth)))), cat(layers, ' '));
            }
        }
    }

    void parallel_edges_arrive_apart_in_port_order() {
        const ScenePtr scene = draw(Net()
                                        .input("x")
                                        .node_with_outputs("split", "Split", {"x"}, {"p", "q"})
                                        .node("cat", "Concat", {"q", "p", "q"})
                                        .load());
        std::map<uint32_t, double> arrival;
        for (int line = 0; line < int(scene->view.lines.size()); ++line)
            if (scene->view.lines[line].to == box_titled(*scene, "Concat"))
                arrival[scene->link_of(line).port] = scene->points_of(line).back().x;
        QVERIFY(arrival.at(0) + 5 < arrival.at(1) && arrival.at(1) + 5 < arrival.at(2));
    }

    void a_mask_becomes_stubs_and_a_residual_stays_a_line() {
        const ScenePtr scene = draw(transformer(16).load(), at_depth(ViewSpec::kAllDepths));
        QCOMPARE(scene->view.stubbed.size(), 16U);
        for (const StubbedLine& line : scene->view.stubbed)
            COMPARE_TEXT(scene->cards[line.from].title, "mask");
    }

    void a_very_long_edge_becomes_stubs() {
        Net net = Net().input("n0");
        for (int i = 1; i <= 100; ++i)
            net.node(cat('n', i), "Relu", {cat('n', i - 1)});
        const ScenePtr scene = draw(net.node("end", "Add", {"n1", "n100"}).load(), at_depth(ViewSpec::kAllDepths));
        QCOMPARE(titles_of(*scene, BoxKind::Stub), (Names{"n1 → 1 reader", "n1"}));
    }

    void a_focus_shows_its_hops_and_marks_the_rest() {
        const Graph graph = transformer(3).load();
        const ScenePtr both = draw(graph, around("/model/layers.1/attn/Softmax", 1));
        QCOMPARE(titles_of(*both, BoxKind::Node), (Names{"Add", "Softmax", "Sum"}));
        QCOMPARE(titles_of(*both, BoxKind::Stub), (Names{"+2 more", "+1 more", "+2 more"}));
        ViewSpec spec = around("/model/layers.1/attn/Softmax", 1, Direction::Upstream);
        QCOMPARE(titles_of(*draw(graph, spec), BoxKind::Node), (Names{"Add", "Softmax"}));
        spec.focus = Focus{"/model/layers.1/attn/Softmax",
                           1,
                           Direction::Upstream,
                           {{"/model/layers.1/attn/Add", Direction::Upstream}}};
        QCOMPARE(titles_of(*draw(graph, spec), BoxKind::Input), Names{"mask"});
    }

    void a_box_shows_its_settings_weights_and_activation() {
        const std::string fields = in_domain("com.microsoft") + ints_attribute("kernel_shape", {3, 3}) +
                                   ints_attribute("strides", {2, 2}) + string_attribute("activation", "Relu");
        const ScenePtr scene = draw(Net()
                                        .input("x", {1, 2, 9, 9})
                                        .weight("w", {4, 2, 3, 3})
                                        .node("conv", "FusedConv", {"x", "w"}, fields)
                                        .load());
        const Card& card = scene->cards[box_titled(*scene, "FusedConv")];
        COMPARE_TEXT(join(card.rows, "|", [](const CardRow& row) { return row.text + row.value; }),
                     "3×3, stride 2|weight4×2×3×3|+ relu");
        QCOMPARE(card.family, OpFamily::Convolution);
    }

    void a_kernel_that_is_not_stated_is_that_of_the_filter() {
        const std::string fields = ints_attribute("strides", {1, 1}) + ints_attribute("pads", {0, 0, 0, 0});
        const ScenePtr scene = draw(Net()
                                        .input("x", {1, 2, 9, 9})
                                        .weight("w", {4, 2, 3, 5})
                                        .node("conv", "Conv", {"x", "w"}, fields)
                                        .load());
        COMPARE_TEXT(scene->cards[box_titled(*scene, "Conv")].rows.at(0).text, "3×5");
    }

    void a_moved_box_takes_its_lines_along() {
        const Graph graph = Net().input("x").node("a", "Neg", {"x"}).node("b", "Abs", {"a"}).output("b").load();
        const ScenePtr before = draw(graph);
        const int box = box_titled(*before, "Neg");
        ViewSpec spec;
        spec.moved[move_key(*before, box)] = {-300, 5};
        const ScenePtr after = draw(graph, spec);
        const auto offset = [box](const Scene& scene) {
            return scene.layout.boxes[box].centre() - scene.layout.boxes[box_titled(scene, "Abs")].centre();
        };
        QCOMPARE(offset(*after) - offset(*before), (Point{-300, 5}));
        COMPARE_TEXT(fault_in(*after), "");
    }

    void a_failing_worker_still_ends_in_a_drawing_data() {
        QTest::addColumn<QString>("flag");
        for (const char* flag : {"--killed-worker", "--hanging-worker", "--lying-worker"})
            QTest::newRow(flag) << flag;
    }

    void a_failing_worker_still_ends_in_a_drawing() {
        QFETCH(QString, flag);
        Placer placer({{own_executable(), flag.toStdString()}, std::chrono::milliseconds(300)});
        const ScenePtr scene = draw(random_net(4, 120).load(), at_depth(ViewSpec::kAllDepths), &placer);
        QVERIFY(scene->layout.failures > 0);
        VERIFY_HOLDS(scene->notice(), "Graphviz failed");
        COMPARE_TEXT(fault_in(*scene), "");
    }

    void cancelling_does_not_wait_for_a_worker() {
        Placer placer({{own_executable(), "--hanging-worker"}, std::chrono::hours(1)});
        const Piece fork{{{0, 10}, {1, 10}, {1, 10}}, {{0, 1}, {0, 2}}};
        const Progress progress;
        const std::jthread canceller([&progress] {
            QThread::msleep(50);
            progress.cancel();
        });
        size_t failures = 0;
        QVERIFY_THROWS_EXCEPTION(Cancelled, placer.place({&fork}, failures, progress));
    }

    void graphviz_lines_up_ports() {
        Placer placer;
        const Piece piece{{{0, 200}, {1, 40}, {1, 40}}, {{0, 1, 70, 0}, {0, 2, -70, 0}}};
        size_t failures = 0;
        const Placement x = placer.place({&piece}, failures, {}).at(0);
        QCOMPARE(failures, 0U);
        QCOMPARE(std::round(x[1] - x[0]), 70);
        QCOMPARE(std::round(x[2] - x[0]), -70);
    }

    void the_same_input_gives_the_same_svg() {
        const Graph graph = random_net(5, 150).load();
        Placer fresh;
        QVERIFY(svg_of(*draw(graph, at_depth(2))) == svg_of(*draw(graph, at_depth(2), &fresh)));
    }

    void names_stay_text_in_svg() {
        const std::string name = "<b>&amp;\"\x1b[31m\xff";
        QXmlStreamReader reader(
            QByteArray::fromStdString(svg_of(*draw(Net().input(name).node("r", "Relu", {name}).load()))));
        QStringList texts;
        while (!reader.atEnd())
            if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
                texts << reader.readElementText();
        QVERIFY2(!reader.hasError(), qPrintable(reader.errorString()));
        QVERIFY2(texts.contains("<b>&amp;\"\\x1b[31m\\xff"), qPrintable(texts.join('|')));
    }
};

namespace {
NODEGLASS_SUITE(DrawingTest);
}

} // namespace nodeglass::test

#include "drawing_test.moc"
