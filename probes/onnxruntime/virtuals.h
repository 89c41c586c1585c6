// Redirects a virtual method in libraries that are already loaded. They need no symbols, only the
// type information that the Itanium C++ ABI prescribes.
#pragma once

// Points the first pure virtual method of the class `base`, a mangled name, at `replacement` in
// each class that derives from it singly. Does nothing where there is no such class.
void redirect_pure_virtual(const char *base, void *replacement);

// What the class of `object` had there.
void *redirected_method(const void *object);
