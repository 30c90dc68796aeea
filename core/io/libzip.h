// libzip is loaded at its first use. With the cryptography that it brings, it would be a third of every start.
#pragma once

#include <zip.h>

namespace nodeglass {

/// Throws if the library cannot be loaded, or lacks it.
void* libzip_symbol(const char* name);

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NODEGLASS_ZIP_FUNCTION(name) decltype(&::name) name = decltype(&::name)(libzip_symbol(#name))

struct Libzip {
    NODEGLASS_ZIP_FUNCTION(zip_close);
    NODEGLASS_ZIP_FUNCTION(zip_discard);
    NODEGLASS_ZIP_FUNCTION(zip_error_code_zip);
    NODEGLASS_ZIP_FUNCTION(zip_error_fini);
    NODEGLASS_ZIP_FUNCTION(zip_error_set);
    NODEGLASS_ZIP_FUNCTION(zip_error_strerror);
    NODEGLASS_ZIP_FUNCTION(zip_error_to_data);
    NODEGLASS_ZIP_FUNCTION(zip_fclose);
    NODEGLASS_ZIP_FUNCTION(zip_file_add);
    NODEGLASS_ZIP_FUNCTION(zip_file_get_error);
    NODEGLASS_ZIP_FUNCTION(zip_file_set_mtime);
    NODEGLASS_ZIP_FUNCTION(zip_file_strerror);
    NODEGLASS_ZIP_FUNCTION(zip_fopen_index);
    NODEGLASS_ZIP_FUNCTION(zip_fread);
    NODEGLASS_ZIP_FUNCTION(zip_fseek);
    NODEGLASS_ZIP_FUNCTION(zip_get_num_entries);
    NODEGLASS_ZIP_FUNCTION(zip_open_from_source);
    NODEGLASS_ZIP_FUNCTION(zip_set_file_compression);
    NODEGLASS_ZIP_FUNCTION(zip_source_buffer);
    NODEGLASS_ZIP_FUNCTION(zip_source_buffer_create);
    NODEGLASS_ZIP_FUNCTION(zip_source_free);
    NODEGLASS_ZIP_FUNCTION(zip_source_function_create);
    NODEGLASS_ZIP_FUNCTION(zip_source_keep);
    NODEGLASS_ZIP_FUNCTION(zip_source_open);
    NODEGLASS_ZIP_FUNCTION(zip_source_read);
    NODEGLASS_ZIP_FUNCTION(zip_source_seek_compute_offset);
    NODEGLASS_ZIP_FUNCTION(zip_source_stat);
    NODEGLASS_ZIP_FUNCTION(zip_stat_index);
    NODEGLASS_ZIP_FUNCTION(zip_stat_init);
    NODEGLASS_ZIP_FUNCTION(zip_strerror);
};

const Libzip& libzip();

} // namespace nodeglass
