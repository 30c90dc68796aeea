// Tables of the functions of a library that is loaded at its first use.
#pragma once

/// A name as text, after the library's header has chosen among the versions of that function.
#define NODEGLASS_SYMBOL_NAME(name) NODEGLASS_TEXT_OF(name)
#define NODEGLASS_TEXT_OF(name) #name

/// A member with a function's name and type. Its struct has `static void* symbol_named(const char*)`, which throws
/// if the library cannot be loaded or lacks the function.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NODEGLASS_LOADED(name) decltype(&::name) name = decltype(&::name)(symbol_named(NODEGLASS_TEXT_OF(name)))
