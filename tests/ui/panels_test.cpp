#include "core/base/file.h"
#include "tests/ui/driver.h"
#include "ui/document/search.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/qt_bridge.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <QToolButton>
#include <QTreeView>

namespace nodeglass::test {

class PanelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void a_panel_is_made_when_it_comes_into_sight_and_leaves_the_canvas_its_size() {
        Driver user(sample("transformer"));
        const QSize canvas = user.canvas().size();
        for (const auto& [name, keys] :
             {std::pair("Nodes", "Alt+2"), std::pair("Hits", "Alt+3"), std::pair("Cost", "Alt+7"),
              std::pair("Problems", "Alt+8"), std::pair("History", "Alt+9")}) {
            QVERIFY(!user.window().findChild<QAbstractItemView*>(name));
            user.press(QKeySequence(keys));
            QVERIFY(user.window().findChild<QAbstractItemView*>(name));
            QCOMPARE(user.canvas().size(), canvas);
        }
    }

    void the_node_panel_marks_defaults_links_neighbours_and_copies() {
        Driver user(
            Net().input("x").node("<b>soft</b>", "Softmax", {"x"}).node("log", "Log", {"<b>soft</b>"}).save());
        user.click(user.box_of("<b>soft</b>"));
        QCOMPARE(user.read("Node", "axis"), "-1  (default)");
        VERIFY_HOLDS(user.cell("Node", "Name").data(Qt::ToolTipRole).toString().toStdString(), "&lt;b&gt;soft");
        auto& view = user.find<QAbstractItemView>("Node");
        user.click_cell(view, user.cell("Node", "Name"));
        user.press(QKeySequence::Copy);
        QCOMPARE(QApplication::clipboard()->text(), "<b>soft</b>");
        user.click_cell(view, user.cell("Node", "Log"));
        COMPARE_TEXT(user.selected(), "log");
    }

    void the_panels_say_what_the_model_and_a_node_are() {
        Driver user(sample("transformer"));
        user.command("Model Panel");
        VERIFY_HOLDS(user.find<QLabel>("Model summary").text().toStdString(), "6 layers");
        VERIFY_HOLDS(user.read("Model", "Transformer layer ×6").toStdString(), "parameters");
        user.press(QKeySequence::Find);
        user.type("part:mlp op:Gelu");
        user.press(Qt::Key_Return);
        QCOMPARE(user.read("Node", "Part of").section(" · ", 0, 0), "Transformer layer");
    }

    void the_tensors_panel_has_statistics_values_and_saves() {
        Driver user(Net().input("x").weight("w", {2, 3}).node("product", "MatMul", {"x", "w"}).save());
        user.click(user.box_of("product"));
        QCOMPARE(user.read("Statistics", "Max"), "5");
        QCOMPARE(user.find<QTableView>("Values").model()->index(1, 1).data(), "4");
        user.click(user.find<QToolButton>("Save for NumPy"));
        user.choose_file(temporary_folder() + "/w.npy");
        QVERIFY(File(temporary_folder() + "/w.npy").head(1000).ends_with(bytes_of<float>({0, 1, 2, 3, 4, 5})));
    }

    void any_element_of_a_billion_can_be_reached() {
        constexpr qint64 kCount = 1000000000;
        QFile sparse(to_qt(temporary_folder() + "/large.data"));
        QVERIFY(sparse.open(QIODevice::WriteOnly) && sparse.seek(kCount - 1) && sparse.putChar(42));
        sparse.close();
        Driver user(
            Net()
                .input("x")
                .initializer(tensor_proto("w", DType::UInt8, {1000, 1000, 1000}, external_data("large.data")))
                .node("add", "Add", {"x", "w"})
                .save(),
            false);
        QTest::mouseClick(&user.canvas(), Qt::LeftButton, {}, user.place_of(user.box_of("add")));
        const auto& values = user.find<QTableView>("Values");
        QTRY_VERIFY(values.model()->rowCount() > 0);
        QTest::keyClicks(&user.find<QLineEdit>("Tensor index"), "999, -1, 999");
        QTest::keyClick(&user.find<QLineEdit>("Tensor index"), Qt::Key_Return);
        QCOMPARE(values.currentIndex().data(), "42");
        QCOMPARE(values.model()->headerData(values.currentIndex().row(), Qt::Vertical), "999,999");
    }

    void the_nodes_table_sorts_filters_and_shares_the_selection() {
        Driver user(transformer(2).save());
        user.press(QKeySequence("Alt+2"));
        auto& table = user.find<QTableView>("Nodes");
        const QHeaderView& header = *table.horizontalHeader();
        for (int turn = 0; turn < 2; ++turn)
            QTest::mouseClick(header.viewport(), Qt::LeftButton, {}, {header.sectionViewportPosition(4) + 20, 5});
        user.settle();
        QCOMPARE(table.model()->index(0, 4).data(), "800");
        QTest::keyClicks(&user.find<QLineEdit>("Nodes filter"), "op:Softmax");
        user.settle();
        QCOMPARE(table.model()->rowCount(), 2);
        user.click_cell(table, table.model()->index(1, 0));
        COMPARE_TEXT(user.selected(), "/model/layers.1/attn/Softmax");
        QCOMPARE(user.scene().view.boxes[user.box_of(user.selected())].kind, BoxKind::Node);
        QCOMPARE(user.heading("Node"), "Softmax");
    }

    void the_outline_mirrors_the_folds() {
        Driver user(transformer(4).save());
        auto& tree = user.find<QTreeView>("Outline");
        const QModelIndex run = tree.model()
                                    ->match(tree.model()->index(0, 0), Qt::DisplayRole,
                                            "layers.0–3  ·  Residual block ×4", 1, Qt::MatchRecursive)
                                    .value(0);
        QVERIFY(run.isValid() && tree.isExpanded(run));
        user.double_click(box_titled(user.scene(), "Residual block ×4"));
        QVERIFY(!tree.isExpanded(run));
        user.click_cell(tree, run);
        QCOMPARE(user.read("Node", "Nodes"), "44");
        user.press(Qt::Key_Right);
        QVERIFY(box_titled(user.scene(), "3 more") >= 0);
    }

    void a_problem_is_announced_and_leads_to_its_node() {
        Driver user(Net().input("x").node("conv1", "Conv", {"x", "w1"}).save());
        VERIFY_HOLDS(user.find<Banner>("Problems banner").message().toStdString(), "\"w1\"");
        user.command("panels problems");
        auto& table = user.find<QTableView>("Problems");
        user.click_cell(table, table.model()->index(0, 0));
        COMPARE_TEXT(user.selected(), "conv1");
    }

    void a_search_marks_folded_hits_and_unfolds_its_way() {
        Driver user(transformer(4).save());
        user.press(QKeySequence::Find);
        user.type("op:softmax");
        QCOMPARE(user.find<QLabel>("Search count").text(), "4 hits");
        QCOMPARE(user.canvas().highlights().hits().find(user.scene().bounds()),
                 (std::vector{user.box_of("/model/layers.0/attn/Softmax"), box_titled(user.scene(), "3 more")}));
        QVERIFY(user.find<QWidget>("minimap").isVisible());
        user.press(Qt::Key_Return);
        user.press(Qt::Key_Return);
        COMPARE_TEXT(user.selected(), "/model/layers.1/attn/Softmax");
        QVERIFY(user.canvas().rect().contains(user.place_of(user.box_of(user.selected()))));
        QCOMPARE(user.find<QTableView>("Hits").currentIndex().row(), 1);
    }

    void a_hit_in_a_body_enters_it() {
        Driver user(sample("branches"));
        user.press(QKeySequence::Find);
        user.type("relu2");
        user.press(Qt::Key_Return);
        COMPARE_TEXT(to_string(user.scene().spec.graph), "/exit/If:else_branch");
    }
};

namespace {
NODEGLASS_SUITE(PanelsTest);
}

} // namespace nodeglass::test

#include "panels_test.moc"
