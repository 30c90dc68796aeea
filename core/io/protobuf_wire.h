// The protobuf wire format, read from a file with 64-bit offsets. Fields that are skipped are never read.
#pragma once

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/io/byte_range.h"

#include <vector>

namespace nodeglass {

/// Bytes that are not a protobuf message.
class WireError : public FileError {
public:
    WireError(const std::string& cause, uint64_t offset, bool past_end_of_file);
    /// The cause is that the file stops.
    bool truncated() const { return truncated_; }

private:
    bool truncated_;
};

/// A window that slides over a file. For one thread.
class WireSource {
public:
    explicit WireSource(const File& file, size_t window = 1 << 16) : file_(file), window_(window) {}

    uint64_t size() const { return file_.size(); }
    /// Valid until the next call. The range must lie within the file.
    const char* bytes(uint64_t offset, size_t count) {
        if (offset < start_ || offset + count > start_ + buffer_.size())
            slide(offset, count);
        return buffer_.data() + (offset - start_);
    }
    /// The byte there and the next. Null if the window would have to slide.
    const uint8_t* pair_at_hand(uint64_t offset) const {
        const bool is_at_hand = offset >= start_ && offset - start_ + 1 < buffer_.size();
        return is_at_hand ? reinterpret_cast<const uint8_t*>(buffer_.data()) + (offset - start_) : nullptr;
    }

private:
    void slide(uint64_t offset, size_t count);

    const File& file_;
    size_t window_;
    uint64_t start_ = 0;
    std::string buffer_;
};

enum class WireType : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

/// Steps through the fields of one message. Every member checks wire types and lengths, and throws WireError.
class WireMessage {
public:
    /// The longest text field. Weights are no text, and have no limit.
    static constexpr uint64_t kMaxText = uint64_t(1) << 31;

    /// `range` may pass the end of the file; reading fails when it gets there.
    WireMessage(WireSource& source, ByteRange range) : source_(&source), at_(range.begin), end_(range.end) {}

    /// Moves to the next field, past whatever is left of this one.
    bool next();
    uint32_t field() const { return field_; }
    WireType wire_type() const { return type_; }
    /// The payload of the field as declared, which in a cut-off file may pass its end.
    ByteRange payload() const { return payload_; }
    /// The field with its key.
    ByteRange whole() const { return {start_, at_}; }
    bool cut_off() const { return payload_.end > source_->size(); }

    int64_t integer() const;
    float real() const;
    std::string text() const { return std::string(passing_text()); }
    /// Valid until anything else is read from the source.
    std::string_view passing_text() const;
    WireMessage message() const { return {*source_, bytes()}; }
    /// The payload of a length-delimited field.
    ByteRange bytes() const;

    /// These take a repeated field both packed and one at a time.
    void append_integers(std::vector<int64_t>& out) const;
    void append_fixed(std::string& out, WireType element) const;
    uint64_t count_integers() const;

private:
    uint64_t varint(uint64_t& at, uint64_t end) const {
        // Nearly every key and length is one byte, or two.
        const uint8_t* const pair = at < end ? source_->pair_at_hand(at) : nullptr;
        if (pair && pair[0] < 0x80) {
            ++at;
            return pair[0];
        }
        if (!pair || pair[1] >= 0x80 || end - at < 2)
            return any_varint(at, end);
        at += 2;
        return (pair[0] & 0x7fU) | uint64_t(pair[1]) << 7U;
    }
    uint64_t any_varint(uint64_t& at, uint64_t end) const;
    void expect(WireType type) const;
    /// The payload, checked to lie within the file.
    ByteRange whole_payload() const;

    WireSource* source_;
    uint64_t at_;
    uint64_t end_;
    uint64_t start_ = 0;
    uint32_t field_ = 0;
    WireType type_ = WireType::Varint;
    uint64_t number_ = 0;
    ByteRange payload_;
};

} // namespace nodeglass
