#include "core/io/protobuf_wire.h"

#include "core/base/text.h"
#include "core/io/varint.h"

#include <algorithm>
#include <cstring>

namespace nodeglass {
namespace {

[[noreturn]] void fail_truncated(uint64_t file_size) {
    throw WireError("the file stops", file_size, true);
}

/// Out of line, so that the functions that run for every field stay small.
[[noreturn]] void fail_at(const char* cause, uint64_t offset) {
    throw WireError(cause, offset, false);
}

[[noreturn]] void fail_wire_type(uint32_t field, uint64_t offset) {
    throw WireError(cat("field ", field, " has the wrong wire type"), offset, false);
}

} // namespace

WireError::WireError(const std::string& cause, uint64_t offset, bool past_end_of_file)
    : FileError(cat(cause, " at byte ", group_digits(offset))), truncated_(past_end_of_file) {}

void WireSource::slide(uint64_t offset, size_t count) {
    buffer_.resize(std::max<uint64_t>(count, std::min<uint64_t>(window_, size() - offset)));
    start_ = offset;
    file_.read(offset, buffer_);
}

uint64_t WireMessage::any_varint(uint64_t& at, uint64_t end) const {
    const uint64_t limit = std::min(end, source_->size());
    const size_t count = at < limit ? std::min<uint64_t>(kLongestVarint, limit - at) : 0;
    if (count > 0) {
        std::string_view bytes(source_->bytes(at, count), count);
        if (const std::optional<uint64_t> number = take_varint(bytes)) {
            at += count - bytes.size();
            return *number;
        }
    }
    if (at + count >= source_->size() && count < kLongestVarint)
        fail_truncated(source_->size());
    fail_at("a number is malformed", at);
}

bool WireMessage::next() {
    if (at_ > source_->size())
        fail_truncated(source_->size());
    if (at_ >= end_)
        return false;
    const uint64_t start = start_ = at_;
    const uint64_t key = varint(at_, end_);
    if (key >> 3 == 0 || key >> 32 != 0)
        fail_at("a field has an impossible number", start);
    field_ = uint32_t(key >> 3);
    type_ = WireType(key & 7);
    uint64_t length = 0;
    switch (type_) {
    case WireType::Varint: number_ = varint(at_, end_); break;
    case WireType::Fixed64: length = 8; break;
    case WireType::Fixed32: length = 4; break;
    case WireType::Bytes: length = varint(at_, end_); break;
    default: fail_at("a field has an unknown wire type", start);
    }
    if (length > end_ - at_)
        fail_at("a field is longer than the message that holds it", start);
    payload_ = {at_, at_ + length};
    at_ += length;
    return true;
}

void WireMessage::expect(WireType type) const {
    if (type_ != type)
        fail_wire_type(field_, payload_.begin);
}

ByteRange WireMessage::whole_payload() const {
    if (cut_off())
        fail_truncated(source_->size());
    return payload_;
}

int64_t WireMessage::integer() const {
    expect(WireType::Varint);
    return int64_t(number_);
}

float WireMessage::real() const {
    expect(WireType::Fixed32);
    float number = 0;
    std::memcpy(&number, source_->bytes(whole_payload().begin, 4), 4);
    return number;
}

ByteRange WireMessage::bytes() const {
    expect(WireType::Bytes);
    return payload_;
}

std::string_view WireMessage::passing_text() const {
    expect(WireType::Bytes);
    const ByteRange range = whole_payload();
    if (range.size() > kMaxText)
        throw WireError(cat("a text is longer than ", format_bytes(kMaxText)), range.begin, false);
    return {source_->bytes(range.begin, range.size()), range.size()};
}

void WireMessage::append_integers(std::vector<int64_t>& out) const {
    if (type_ != WireType::Bytes)
        return out.push_back(integer());
    for (uint64_t at = payload_.begin; at < payload_.end;)
        out.push_back(int64_t(varint(at, payload_.end)));
}

uint64_t WireMessage::count_integers() const {
    if (type_ != WireType::Bytes) {
        expect(WireType::Varint);
        return 1;
    }
    const ByteRange range = whole_payload();
    uint64_t count = 0;
    for (uint64_t at = range.begin; at < range.end;) {
        const size_t step = std::min<uint64_t>(range.end - at, 1 << 16);
        const char* const bytes = source_->bytes(at, step);
        count += uint64_t(std::count_if(bytes, bytes + step, [](char byte) { return (byte & 0x80) == 0; }));
        at += step;
    }
    return count;
}

void WireMessage::append_fixed(std::string& out, WireType element) const {
    if (type_ != WireType::Bytes)
        expect(element);
    const ByteRange range = whole_payload();
    out.append(source_->bytes(range.begin, range.size()), range.size());
}

} // namespace nodeglass
