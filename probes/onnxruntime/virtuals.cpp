#include "virtuals.h"

#include <algorithm>
#include <cstring>
#include <cxxabi.h>
#include <link.h>
#include <map>
#include <sys/mman.h>
#include <typeinfo>
#include <unistd.h>
#include <utility>
#include <vector>

namespace
{

// The part of a library that holds its classes' tables and type information.
struct Segment {
    void **begin, **end;

    // Whether a `kind` of type information lies at `address`.
    bool has(const void *address, const std::type_info &kind) const
    {
        return address >= begin && address <= end - 3 &&
               *static_cast<void *const *>(address) == *reinterpret_cast<void *const *>(&kind);
    }
};

struct Root {
};
struct Child : Root {
};

// The methods of a table follow a zero and the address of the class's type information.
bool is_table_under(const char *base, void **methods, const Segment &segment)
{
    const void *type = methods[-2] ? nullptr : methods[-1];
    while (segment.has(type, typeid(Child)))
        type = static_cast<const abi::__si_class_type_info *>(type)->__base_type;
    return segment.has(type, typeid(Root)) &&
           !strcmp(static_cast<const std::type_info *>(type)->name(), base);
}

int add_segment(dl_phdr_info *library, size_t, void *segments)
{
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) &header = library->dlpi_phdr[i];
        if (header.p_type != PT_GNU_RELRO)
            continue;
        void **begin = reinterpret_cast<void **>(library->dlpi_addr + header.p_vaddr);
        static_cast<std::vector<Segment> *>(segments)->push_back(
            {begin, begin + header.p_memsz / sizeof *begin});
    }
    return 0;
}

bool make_writable(void **word)
{
    size_t offset = reinterpret_cast<uintptr_t>(word) % getpagesize();
    return !mprotect(reinterpret_cast<char *>(word) - offset, 1, PROT_READ | PROT_WRITE);
}

std::map<const void *, void *> originals; // by table

void redirect_in(const Segment &segment, const char *base, void *replacement)
{
    void *const pure = reinterpret_cast<void *>(abi::__cxa_pure_virtual);
    std::vector<void **> tables;
    void **base_table = nullptr;
    for (void **methods = segment.begin + 2; methods < segment.end; methods++) {
        if (!is_table_under(base, methods, segment))
            continue;
        if (segment.has(methods[-1], typeid(Root)))
            base_table = methods;
        else
            tables.push_back(methods);
    }
    if (!base_table)
        return;
    size_t slot = std::find(base_table, segment.end, pure) - base_table;
    for (void **table : tables)
        if (table + slot < segment.end && make_writable(table + slot))
            originals[table] = std::exchange(table[slot], replacement);
}

} // namespace

void redirect_pure_virtual(const char *base, void *replacement)
{
    std::vector<Segment> segments;
    dl_iterate_phdr(add_segment, &segments);
    for (const Segment &segment : segments)
        redirect_in(segment, base, replacement);
}

void *redirected_method(const void *object)
{
    return originals.at(*static_cast<const void *const *>(object));
}
