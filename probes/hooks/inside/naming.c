/* Finds the row of a hooked call. */
#include "probes/hooks/inside/inside.h"

#include "probes/runtime/course.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 1024,
    MOST_METHODS = 256,
    KNOWN_TABLES = 31,
};

/* A pointer and a length, which come back in two registers. llvm::StringRef has the pointer first,
 * and libstdc++'s std::string_view the length. */
typedef struct {
    uintptr_t words[2];
} Text;

typedef struct {
    const Hook *hook;
    const void *table;
    RowNumber row;
} KnownTable;

size_t hook_peek(void *copy, const void *address, size_t size)
{
    ssize_t read = process_vm_readv(getpid(), &(struct iovec){copy, size}, 1,
                                    &(struct iovec){(void *)address, size}, 1, 0);
    return read < 0 ? 0 : read;
}

static RowNumber row_of_text(Site *site)
{
    if (site->row == NO_ROW)
        site->row = runtime_row_named(exchange->texts + site->text);
    return site->row;
}

/* Rows in parentheses are no passes, and keep such work to themselves. */
static RowNumber row_after_parent(const Site *site)
{
    size_t length = 0;
    RowNumber row = runtime_top() ? runtime_top()->row : NO_ROW;
    const char *parent = row != NO_ROW ? runtime_row_name(row, &length) : NULL;
    const char *text = exchange->texts + site->text;
    if (length == 0 || *parent == '(' || strncmp(parent, text, strlen(text)) == 0)
        return NO_ROW;
    char name[LONGEST_NAME];
    return snprintf(name, sizeof name, "%s%.*s", text, (int)length, parent) > 0
               ? runtime_row_named(name)
               : NO_ROW;
}

/* A class's table of methods follows the address of its type information, whose second word is
 * the address of its name. */
static RowNumber row_of_table(const Hook *hook, const void *const *table)
{
    const void *words[1 + MOST_METHODS];
    size_t count =
        hook_peek((void *)words, (const void *)(table - 1), sizeof words) / sizeof *words;
    while (count > 1 && words[count - 1] != hook->function)
        count--;
    const char *address;
    char mangled[LONGEST_NAME] = "";
    if (count <= 1 ||
        !hook_peek((void *)&address, (const char *)words[0] + sizeof address, sizeof address))
        return NO_ROW;
    hook_peek(mangled, address, sizeof mangled - 1);
    for (uint32_t i = 0; i < exchange->class_count; i++)
        if (!strcmp(mangled + (*mangled == '*'), exchange->texts + exchange->classes[i].mangled))
            return runtime_row_named(exchange->texts + exchange->classes[i].name);
    return NO_ROW;
}

/* The object is the first argument, or the second where the result goes through memory. */
static RowNumber row_of_class(const Hook *hook, void *const *arguments)
{
    static _Thread_local KnownTable known_tables[KNOWN_TABLES];
    for (int i = 0; i < 2; i++) {
        const void *table;
        if (hook_peek((void *)&table, arguments[i], sizeof table) < sizeof table)
            continue;
        KnownTable *known = &known_tables[(uintptr_t)table % KNOWN_TABLES];
        if (known->hook != hook || known->table != table)
            *known = (KnownTable){hook, table, row_of_table(hook, table)};
        if (known->row != NO_ROW)
            return known->row;
    }
    return row_of_text(hook->site);
}

/* A linker may fold the method with another function, whose argument is no such object. */
static bool is_its_method(const Hook *hook, const void *object)
{
    const void *const *table;
    const void *method;
    return hook_peek((void *)&table, object, sizeof table) == sizeof table &&
           hook_peek((void *)&method, (const void *)(table + hook->site->slot - 1),
                     sizeof method) == sizeof method &&
           method == hook->function;
}

static RowNumber row_of_methods(Site *site, const void *pass)
{
    Text (*const *table)(const void *) = *(void *const *)pass;
    for (int i = 0; i < site->naming.method_count; i++) {
        Text name = table[site->naming.places[i]](pass);
        int length = name.words[1] < name.words[0]; /* the index of the smaller */
        if (name.words[length] > 0)
            return runtime_row((const char *)name.words[!length], name.words[length]);
    }
    return row_of_text(site);
}

RowNumber hook_row_of_text(Site *site)
{
    return site->naming.source == NAMED_AFTER_PARENT ? row_after_parent(site) : row_of_text(site);
}

RowNumber hook_row(const Hook *hook, void *const *arguments)
{
    Site *site = hook->site;
    const char *pass = arguments[site->naming.argument];
    switch (site->naming.source) {
    case NAMED_BY_CLASS:
        return row_of_class(hook, arguments);
    case NAMED_BY_METHODS: {
        if (site->slot)
            return is_its_method(hook, pass) ? row_of_methods(site, pass) : NO_ROW;
        RowNumber row = row_of_methods(site, pass);
        course_expect(row, arguments, site->kind == SITE_CALL);
        return row;
    }
    case NAMED_BY_MEMBER:
        return runtime_row_named(*(const char *const *)(pass + site->naming.places[0]));
    default:
        return hook_row_of_text(site);
    }
}
