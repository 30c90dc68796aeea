// The only code that calls the HDF5 library. It runs in a child process, and gets the file's bytes from its parent.
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/keras/hdf5_channel.h"
#include "core/io/loaded_functions.h"
#include "core/platform/program.h"

#include <hdf5.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

namespace nodeglass::keras {
namespace {

constexpr const char* kLibraryName = H5_VERS_MINOR == 10 ? "libhdf5_serial.so.103" : "libhdf5_serial.so";
constexpr size_t kDeepestGroup = 64;
constexpr size_t kMostObjects = 500'000;

/// By the name that HDF5 gives itself, or by Debian's. H5Literate tells one of another generation.
/// Debian's comes second, since it would bring in a libcrypto that is too old for conda-forge's.
void* open_library() {
    for (const std::string& file : {platform::library_file_name("hdf5"), std::string(kLibraryName)})
        if (void* library = platform::load_library(file);
            library && platform::find_symbol(library, NODEGLASS_SYMBOL_NAME(H5Literate)))
            return library;
    return nullptr;
}

struct Library {
    static void* symbol_named(const char* name) {
        static void* const handle = open_library();
        void* const symbol = handle ? platform::find_symbol(handle, name) : nullptr;
        if (!symbol)
            throw InvalidArgumentError(cat("needs the HDF5 library, ", kLibraryName,
                                           ", which cannot be loaded; on Debian, install libhdf5-103-1"));
        return symbol;
    }

    NODEGLASS_LOADED(H5open);
    NODEGLASS_LOADED(H5Aget_space);
    NODEGLASS_LOADED(H5Aget_type);
    NODEGLASS_LOADED(H5Aiterate2);
    NODEGLASS_LOADED(H5Aopen);
    NODEGLASS_LOADED(H5Aread);
    NODEGLASS_LOADED(H5Dget_create_plist);
    NODEGLASS_LOADED(H5Dget_offset);
    NODEGLASS_LOADED(H5Dget_space);
    NODEGLASS_LOADED(H5Dget_type);
    NODEGLASS_LOADED(H5Dread);
    NODEGLASS_LOADED(H5Eset_auto2);
    NODEGLASS_LOADED(H5FDregister);
    NODEGLASS_LOADED(H5Fopen);
    NODEGLASS_LOADED(H5Idec_ref);
    NODEGLASS_LOADED(H5Iget_type);
    NODEGLASS_LOADED(H5Literate);
    NODEGLASS_LOADED(H5Oopen);
    NODEGLASS_LOADED(H5PLset_loading_state);
    NODEGLASS_LOADED(H5P_CLS_FILE_ACCESS_ID_g);
    NODEGLASS_LOADED(H5Pcreate);
    NODEGLASS_LOADED(H5Pget_external_count);
    NODEGLASS_LOADED(H5Pget_layout);
    NODEGLASS_LOADED(H5Pset_driver);
    NODEGLASS_LOADED(H5Sget_simple_extent_dims);
    NODEGLASS_LOADED(H5Sget_simple_extent_npoints);
    NODEGLASS_LOADED(H5Tget_class);
    NODEGLASS_LOADED(H5Tget_ebias);
    NODEGLASS_LOADED(H5Tget_order);
    NODEGLASS_LOADED(H5Tget_precision);
    NODEGLASS_LOADED(H5Tget_sign);
    NODEGLASS_LOADED(H5Tget_size);
    NODEGLASS_LOADED(H5Tis_variable_str);
};

const Library& h5() {
    static const Library library;
    return library;
}

/// An identifier of the library, which is negative after a failure.
class Handle {
public:
    explicit Handle(hid_t id) : id_(id) {}
    ~Handle() {
        if (id_ >= 0)
            h5().H5Idec_ref(id_);
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

class Parent {
public:
    Parent(platform::ParentChannel channel, uint64_t file_size) : channel_(channel), file_size_(file_size) {}

    void send(MessageKind kind, const Fields& fields) const {
        std::string message(sizeof(MessageHeader), '\0');
        for (const std::string& field : fields) {
            const uint64_t size = field.size();
            message.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
        }
        const MessageHeader header{kind, message.size() - sizeof header};
        std::memcpy(message.data(), &header, sizeof header);
        if (!channel_.send(std::as_bytes(std::span(message))))
            std::_Exit(1);
    }

    /// What lies past the end of the file reads as zeros, since the library reads ahead. False if all of it does.
    bool read(uint64_t offset, size_t size, char* out, bool needs_all) {
        if (offset >= file_size_ || (needs_all && size > file_size_ - offset))
            return false;
        std::memset(out, 0, size);
        const uint64_t end = offset + std::min<uint64_t>(size, file_size_ - offset);
        for (uint64_t at = offset; at < end;) {
            const std::string& bytes = page_at(at - at % kHdf5Page);
            at += bytes.copy(out + (at - offset), end - at, at % kHdf5Page);
        }
        return true;
    }

private:
    const std::string& page_at(uint64_t offset) {
        constexpr size_t kMostPages = 2048;
        if (pages_.size() > kMostPages)
            pages_.clear();
        std::string& page = pages_[offset];
        if (page.empty()) {
            page.resize(std::min(kHdf5Page, file_size_ - offset));
            send(MessageKind::Read, {cat(offset), cat(page.size())});
            if (!channel_.receive(std::as_writable_bytes(std::span(page))))
                std::_Exit(1);
        }
        return page;
    }

    platform::ParentChannel channel_;
    uint64_t file_size_;
    std::map<uint64_t, std::string> pages_;
};

/// A driver of our own lets the library read a member of a zip file, and the sound part of a file that is cut off.
struct DriverFile {
    H5FD_t base{};
    haddr_t end = 0;
    Parent* parent = nullptr;
};

hid_t open_through(Parent& parent) {
    static constexpr haddr_t kLastAddress = haddr_t(1) << (8 * sizeof(haddr_t) - 2);
    static DriverFile file;
    file.parent = &parent;
    H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
    driver.version = H5FD_CLASS_VERSION;
    driver.value = H5_VFD_RESERVED;
#endif
    driver.name = "nodeglass";
    driver.maxaddr = kLastAddress;
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.open = [](const char*, unsigned, hid_t, haddr_t) { return &file.base; };
    driver.close = [](H5FD_t*) { return 0; };
    driver.get_eoa = [](const H5FD_t*, H5FD_mem_t) { return file.end; };
    driver.set_eoa = [](H5FD_t*, H5FD_mem_t, haddr_t end) {
        file.end = end;
        return 0;
    };
    driver.get_eof = [](const H5FD_t*, H5FD_mem_t) { return kLastAddress; };
    driver.read = [](H5FD_t*, H5FD_mem_t kind, hid_t, haddr_t offset, size_t size, void* out) {
        return file.parent->read(offset, size, static_cast<char*>(out), kind == H5FD_MEM_DRAW) ? 0 : -1;
    };
    driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) { return -1; };

    h5().H5open();
    h5().H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    // A file must not choose code to be loaded.
    h5().H5PLset_loading_state(0);
    const hid_t access = h5().H5Pcreate(*h5().H5P_CLS_FILE_ACCESS_ID_g);
    if (h5().H5Pset_driver(access, h5().H5FDregister(&driver), nullptr) < 0)
        return -1;
    constexpr unsigned kReadOnly = 0;
    return h5().H5Fopen("file", kReadOnly, access);
}

/// Empty for what is no plain number.
std::string dtype_name_of(hid_t type) {
    const size_t bits = h5().H5Tget_size(type) * 8;
    switch (h5().H5Tget_class(type)) {
    case H5T_INTEGER:
        if (h5().H5Tget_precision(type) != bits)
            return "";
        return cat(h5().H5Tget_sign(type) == H5T_SGN_NONE ? "uint" : "int", bits);
    case H5T_FLOAT: {
        const std::map<std::pair<size_t, size_t>, std::string> by_bias = {
            {{16, 15}, "float16"}, {{16, 127}, "bfloat16"}, {{32, 127}, "float32"}, {{64, 1023}, "float64"}};
        const auto found = by_bias.find({bits, h5().H5Tget_ebias(type)});
        return found == by_bias.end() ? "" : found->second;
    }
    // As h5py and Keras store these two.
    case H5T_ENUM: return bits == 8 ? "bool" : "";
    case H5T_OPAQUE: return bits == 16 ? "bfloat16" : "";
    default: return "";
    }
}

/// The elements of others lie in files that this one names, which are never opened.
bool is_self_contained(hid_t dataset) {
    const Handle creation(h5().H5Dget_create_plist(dataset));
    const H5D_layout_t layout = h5().H5Pget_layout(creation);
    return h5().H5Pget_external_count(creation) == 0 &&
           (layout == H5D_COMPACT || layout == H5D_CONTIGUOUS || layout == H5D_CHUNKED);
}

/// An attribute that is no text has none. False if it is damaged.
bool append_texts(hid_t attribute, Fields& texts) {
    const Handle type(h5().H5Aget_type(attribute));
    const Handle space(h5().H5Aget_space(attribute));
    const hssize_t count = h5().H5Sget_simple_extent_npoints(space);
    const size_t width = h5().H5Tget_size(type);
    if (count < 0 || width == 0 || uint64_t(count) > kLargestMessage / width)
        return false;
    if (count == 0 || h5().H5Tget_class(type) != H5T_STRING)
        return true;
    if (h5().H5Tis_variable_str(type) > 0) {
        // They are freed when the process ends.
        std::vector<char*> pointers(size_t(count), nullptr);
        if (h5().H5Aread(attribute, type, static_cast<void*>(pointers.data())) < 0)
            return false;
        for (const char* text : pointers)
            texts.emplace_back(text ? text : "");
        return true;
    }
    std::string bytes(size_t(count) * width, '\0');
    if (h5().H5Aread(attribute, type, bytes.data()) < 0)
        return false;
    for (size_t at = 0; at < bytes.size(); at += width)
        texts.emplace_back(bytes, at, std::min(std::string_view(bytes).substr(at, width).find('\0'), width));
    return true;
}

class Lister {
public:
    explicit Lister(const Parent& parent) : parent_(parent) {}

    // Recurses over groups, whose nesting is limited.
    void list(hid_t holder, const std::string& name, const std::string& path, size_t depth) {
        if (++objects_ > kMostObjects || depth > kDeepestGroup) {
            parent_.send(MessageKind::Fault, {cat("it passes the limit of ", group_digits(kMostObjects),
                                                  " objects, or of groups nested ", kDeepestGroup, " deep")});
            parent_.send(MessageKind::End, {});
            std::_Exit(0);
        }
        const Handle object(h5().H5Oopen(holder, name.c_str(), H5P_DEFAULT));
        if (object < 0)
            return report("the object", path);
        const H5I_type_t kind = h5().H5Iget_type(object);
        if (kind == H5I_DATASET)
            describe(object, path);
        if (kind != H5I_GROUP)
            return;
        list_attributes(object, path);
        Fields members;
        // Other links may lead to other files.
        const auto note = [](hid_t, const char* member, const H5L_info_t* link, void* names) {
            if (link->type == H5L_TYPE_HARD)
                static_cast<Fields*>(names)->emplace_back(member);
            return 0;
        };
        if (h5().H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &members) < 0)
            report("the members of", path);
        for (const std::string& member : members)
            list(object, member, path.empty() ? member : cat(path, '/', member), depth + 1);
    }

private:
    void report(std::string_view what, const std::string& path) const {
        parent_.send(MessageKind::Fault, {cat(what, ' ', quote('/' + path), " cannot be read")});
    }

    void list_attributes(hid_t group, const std::string& path) const {
        Fields names;
        const auto note = [](hid_t, const char* name, const H5A_info_t*, void* all) {
            static_cast<Fields*>(all)->emplace_back(name);
            return 0;
        };
        if (h5().H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, note, &names) < 0)
            report("the attributes of", path);
        for (const std::string& name : names) {
            Fields fields = {path, name};
            if (append_texts(Handle(h5().H5Aopen(group, name.c_str(), H5P_DEFAULT)), fields))
                parent_.send(MessageKind::Attribute, fields);
            else
                report(cat("the attribute ", quote(name), " of"), path);
        }
    }

    void describe(hid_t dataset, const std::string& path) const {
        const Handle type(h5().H5Dget_type(dataset));
        const Handle space(h5().H5Dget_space(dataset));
        std::vector<hsize_t> sizes(H5S_MAX_RANK);
        const int rank = h5().H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
        if (type < 0 || rank < 0)
            return report("the dataset", path);
        const haddr_t offset = h5().H5Dget_offset(dataset);
        Fields fields = {path, is_self_contained(dataset) ? dtype_name_of(type) : "",
                         h5().H5Tget_order(type) == H5T_ORDER_BE ? "big" : "little",
                         offset == HADDR_UNDEF ? "" : cat(offset)};
        for (size_t axis = 0; axis < size_t(rank); ++axis)
            fields.push_back(cat(sizes.at(axis)));
        parent_.send(MessageKind::Dataset, fields);
    }

    const Parent& parent_;
    size_t objects_ = 0;
};

void send_elements(const Parent& parent, hid_t file, const std::string& path, uint64_t size) {
    constexpr size_t kPiece = 1 << 20;
    const Handle dataset(h5().H5Oopen(file, path.c_str(), H5P_DEFAULT));
    const Handle type(h5().H5Dget_type(dataset));
    const Handle space(h5().H5Dget_space(dataset));
    std::string bytes(size, '\0');
    if (!is_self_contained(dataset) ||
        uint64_t(h5().H5Sget_simple_extent_npoints(space)) * h5().H5Tget_size(type) != bytes.size() ||
        h5().H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()) < 0)
        return parent.send(MessageKind::Fault, {"it is damaged, or packed with a filter that HDF5 itself lacks"});
    for (size_t at = 0; at < bytes.size(); at += kPiece)
        parent.send(MessageKind::Elements, {bytes.substr(at, kPiece)});
}

void do_job(const platform::ParentChannel& channel) {
    Hdf5Job job;
    if (!channel.receive(std::as_writable_bytes(std::span(&job, 1))))
        return;
    std::string path(job.path_size, '\0');
    if (!channel.receive(std::as_writable_bytes(std::span(path))))
        return;
    Parent parent(channel, job.file_size);
    if (const hid_t file = open_through(parent); file < 0)
        parent.send(MessageKind::Fault, {"its header cannot be read"});
    else if (path.empty())
        Lister(parent).list(file, "/", "", 0);
    else
        send_elements(parent, file, path, job.dataset_size);
    parent.send(MessageKind::End, {});
}

} // namespace

const platform::Task kHdf5Task("hdf5", do_job);

void load_hdf5_library() {
    h5();
}

} // namespace nodeglass::keras
