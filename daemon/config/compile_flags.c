#include "daemon/config/compile_flags.h"

#include "schema/formats/file.h"

#include <stdbool.h>

#define COMPILER "^(?![-@])([^=]*[/-])?(g?cc|[cg]\\+\\+|clang(\\+\\+)?|icp?x)(-[\\d.]+)?$"

enum {
    DEEPEST_RESPONSE_FILE = 4
};

/* Patterns for whole words. Each of the first list takes the next word with it. */
static const char *const DROPPED_WITH_VALUE[] = {"-o",
                                                 "--output",
                                                 "-MF",
                                                 "-MT",
                                                 "-MQ",
                                                 "-MJ",
                                                 "-dumpdir",
                                                 "-dumpbase",
                                                 "-aux-info",
                                                 "-*serialize-diagnostics",
                                                 "-dumpbase-ext",
                                                 "-dependency-file",
                                                 "-include-pch",
                                                 "-index-store-path",
                                                 NULL};
static const char *const DROPPED[] = {"-c",
                                      "-S",
                                      "--",
                                      "-o?*",
                                      "--output=*",
                                      "-M*",
                                      "-Wp,-M*",
                                      "-Wa,-a*=*",
                                      "-*save-temps*",
                                      "-save-stats*",
                                      "-fdump-*",
                                      "-fdeps-*",
                                      "-ftime-trace*",
                                      "-fopt-info*",
                                      "-f*optimization-record*",
                                      "-fmodule-output*",
                                      "-fmodules-cache-path=*",
                                      "-Werror*",
                                      "-pedantic-errors",
                                      "-Winvalid-pch",
                                      "-fpch-*",
                                      NULL};
static const char *const KEPT_WITH_VALUE[] = {
    "-include", "-imacros", "-mllvm", "-Xassembler", "-Xlinker", "-D", "-U", "-I", NULL};
static const char *const INPUTS[] = {"*.c", "*.cc", "*.cpp", "*.cxx", "*.C", "*.o", "*.a", NULL};
static const char *const MAKES_NO_CODE[] = {"-E",          "-M",        "-MM",      "-cc1",
                                            "-cc1as",      "-emit-pch", "c-header", "c++-header",
                                            "-xc*-header", NULL};
static const char *const ENDS_COMMAND[] = {"&&", "||", ";", "|", ">*", "2>*", NULL};

static bool is_among(const char *word, const char *const *patterns)
{
    while (*patterns && !g_pattern_match_simple(*patterns, word))
        patterns++;
    return *patterns;
}

/* A response file that cannot be read stays a word, so that the compiler names it. */
static void add_words(GPtrArray *all, GStrv words, const char *folder, int depth)
{
    for (; *words && !is_among(*words, ENDS_COMMAND); words++) {
        bool is_response = **words == '@' && depth < DEEPEST_RESPONSE_FILE;
        g_autofree char *path = is_response ? g_canonicalize_filename(*words + 1, folder) : NULL;
        g_autofree char *text = path ? file_read_text(path, NULL) : NULL;
        g_auto(GStrv) inner = NULL;
        if (text && g_shell_parse_argv(g_strdelimit(text, "\r", ' '), NULL, &inner, NULL))
            add_words(all, inner, folder, depth + 1);
        else if (!text || *g_strstrip(text))
            g_ptr_array_add(all, g_strdup(*words));
    }
}

/* One that is known by its name, or else the last word before the flags that is no input. */
static GStrv find_compiler(GStrv words, bool *is_known)
{
    static GRegex *known;
    if (g_once_init_enter(&known))
        g_once_init_leave(&known, g_regex_new(COMPILER, G_REGEX_RAW, 0, NULL));
    for (GStrv word = words; *word && !g_str_equal(*word, "-c"); word++)
        if ((word == words || *word[-1] != '-' || g_str_equal(word[-1], "--")) &&
            g_regex_match(known, *word, 0, NULL)) {
            *is_known = true;
            return word;
        }
    while (words[1] && !strchr("-@", *words[1]) && !is_among(words[1], INPUTS))
        words++;
    return words;
}

static bool is_input(const char *word, const char *folder, const char *file)
{
    g_autofree char *path = *word == '-' ? NULL : g_canonicalize_filename(word, folder);
    return path && (g_str_equal(path, file) || is_among(word, INPUTS));
}

/* Words that -Xclang hands on are judged like any others, and take it with them. */
static guint width_of(const GPtrArray *words, guint at)
{
    return at + 1 < words->len && g_str_equal(words->pdata[at], "-Xclang") ? 2 : 1;
}

GStrv compile_flags(GStrv words, const char *folder, const char *file, const char **compiler)
{
    bool compiles = false;
    GStrv start = find_compiler(words, &compiles);
    *compiler = *start;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    add_words(all, start + 1, folder, 0);
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    g_autofree char *name = g_path_get_basename(*compiler);
    if (strstr(name, "++") && g_str_has_suffix(file, ".c"))
        g_strv_builder_add(flags, "-xc++");
    for (guint at = 0, end; at < all->len; at = end) {
        end = at + width_of(all, at);
        const char *word = all->pdata[end - 1];
        if (is_among(word, MAKES_NO_CODE))
            return NULL;
        compiles |= g_str_equal(word, "-c");
        bool is_dropped = is_among(word, DROPPED_WITH_VALUE);
        if (is_dropped || is_among(word, KEPT_WITH_VALUE))
            end = MIN(end + width_of(all, end), all->len);
        if (!is_dropped && !is_among(word, DROPPED) && !is_input(word, folder, file))
            while (at < end)
                g_strv_builder_add(flags, all->pdata[at++]);
    }
    return compiles ? g_strv_builder_end(flags) : NULL;
}
