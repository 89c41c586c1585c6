/* Symbols' names as people write them. */
#pragma once

/* The name of the function that `symbol` is, leads to or is a part of, as in `llvm::GVNPass::run`:
 * without result, parameters, anonymous namespaces, ABI tags, Rust's hash, and suffixes such as
 * `.cold` and `.isra.0`. Template arguments stay. C++, Rust, D and OCaml are demangled. To be
 * freed. */
char *name_of_function(const char *symbol);
/* Likewise for the name in a class's type information, such as `N4luci8FoldPassE`. */
char *name_of_class(const char *mangled);
