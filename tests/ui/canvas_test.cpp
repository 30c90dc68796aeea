#include "core/base/file.h"
#include "tests/ui/driver.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/qt_bridge.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QTableWidget>
#include <QToolButton>

namespace nodeglass::test {
namespace {

Net diamond() {
    return Net()
        .input("x")
        .weight("w", {8, 4})
        .node("stem", "MatMul", {"x", "w"})
        .node("left", "Relu", {"stem"})
        .node("right", "Tanh", {"stem"})
        .node("join", "Add", {"left", "right"})
        .node("soft", "Softmax", {"join"})
        .node("log", "Log", {"soft"})
        .node("neg", "Neg", {"log"})
        .output("neg");
}

bool is_near(Point a, Point b) {
    return std::abs(a.x - b.x) < 1.5 && std::abs(a.y - b.y) < 1.5;
}

} // namespace

class CanvasTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void open_click_read_walk_focus_go_back_export() {
        Driver user(diamond().save());
        QCOMPARE(user.read("Model", "Nodes"), "7");
        user.click(user.box_of("stem"));
        QCOMPARE(user.heading("Node"), "MatMul");
        QCOMPARE(user.read("Node", "In-degree"), "1");
        QCOMPARE(user.read("Node", "Out-degree"), "2");
        QCOMPARE(user.read("Tensors", "b"), "float32");
        QCOMPARE(user.canvas().highlights().lit_lines().size(), 3U);

        user.press(Qt::Key_Down);
        COMPARE_TEXT(user.selected(), "left");
        const bool right_is_right =
            user.place_of(user.box_of("right")).x() > user.place_of(user.box_of("left")).x();
        user.press(right_is_right ? Qt::Key_Right : Qt::Key_Left);
        COMPARE_TEXT(user.selected(), "right");
        user.press(Qt::Key_Down);
        COMPARE_TEXT(user.selected(), "join");

        user.press(QKeySequence("Ctrl+N"));
        QCOMPARE(titles_of(user.scene(), BoxKind::Node),
                 (Names{"MatMul", "Relu", "Tanh", "Add", "Softmax", "Log"}));
        user.press(QKeySequence("Ctrl+E"));
        user.press(Qt::Key_Return);
        const std::string path = temporary_folder() + "/around.svg";
        user.choose_file(path);
        const std::string svg = File(path).head(SIZE_MAX);
        VERIFY_HOLDS(svg, ">+1 more<");
        QVERIFY(svg.find(">Neg<") == std::string::npos);

        user.press(QKeySequence("Alt+Left"));
        QVERIFY(!user.scene().spec.focus);
        user.press(QKeySequence("Alt+Left"));
        COMPARE_TEXT(user.selected(), "right");
        user.press(QKeySequence("Alt+Right"));
        COMPARE_TEXT(user.selected(), "join");
    }

    void a_focus_expands_and_moves() {
        Driver user(diamond().save());
        user.double_click(user.box_of("neg"));
        QCOMPARE(titles_of(user.scene(), BoxKind::Node), (Names{"Softmax", "Log", "Neg"}));
        user.click(box_titled(user.scene(), "+1 more"));
        QCOMPARE(titles_of(user.scene(), BoxKind::Node), (Names{"Add", "Softmax", "Log", "Neg"}));
        const QPoint place = user.place_of(user.box_of("join"));
        user.click(user.box_of("join"));
        QVERIFY(user.box_of("stem") >= 0 && user.box_of("neg") < 0);
        QVERIFY(is_near(from_qt(user.place_of(user.box_of("join"))), from_qt(place)));
        QTest::keyClick(&user.find<QSpinBox>("Hops"), Qt::Key_Down);
        user.settle();
        QVERIFY(user.box_of("stem") < 0);
        user.press(Qt::Key_Escape);
        QCOMPARE(titles_of(user.scene(), BoxKind::Node).size(), 7U);
    }

    void a_box_unfolds_under_the_cursor_and_folds_again() {
        Driver user(transformer(6).save());
        const std::string run = "Residual block ×6";
        user.double_click(box_titled(user.scene(), run));
        QCOMPARE(titles_of(user.scene(), BoxKind::Folded), Names{run});
        const QPoint place = user.place_of(box_titled(user.scene(), run));
        user.double_click(box_titled(user.scene(), run));
        QVERIFY(is_near(from_qt(user.place_of(box_titled(user.scene(), run))), from_qt(place)));
        user.double_click(box_titled(user.scene(), "5 more"));
        QVERIFY(user.box_of("/model/layers.4/Add") != user.box_of("/model/layers.5/Add"));
    }

    void keys_step_through_the_blocks_of_a_stack() {
        Driver user(transformer(6).save());
        user.press(QKeySequence("Ctrl+]"));
        QCOMPARE(user.scene().view.boxes[user.box_of("/model/layers.1/Add")].kind, BoxKind::Node);
        user.press(QKeySequence("Ctrl+["));
        user.press(QKeySequence("Ctrl+["));
        QVERIFY(box_titled(user.scene(), "6 of 6") >= 0 && box_titled(user.scene(), "5 before") >= 0);
    }

    void a_node_of_a_body_is_selected_where_it_is_drawn() {
        const std::string bodies = Net().node("plus", "Abs", {"x"}).output("plus").as_attribute("then_branch") +
                                   Net().node("minus", "Neg", {"x"}).output("minus").as_attribute("else_branch");
        Driver user(Net().input("x").input("flag", {}).node("if", "If", {"flag"}, bodies).output("if").save());
        const std::optional<InnerBox> inner =
            inner_box_of(user.scene(), {GraphPath().child("if", "else_branch"), "minus"});
        const Point place = user.canvas().viewport().to_widget(inner ? inner->rect().centre() : Point());
        QTest::mouseClick(&user.canvas(), Qt::LeftButton, {}, to_qt(place).toPoint());
        user.settle();
        COMPARE_TEXT(user.selected(), "minus");
        QVERIFY(user.scene().spec.graph.is_top());
        user.click(user.box_of("if"));
        user.press(QKeySequence("Ctrl+B"));
        QVERIFY(user.scene().insets.empty());
    }

    void a_focus_can_hide_shape_arithmetic() {
        Driver user(Net()
                        .input("x")
                        .node("sizes", "Shape", {"x"})
                        .node("same", "Reshape", {"x", "sizes"})
                        .output("same")
                        .save());
        user.click(user.box_of("same"));
        user.press(QKeySequence("Ctrl+N"));
        QCOMPARE(titles_of(user.scene(), BoxKind::Node), (Names{"Shape", "Reshape"}));
        user.command("hide shape arithmetic");
        QCOMPARE(titles_of(user.scene(), BoxKind::Node), Names{"Reshape"});
    }

    void the_export_dialog_previews_and_writes_a_figure() {
        Driver user(transformer(6).save());
        user.press(QKeySequence("Ctrl+E"));
        const QString before = user.find<QLabel>("Figure size").text();
        QTest::keyClick(&user.find<QComboBox>("Detail"), Qt::Key_End);
        QTest::keyClick(&user.find<QCheckBox>("Transparent background"), Qt::Key_Space);
        user.settle();
        QVERIFY(user.find<QLabel>("Figure size").text() != before);
        auto& labels = user.find<QTableWidget>("Labels");
        user.click_cell(labels, labels.model()->index(0, 1));
        QTest::keyClick(&labels, Qt::Key_F2);
        QTest::keyClicks(labels.findChild<QLineEdit*>(), "My <model>");
        QTest::keyClick(labels.findChild<QLineEdit*>(), Qt::Key_Return);
        user.settle();
        user.click(user.find<QPushButton>("Export figure"));
        const std::string path = temporary_folder() + "/figure.svg";
        user.choose_file(path);
        const std::string svg = File(path).head(SIZE_MAX);
        VERIFY_HOLDS(svg, ">My &lt;model&gt;<");
        QVERIFY(svg.find("parameters") == std::string::npos &&
                svg.find("<rect x=\"0\" y=\"0\"") == std::string::npos);
    }

    void the_wheel_zooms_at_the_cursor_and_a_drag_pans() {
        Driver user(diamond().save());
        const Point pixel{300, 200};
        const Viewport before = user.canvas().viewport();
        QWheelEvent wheel(to_qt(pixel), user.canvas().mapToGlobal(to_qt(pixel)), {}, {0, 240}, Qt::NoButton, {},
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(&user.canvas(), &wheel);
        QVERIFY(user.canvas().viewport().camera.zoom > 1.3 * before.camera.zoom);
        QVERIFY(is_near(user.canvas().viewport().to_widget(before.to_scene(pixel)), pixel));
        user.drag({5, 5}, {45, 65});
        QVERIFY(is_near(user.canvas().viewport().to_widget(before.to_scene(pixel)), pixel + Point{40, 60}));
        user.press(QKeySequence("Ctrl+0"));
        QVERIFY(user.canvas().viewport().camera == before.camera);
    }

    void a_dragged_box_stays_where_it_is_dropped() {
        Driver user(diamond().save());
        const QPoint from = user.place_of(user.box_of("log"));
        const QPoint other = user.place_of(user.box_of("stem"));
        user.drag(from, from - QPoint(200, 0));
        QVERIFY(is_near(from_qt(user.place_of(user.box_of("log"))), from_qt(from - QPoint(200, 0))));
        QVERIFY(is_near(from_qt(user.place_of(user.box_of("stem"))), from_qt(other)));
    }

    void a_fold_of_last_resort_opens_like_a_scope() {
        Net net;
        for (int number = 0; number < 18; ++number) {
            const std::string x = "x" + std::to_string(number);
            const std::string y = "y" + std::to_string(number);
            net.input(x).node(y, "HardSigmoid", {x}).output(y);
        }
        Driver user(net.save());
        const auto operators = [&user] {
            return int(std::ranges::count(user.scene().view.boxes, BoxKind::Node, &Box::kind));
        };
        QCOMPARE(operators(), 2);
        user.double_click(box_titled(user.scene(), "16 more in parallel"));
        QCOMPARE(operators(), 18);
    }

    void a_double_click_enters_a_body_and_a_crumb_leaves_it() {
        Driver user(sample("branches"));
        user.double_click(user.box_of("/exit/If"));
        COMPARE_TEXT(user.scene().spec.graph.steps.at(0).node, "/exit/If");
        QCOMPARE(titles_of(user.scene(), BoxKind::Input), Names{"/activation/Tanh_output_0"});
        user.click(user.find<QToolButton>("Crumb"));
        QVERIFY(user.scene().spec.graph.is_top());
    }

    void a_stub_leads_to_the_other_end() {
        Driver user(transformer(12).save());
        go_to(user.document(), NodeAddress{{}, "/model/layers.7/attn/Add"});
        user.settle();
        for (const StubbedLine& line : user.scene().view.stubbed) {
            if (line.to == user.box_of("/model/layers.7/attn/Add")) {
                user.click(user.scene().view.lines[user.scene().view.stubs[line.above_reader].line].from);
                break;
            }
        }
        COMPARE_TEXT(user.selected(), "mask");
    }

    void an_edge_can_be_selected() {
        Driver user(diamond().save());
        const Rect& box = user.scene().layout.boxes[user.box_of("soft")];
        QTest::mouseClick(
            &user.canvas(), Qt::LeftButton, {},
            to_qt(user.canvas().viewport().to_widget(Point{box.centre().x, box.bottom() + 10})).toPoint());
        user.settle();
        QCOMPARE(user.read("Node", "Log"), "log");
    }

    void traces_count_their_nodes() {
        Driver user(diamond().save());
        user.click(user.box_of("join"));
        user.command("trace ancestors");
        QCOMPARE(user.find<Banner>("Trace banner").message(), "Tracing 4 ancestors of \"join\"");
        user.click(user.box_of("stem"), Qt::ShiftModifier);
        VERIFY_HOLDS(user.find<Banner>("Trace banner").message().toStdString(), "4 nodes on the paths");
        user.press(Qt::Key_Escape);
        QVERIFY(!user.canvas().highlights().is_tracing());
    }

    void left_to_right_turns_the_drawing_and_the_keys() {
        Driver user(diamond().save());
        user.click(user.box_of("soft"));
        user.press(QKeySequence("Ctrl+L"));
        QVERIFY(user.scene().layout.size.x > user.scene().layout.size.y);
        user.press(Qt::Key_Right);
        COMPARE_TEXT(user.selected(), "log");
    }
};

namespace {
NODEGLASS_SUITE(CanvasTest);
}

} // namespace nodeglass::test

#include "canvas_test.moc"
