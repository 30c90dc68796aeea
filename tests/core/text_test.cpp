#include "core/base/text.h"
#include "core/io/text_file.h"
#include "core/overlay/number_table.h"
#include "tests/support/builder.h"
#include "tests/support/suite.h"

#include <QStringEncoder>

#include <array>
#include <cmath>
#include <cstdio>

namespace nodeglass::test {
namespace {

NumberTable table_in(std::string_view text) {
    return read_number_table(temporary_file("numbers.csv", text),
                             [](const std::string& name) { return name == "a" || name == "b"; });
}

std::string printed(double number, int digits) {
    std::array<char, 64> text{};
    std::snprintf(text.data(), text.size(), "%.*g", digits, number);
    return text.data();
}

} // namespace

class TextTest : public QObject {
    Q_OBJECT
private Q_SLOTS:
    void a_stray_byte_is_no_utf8_wherever_it_stands() {
        const std::string plain(20, 'a');
        for (size_t at = 0; at <= plain.size(); ++at) {
            QVERIFY(is_utf8(std::string(plain).insert(at, "é€")));
            QVERIFY(!is_utf8(std::string(plain).insert(at, "\xa9")));
            QVERIFY(!is_utf8(std::string(plain).insert(at, "\xe2\x82")));
        }
    }

    void whole_numbers_are_joined_at_their_extremes() {
        const std::string words(600, 'w');
        COMPARE_TEXT(cat(INT64_MIN, words, ' ', UINT64_MAX),
                     "-9223372036854775808" + words + " 18446744073709551615");
    }

    void a_byte_order_mark_names_the_encoding() {
        const std::string text = "{\"größe\": \"表 😀\"}\r\n";
        for (const QStringConverter::Encoding encoding :
             {QStringConverter::Utf8, QStringConverter::Utf16LE, QStringConverter::Utf16BE,
              QStringConverter::Utf32LE, QStringConverter::Utf32BE}) {
            const QByteArray bytes =
                QStringEncoder(encoding, QStringConverter::Flag::WriteBom)(QString::fromStdString(text));
            QVERIFY(decode_text(bytes.toStdString()) == text);
        }
    }

    void stray_bytes_are_kept_and_shown_as_escapes() {
        QVERIFY(decode_text("\xef\xbb\xbfg\xe9") == "g\xe9");
        QVERIFY(decode_text("").empty());
        // A sequence that is cut short, one that is too long, and a surrogate.
        COMPARE_TEXT(printable("\xe2\x82|\xc0\xaf|\xed\xa0\x80|€"), R"(\xe2\x82|\xc0\xaf|\xed\xa0\x80|€)");
        COMPARE_TEXT(printable("\x1b\u2028"), R"(\x1b\u2028)");
    }

    void eliding_cuts_between_characters() {
        COMPARE_TEXT(elide("😀é€abc€é😀", 7), "😀é€…€é😀");
        COMPARE_TEXT(elide("ééé", 3), "ééé");
    }

    void numbers_are_written_as_printf_does() {
        COMPARE_TEXT(group_digits(0), "0");
        COMPARE_TEXT(group_digits(UINT64_MAX), "18,446,744,073,709,551,615");
        for (const double number : {0.0, -0.0, 0.5, 100.0, 999.5, 1e5, 1e-4, 1e-5, -1234.5678, 1e300, HUGE_VAL})
            for (const int digits : {1, 3, 6, 17})
                COMPARE_TEXT(format_number(number, digits), printed(number, digits));
    }

    void a_table_that_is_not_utf8_says_so() {
        const NumberTable table = table_in("name,\xb5s\na,1.5\n");
        QCOMPARE(table.rows.at(0).numbers.at(0), 1.5);
        VERIFY_HOLDS(table.notices.at(0), "line 1 is not UTF-8");
    }

    void only_digits_are_taken_for_digits() {
        const NumberTable table = table_in("name\tms\na\t\u2212１\u202f２００．５\nb\t10²\n");
        QCOMPARE(table.rows.at(0).numbers.at(0), -1200.5);
        VERIFY_HOLDS(table.notices.at(0), "\"10²\" is no number");
    }
};

namespace {
NODEGLASS_SUITE(TextTest);
}

} // namespace nodeglass::test

#include "text_test.moc"
