#include "core/io/cut_zip.h"

#include <algorithm>
#include <vector>

namespace nodeglass {
namespace {

constexpr uint64_t kInZip64 = 0xffffffff;

struct LocalMember {
    std::string name;
    uint64_t start = 0;
    uint64_t method = 0;
    uint64_t checksum = 0;
    uint64_t packed = 0;
    uint64_t unpacked = 0;
};

/// Fewer where the file ends.
std::string bytes_up_to(const File& file, uint64_t offset, uint64_t count) {
    std::string bytes(offset < file.size() ? std::min(count, file.size() - offset) : 0, '\0');
    if (!bytes.empty())
        file.read(offset, bytes);
    return bytes;
}

/// Little-endian, and with zeros for what is not there.
uint64_t field_at(std::string_view bytes, size_t offset, size_t width) {
    uint64_t number = 0;
    for (size_t at = offset + width; at-- > offset;)
        number = number << 8U | (at < bytes.size() ? uint8_t(bytes[at]) : 0);
    return number;
}

/// Each is a number and its width.
void append_fields(std::string& bytes, std::initializer_list<std::pair<uint64_t, int>> fields) {
    for (const auto& [number, width] : fields)
        for (int at = 0; at < width; ++at)
            bytes += char(number >> (8 * at));
}

void read_long_sizes(std::string_view extras, LocalMember& member) {
    for (size_t at = 0; at + 4 <= extras.size(); at += 4 + field_at(extras, at + 2, 2)) {
        if (field_at(extras, at, 2) == 1 && member.packed == kInZip64) {
            member.unpacked = field_at(extras, at + 4, 8);
            member.packed = field_at(extras, at + 12, 8);
        }
    }
}

/// A writer that streams puts the sizes after the bytes. Gives where the next member starts, or 0 if they are lost.
uint64_t read_trailing_sizes(const File& file, uint64_t content, LocalMember& member) {
    constexpr std::string_view kMark = "PK\x07\x08";
    constexpr uint64_t kChunk = 1 << 12;
    constexpr size_t kLongForm = 24;
    constexpr size_t kShortForm = 16;
    for (uint64_t offset = content; offset < file.size(); offset += kChunk) {
        const std::string bytes = bytes_up_to(file, offset, kChunk + kLongForm);
        for (size_t at = bytes.find(kMark); at < kChunk && at + kShortForm <= bytes.size();
             at = bytes.find(kMark, at + 1)) {
            const uint64_t packed = offset + at - content;
            if (field_at(bytes, at + 8, 4) != packed % (kInZip64 + 1))
                continue;
            const bool is_long = at + kLongForm <= bytes.size() && bytes.compare(at + kShortForm, 2, "PK") != 0;
            member.checksum = field_at(bytes, at + 4, 4);
            member.packed = packed;
            member.unpacked = is_long ? field_at(bytes, at + 16, 8) : field_at(bytes, at + 12, 4);
            return offset + at + (is_long ? kLongForm : kShortForm);
        }
    }
    return 0;
}

std::vector<LocalMember> local_members(const File& file) {
    constexpr uint64_t kHeader = 30;
    constexpr uint64_t kSizesTrail = 8;
    std::vector<LocalMember> members;
    for (uint64_t start = 0;;) {
        const std::string header = bytes_up_to(file, start, kHeader);
        const uint64_t name_size = field_at(header, 26, 2);
        const uint64_t content = start + kHeader + name_size + field_at(header, 28, 2);
        if (!header.starts_with("PK\x03\x04") || content > file.size())
            return members;
        const std::string rest = bytes_up_to(file, start + kHeader, content - start - kHeader);
        LocalMember member{rest.substr(0, name_size), start,
                           field_at(header, 8, 2),    field_at(header, 14, 4),
                           field_at(header, 18, 4),   field_at(header, 22, 4)};
        read_long_sizes(std::string_view(rest).substr(name_size), member);
        if ((field_at(header, 6, 2) & kSizesTrail) != 0)
            start = read_trailing_sizes(file, content, member);
        else
            start = member.packed <= file.size() - content ? content + member.packed : 0;
        if (start != 0) {
            members.push_back(std::move(member));
            continue;
        }
        member.checksum = 0;
        member.packed = member.unpacked = file.size() - content;
        if (member.method == 0)
            members.push_back(std::move(member));
        return members;
    }
}

} // namespace

/// In the form of ZIP64, which holds any size.
std::string rebuilt_directory(const File& file) {
    constexpr uint64_t kVersion = 45;
    const std::vector<LocalMember> members = local_members(file);
    std::string bytes;
    for (const LocalMember& member : members) {
        bytes += "PK\x01\x02";
        append_fields(bytes,
                      {{kVersion, 2}, {kVersion, 2}, {0, 2}, {member.method, 2}, {0, 4}, {member.checksum, 4}});
        append_fields(
            bytes, {{kInZip64, 4}, {kInZip64, 4}, {member.name.size(), 2}, {28, 2}, {0, 6}, {0, 4}, {kInZip64, 4}});
        bytes += member.name;
        append_fields(bytes, {{1, 2}, {24, 2}, {member.unpacked, 8}, {member.packed, 8}, {member.start, 8}});
    }
    const uint64_t size = bytes.size();
    bytes += "PK\x06\x06";
    append_fields(bytes, {{44, 8},
                          {kVersion, 2},
                          {kVersion, 2},
                          {0, 8},
                          {members.size(), 8},
                          {members.size(), 8},
                          {size, 8},
                          {file.size(), 8}});
    bytes += "PK\x06\x07";
    append_fields(bytes, {{0, 4}, {file.size() + size, 8}, {1, 4}});
    bytes += "PK\x05\x06";
    append_fields(bytes, {{0, 4}, {kInZip64, 4}, {kInZip64, 4}, {kInZip64, 4}, {0, 2}});
    return bytes;
}

} // namespace nodeglass
