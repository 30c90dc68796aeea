// libzip is loaded at its first use. With the cryptography that it brings, it would be a third of every start.
#pragma once

#include "core/io/loaded_functions.h"

#include <zip.h>

namespace nodeglass {

struct Libzip {
    static void* symbol_named(const char* name);

    NODEGLASS_LOADED(zip_close);
    NODEGLASS_LOADED(zip_discard);
    NODEGLASS_LOADED(zip_error_code_zip);
    NODEGLASS_LOADED(zip_error_fini);
    NODEGLASS_LOADED(zip_error_set);
    NODEGLASS_LOADED(zip_error_strerror);
    NODEGLASS_LOADED(zip_error_to_data);
    NODEGLASS_LOADED(zip_fclose);
    NODEGLASS_LOADED(zip_file_add);
    NODEGLASS_LOADED(zip_file_get_error);
    NODEGLASS_LOADED(zip_file_set_mtime);
    NODEGLASS_LOADED(zip_file_strerror);
    NODEGLASS_LOADED(zip_fopen_index);
    NODEGLASS_LOADED(zip_fread);
    NODEGLASS_LOADED(zip_fseek);
    NODEGLASS_LOADED(zip_get_num_entries);
    NODEGLASS_LOADED(zip_open_from_source);
    NODEGLASS_LOADED(zip_set_file_compression);
    NODEGLASS_LOADED(zip_source_buffer);
    NODEGLASS_LOADED(zip_source_buffer_create);
    NODEGLASS_LOADED(zip_source_free);
    NODEGLASS_LOADED(zip_source_function_create);
    NODEGLASS_LOADED(zip_source_keep);
    NODEGLASS_LOADED(zip_source_open);
    NODEGLASS_LOADED(zip_source_read);
    NODEGLASS_LOADED(zip_source_seek_compute_offset);
    NODEGLASS_LOADED(zip_source_stat);
    NODEGLASS_LOADED(zip_stat_index);
    NODEGLASS_LOADED(zip_stat_init);
    NODEGLASS_LOADED(zip_strerror);
};

const Libzip& libzip();

} // namespace nodeglass
