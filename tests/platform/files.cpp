// Reading and saving, through the classes that the product puts on the layer.
#include "core/platform/files.h"
#include "core/base/error.h"
#include "core/base/file.h"
#include "core/io/atomic_file.h"
#include "core/io/links.h"
#include "core/platform/memory_file.h"
#include "tests/platform/check.h"

#include <atomic>
#include <fstream>
#include <optional>
#include <thread>

namespace nodeglass::test {
namespace {

namespace fs = std::filesystem;

std::string read_from(const File& file, uint64_t offset, size_t size) {
    std::string bytes(size, '?');
    file.read(offset, bytes);
    return bytes;
}

template <class Action>
bool is_refused(const Action& action, std::string_view words) {
    try {
        action();
    } catch (const FileError& error) {
        return std::string_view(error.what()).find(words) != std::string_view::npos;
    }
    return false;
}

int64_t entries_in_folder() {
    return std::distance(fs::directory_iterator(standard_path(path_of(""))), {});
}

TEST(names_are_utf8_and_bytes_are_not_translated) {
    const std::string bytes("a\nb\r\n\x1a\0z", 8);
    write_file(path_of("сеть 🙂.onnx"), bytes);
    CHECK(fs::directory_iterator(standard_path(path_of("")))->path().filename() == u"сеть 🙂.onnx");
    CHECK(content_of(path_of("сеть 🙂.onnx")) == bytes);
    CHECK(File(path_of("сеть 🙂.onnx")).head(100) == bytes);
}

TEST(a_path_may_be_longer_than_260_characters) {
    const std::string folder = path_of(std::string(200, 'f'));
    const std::string path = folder + '/' + std::string(200, 'n');
    CHECK(!platform::make_folder(folder));
    write_file(path, "old");
    write_file(path, "far");
    CHECK(File(path).head(9) == "far");
    CHECK(platform::remove_folder(folder));
    CHECK(!platform::remove_file(path) && !platform::remove_folder(folder));
}

TEST(offsets_pass_four_gibibytes) {
    constexpr uint64_t kGap = uint64_t(5) << 30;
    AtomicFile output(path_of("large"));
    output.write("head");
    output.skip(kGap);
    output.write("tail");
    output.commit();
    CHECK(fs::file_size(standard_path(path_of("large"))) == kGap + 8);
    const File file(path_of("large"));
    CHECK(file.size() == kGap + 8);
    CHECK(read_from(file, kGap + 2, 6) == std::string("\0\0tail", 6));
    CHECK(read_from(file, uint64_t(1) << 32, 4) == std::string(4, '\0'));
    CHECK(is_refused([&] { read_from(file, kGap + 6, 3); }, "ends at byte 5368709128"));
    CHECK(is_refused([&] { read_from(file, kGap + 99, 1); }, "ends at byte"));
}

TEST(threads_read_one_file_at_their_own_offsets) {
    put(path_of("a"), "0123456789");
    const File file(path_of("a"));
    std::atomic<int> right = 0;
    std::vector<std::thread> readers;
    for (int digit = 0; digit < 4; ++digit)
        readers.emplace_back([&, digit] {
            for (int round = 0; round < 200; ++round)
                right += read_from(file, digit, 1) == std::to_string(digit) ? 1 : 0;
        });
    for (std::thread& reader : readers)
        reader.join();
    CHECK(right == 800);
}

TEST(only_a_regular_file_is_read) {
    const std::string device = kIsWindows ? "NUL" : "/dev/null";
    CHECK(is_refused([] { File(path_of("none")).size(); }, "No such file"));
    CHECK(is_refused([] { File(path_of("")).size(); }, "is a folder"));
    CHECK(is_refused([&] { File(device).size(); }, "is not a regular file"));
    CHECK(!stamp_of(path_of("none")) && !stamp_of(path_of("")) && !stamp_of(device) && !stamp_of(""));
    CHECK(is_stream(device) && !is_stream(path_of("")) && !is_stream(path_of("none")));
    write_file(device, "gone");
}

TEST(a_change_in_place_is_noticed) {
    put(path_of("a"), "one");
    const fs::path path = standard_path(path_of("a"));
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(2));
    const File file(path_of("a"));
    CHECK(stamp_of(path_of("a")) == file.stamp());
    put(path_of("a"), "two");
    CHECK(is_refused([&] { file.head(3); }, "has changed on disk"));
}

TEST(a_file_that_is_open_is_replaced_and_its_reader_keeps_the_old_one) {
    put(path_of("a"), "old");
    {
        const File reader(path_of("a"));
        write_file(path_of("a"), "new");
        CHECK(content_of(path_of("a")) == "new" && reader.head(9) == "old");
        CHECK(stamp_of(path_of("a"))->inode != reader.stamp().inode);
    }
    CHECK(entries_in_folder() == 1);
}

TEST(without_a_commit_nothing_changes) {
    put(path_of("a"), "old");
    {
        FileBatch batch;
        batch.add(path_of("a")).write("new");
        batch.add_sidecar(path_of("x/y/weights")).write("new");
    }
    CHECK(content_of(path_of("a")) == "old" && entries_in_folder() == 1);
}

TEST(a_batch_replaces_several_open_files_and_makes_folders) {
    put(path_of("a"), "old a");
    put(path_of("b"), "old b");
    {
        const File a(path_of("a"));
        const File b(path_of("b"));
        FileBatch batch;
        batch.add(path_of("a")).write("new a");
        batch.add(path_of("b")).write("new b");
        batch.add_sidecar(path_of("x/y/c")).write("new c");
        CHECK(batch.commit().empty());
        CHECK(a.head(9) == "old a" && b.head(9) == "old b");
    }
    CHECK(content_of(path_of("a")) == "new a" && content_of(path_of("b")) == "new b");
    CHECK(content_of(path_of("x/y/c")) == "new c" && entries_in_folder() == 3);
}

TEST(a_batch_that_fails_at_its_last_name_takes_the_others_back) {
    {
        FileBatch batch;
        batch.add(path_of("a")).write("new");
        batch.add(path_of("b")).write("new");
        fs::create_directory(standard_path(path_of("b")));
        CHECK(is_refused([&] { batch.commit(); }, "b: cannot be written"));
    }
    CHECK(fs::is_directory(standard_path(path_of("b"))) && entries_in_folder() == 1);
}

TEST(a_file_that_is_read_only_is_kept) {
    put(path_of("a"), "old");
    const fs::path path = standard_path(path_of("a"));
    fs::permissions(path, fs::perms::owner_read);
    if (std::ofstream(path, std::ios::app))
        throw Skipped{"this user may write any file"};
    CHECK(is_refused([] { write_file(path_of("a"), "new"); }, "Permission denied"));
    CHECK(content_of(path_of("a")) == "old");
    fs::permissions(path, fs::perms::owner_all);
}

TEST(a_name_that_is_taken_is_not_created_again) {
    put(path_of("a"), "old");
    platform::Descriptor file = -1;
    CHECK(platform::create_file(path_of("a"), file) == std::errc::file_exists && file < 0);
    CHECK(platform::create_private_file(path_of("a"), file) == std::errc::file_exists);
    CHECK(platform::create_successor(path_of("a"), path_of("a"), file) == std::errc::file_exists);
    CHECK(content_of(path_of("a")) == "old");
}

TEST(a_hard_link_is_the_same_file) {
    put(path_of("a"), "same");
    put(path_of("c"), "same");
    CHECK(!platform::make_hard_link(path_of("a"), path_of("b")));
    CHECK(is_same_file(path_of("a"), path_of("b")) && !is_same_file(path_of("a"), path_of("c")));
    CHECK(is_refused([] { refuse_to_overwrite(path_of("b"), path_of("a")); }, "is the model itself"));
    refuse_to_overwrite(path_of("c"), path_of("a"));
    CHECK(!is_same_place(path_of("a"), path_of("b")) && is_same_place(path_of("c"), path_of("./c")));
}

TEST(a_tree_is_removed_but_not_what_its_links_lead_to) {
    fs::create_directories(standard_path(path_of("tree/дом/inner")));
    fs::create_directory(standard_path(path_of("kept")));
    put(path_of("tree/дом/a"), "a");
    put(path_of("kept/b"), "b");
    CHECK(!platform::make_symbolic_link("../kept", path_of("tree/link")) == platform::can_make_symbolic_links());
    platform::remove_tree(path_of("tree"));
    CHECK(entries_in_folder() == 1 && content_of(path_of("kept/b")) == "b");
}

TEST(a_memory_file_outlasts_its_maker_for_a_reader_and_leaves_no_name) {
    std::optional<File> reader;
    {
        const platform::MemoryFile file("content");
        CHECK(!file.error());
        reader.emplace(file.path());
    }
    CHECK(reader->head(99) == "content");
    const std::string path = reader->path();
    reader.reset();
    CHECK(!stamp_of(path));
}

} // namespace
} // namespace nodeglass::test
