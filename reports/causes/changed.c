#include "reports/causes/changed.h"

#include "reports/profiles/edits.h"
#include "reports/profiles/spans.h"
#include "schema/base/each.h"

#define SOURCE_FILE "\\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|def|td|py|rs|go|ml|d|zig|hs|f90|adb|swift)$"
#define NOT_THE_COMPILER                                                                           \
    "(^|/)((unit)?tests?|testsuite|docs?|examples?|bench(marks?)?)/|(^|/)test_|_test\\."
#define NO_CODE "^\\s*($|//|/\\*|\\*[ /]|\\*$|#\\s*(include|pragma)|# |[{}];?\\s*$|(import|use) )"
/* Of a macro, an option of LLVM, a variable or table at the top level, and an enumerator. */
#define DATUM                                                                                      \
    "^(?|#\\s*define\\s+(\\w+)|.*cl::opt<.*>\\s*(\\w+)\\s*\\(|(?:\\S[^(=]*?\\b)?(\\w+)\\s*(?::[^=" \
    "(]*|(?:\\[[^]]*\\])*)\\s*=[^=]|"                                                              \
    "\\s+(?:[\\w:<>]+ )*([A-Z][A-Z0-9_]+)\\s*=[^=])"
#define FUNCTION "^(?:[A-Za-z_][^(=]*?\\b)?(\\w+)\\s*\\((?!.*;\\s*$)"

enum {
    SHORTEST_NAME = 3
};

typedef struct {
    char *file;
    int line;
} Use;

/* Changed lines within one declaration. */
typedef struct {
    char *file;
    int first; /* after the change. Where lines were only removed, the one after them */
    int last;  /* and the one before them */
    char *function;
    char *datum;
    bool is_local; /* no other file can use the datum */
    GPtrArray *uses;
} Place;

struct ChangedCode {
    GPtrArray *places;
};

static void use_free(gpointer use)
{
    g_free(((Use *)use)->file);
    g_free(use);
}

static void place_free(gpointer data)
{
    Place *place = data;
    g_free(place->file);
    g_free(place->function);
    g_free(place->datum);
    g_ptr_array_unref(place->uses);
    g_free(place);
}

typedef struct {
    ChangedCode *code;
    GRegex *no_code, *datum, *function;
    const char *file;
    const char *heading; /* the declaration that the lines are in */
    Place *place;
    int line;
} Parser;

static char *name_by(const GRegex *regex, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static Place *add_place(Parser *parser, const char *declaration)
{
    Place place = {g_strdup(parser->file), parser->line, parser->line - 1,
                   .datum = name_by(parser->datum, declaration),
                   .uses = g_ptr_array_new_with_free_func(use_free)};
    place.function = place.datum ? NULL : name_by(parser->function, declaration);
    place.is_local = g_str_has_prefix(declaration, "static ") &&
                     g_regex_match_simple("\\.c(c|pp|xx)?$", place.file, 0, 0);
    g_ptr_array_add(parser->code->places, g_memdup2(&place, sizeof place));
    return parser->code->places->pdata[parser->code->places->len - 1];
}

static void read_changed_line(Parser *parser, const char *text, bool is_added)
{
    if (!g_regex_match(parser->no_code, text, 0, NULL)) {
        bool declares = !g_ascii_isspace(*text) || g_regex_match(parser->datum, text, 0, NULL);
        bool is_enumerator =
            g_regex_match_simple("^(typedef )?enum\\b", parser->heading, G_REGEX_RAW, 0) &&
            g_ascii_isspace(*text);
        if (is_enumerator)
            parser->place = add_place(parser, text + strspn(text, " \t"));
        else if (declares || !parser->place)
            parser->place = add_place(parser, declares ? text : parser->heading);
        if (is_added)
            parser->place->last = parser->line;
    }
    parser->line += is_added;
}

static void read_file(Parser *parser, const EditedFile *file)
{
    parser->file = g_str_equal(file->name, ABSENT_FILE) ? file->former : file->name;
    if (!g_regex_match_simple(SOURCE_FILE, parser->file, G_REGEX_CASELESS, 0) ||
        g_regex_match_simple(NOT_THE_COMPILER, parser->file, 0, 0))
        return;
    FOR_EACH (const Hunk, hunk, file->hunks) {
        parser->line = hunk->line + (hunk->count == 0);
        parser->heading = hunk->heading;
        parser->place = NULL;
        for (char **line = hunk->text; line < hunk->text + hunk->length; line++)
            if (**line == '+' || **line == '-')
                read_changed_line(parser, *line + 1, **line == '+');
    }
}

ChangedCode *changed_code_parse(const char *diff)
{
    g_autoptr(ChangedCode) code = g_new(ChangedCode, 1);
    code->places = g_ptr_array_new_with_free_func(place_free);
    g_autoptr(GRegex) no_code = g_regex_new(NO_CODE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) datum = g_regex_new(DATUM, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) function = g_regex_new(FUNCTION, G_REGEX_RAW, 0, NULL);
    Parser parser = {code, no_code, datum, function, .heading = NULL};
    g_autoptr(Edits) edits = edits_parse(diff);
    FOR_EACH (const EditedFile, file, edits->files)
        read_file(&parser, file);
    return code->places->len > 0 ? g_steal_pointer(&code) : NULL;
}

void changed_code_free(ChangedCode *code)
{
    g_ptr_array_unref(code->places);
    g_free(code);
}

GStrv changed_code_data(const ChangedCode *code)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH (const Place, place, code->places)
        if (place->datum)
            g_strv_builder_add(names, place->datum);
    return g_strv_builder_end(names);
}

void changed_code_add_uses(ChangedCode *code, const char *matches, const char *prefix)
{
    g_auto(GStrv) lines = g_strsplit_set(matches, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *name = strrchr(*line, ':');
        char *number = name ? memrchr(*line, ':', name - *line) : NULL;
        if (!number || !g_str_has_prefix(*line, prefix) || number < *line + strlen(prefix))
            continue;
        *number = '\0';
        Use use = {*line + strlen(prefix), (int)g_ascii_strtoull(number + 1, NULL, 10)};
        FOR_EACH (Place, place, code->places)
            if (g_strcmp0(place->datum, name + 1) == 0 &&
                (!place->is_local || g_str_equal(place->file, use.file)))
                g_ptr_array_add(place->uses,
                                g_memdup2(&(Use){g_strdup(use.file), use.line}, sizeof use));
    }
}

static bool is_called(const ProfileFunction *function, const char *name)
{
    if (!name || !g_str_has_suffix(function->name, name))
        return false;
    gsize scope = strlen(function->name) - strlen(name);
    return scope == 0 || strchr(":.", function->name[scope - 1]);
}

static Reach reach_of_function(const Place *place, const Profile *profile,
                               const ProfileFunction *function)
{
    if (function->is_library || function->cost <= 0)
        return REACH_NONE;
    FunctionSpan span = span_of(profile, function, place->file);
    if (place->first <= span.last && place->last >= span.first)
        return REACH_SOME;
    FOR_EACH (const Use, use, place->uses) {
        FunctionSpan user = span_of(profile, function, use->file);
        if (use->line >= user.first && use->line <= user.last)
            return REACH_SOME;
    }
    bool agrees = place->function ? is_called(function, place->function) &&
                                        (span.last || !span_of(profile, function, NULL).last)
                                  : span.last && place->uses->len == 0;
    return !agrees                                                               ? REACH_NONE
           : place->function && span.last && strchr(function->name, ':') == NULL ? REACH_SOME
                                                                                 : REACH_MAYBE;
}

bool changed_code_has(const ChangedCode *code, const Profile *profile,
                      const ProfileFunction *function)
{
    FOR_EACH (const Place, place, code->places)
        if (reach_of_function(place, profile, function) > REACH_NONE)
            return true;
    return false;
}

/* Those of the repository are relative. */
static bool has_own_lines(const Profile *profile)
{
    FOR_EACH (const char, file, profile->files)
        if (*file != '/')
            return !profile->advice;
    return false;
}

Reach changed_code_reach(const ChangedCode *code, const Profile *profile)
{
    if (!code || !profile)
        return REACH_UNKNOWN;
    Reach most = has_own_lines(profile) || profile->frames->len == 1 ? REACH_NONE : REACH_UNKNOWN;
    bool has_all = true;
    FOR_EACH (const Place, place, code->places) {
        Reach reach = REACH_NONE;
        FOR_EACH (const ProfileFunction, function, profile->functions)
            reach = MAX(reach, reach_of_function(place, profile, function));
        most = reach > REACH_NONE ? MAX(most, reach) : most;
        has_all &= reach == REACH_SOME;
    }
    return has_all ? REACH_ALL : most;
}

/* Its letters and digits in lower case, without scopes, folders and an ending. */
static char *bare_name(const char *name, const char *ending)
{
    const char *start = name;
    for (const char *at = name; *at; at++)
        start = *at == '/' ? at + 1 : start;
    GString *bare = g_string_new(NULL);
    for (const char *at = start; *at && !g_str_has_prefix(at, ending); at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(bare, g_ascii_tolower(*at));
    return g_string_free(bare, FALSE);
}

bool changed_code_names(const ChangedCode *code, const char *pass)
{
    g_autofree char *wanted = bare_name(pass, "Pass");
    if (!code || strlen(wanted) < SHORTEST_NAME)
        return false;
    FOR_EACH (const Place, place, code->places) {
        g_autofree char *file = bare_name(place->file, ".");
        g_autofree char *function = bare_name(place->function ? place->function : "", ".");
        if (strstr(file, wanted) || strstr(function, wanted))
            return true;
    }
    return false;
}
