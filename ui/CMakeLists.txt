find_package(PNG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
file(GLOB bundled CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.png ${PROJECT_SOURCE_DIR}/resources/samples/*.onnx)

share_source(lower widgets document models canvas plots views)
share_source(upper dialogs panels actions window)
combine_sources(combined ${sources})
add_library(nodeglass_ui STATIC ${combined} ${headers})
target_compile_options(nodeglass_ui PRIVATE "${least_optimisation}")
set_target_properties(nodeglass_ui PROPERTIES AUTOMOC ON)
qt_add_resources(nodeglass_ui bundled PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${bundled})
file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/*.png)
qt_add_resources(nodeglass_ui manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR}
                 FILES ${manual} ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE)
target_link_libraries(nodeglass_ui PUBLIC nodeglass_core Qt6::Widgets PRIVATE PNG::PNG)
target_compile_definitions(nodeglass_ui PUBLIC QT_NO_KEYWORDS PRIVATE NODEGLASS_VERSION="${PROJECT_VERSION}")
target_precompile_headers(nodeglass_ui PRIVATE <QAbstractItemModel> <QAction> <QApplication> <QPainter> <QTreeView> <QtEvents>
                                               <map> <span> <unordered_map> <variant>)
