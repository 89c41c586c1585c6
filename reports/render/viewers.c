#include "reports/render/viewers.h"

#include "reports/profiles/stacks.h"
#include "reports/render/text.h"
#include "schema/base/each.h"

#include <math.h>

#define ROOT "(pass)"

static void append_stack(GString *out, const Stack *stack)
{
    if (stack->depth > 1) {
        append_stack(out, stack->parent);
        g_string_append_c(out, ';');
    }
    g_autofree char *name = text_one_line(stack->match ? match_name(stack->match) : ROOT);
    g_string_append(out, g_strdelimit(name, ";", ','));
}

char *viewers_folded(const Profile *before, const Profile *after)
{
    g_autoptr(Profile) nothing = profile_new();
    g_autoptr(Matching) matching = matching_new(before ? before : nothing, after);
    g_autoptr(GPtrArray) stacks = stacks_merge(matching);
    GString *out = g_string_new(NULL);
    FOR_EACH (const Stack, stack, stacks) {
        if (stack->own[BEFORE] == 0 && stack->own[AFTER] == 0)
            continue;
        append_stack(out, stack);
        if (before)
            g_string_append_printf(out, " %.0f", stack->own[BEFORE]);
        g_string_append_printf(out, " %.0f\n", stack->own[AFTER]);
    }
    return g_string_free(out, FALSE);
}

typedef struct {
    GString *out;
    const Profile *profile;
    const char *zeros; /* for the events before this profile's */
    guint names;       /* so far */
} Writer;

/* Each name gets a number, since one that starts with a parenthesis would be taken for one. */
static void write_name(Writer *writer, const char *key, const char *name)
{
    g_autofree char *line = text_one_line(name);
    g_string_append_printf(writer->out, "%s=(%u) %s\n", key, ++writer->names, line);
}

static const char *file_of(const Writer *writer, const ProfileLine *line)
{
    return line->file == NO_FILE ? "???" : writer->profile->files->pdata[line->file];
}

/* The line that stands for a function: the first that was met. */
static const ProfileLine *home_of(const ProfileFunction *function)
{
    static const ProfileLine NOWHERE = {.file = NO_FILE};
    return function->lines->len ? &g_array_index(function->lines, ProfileLine, 0) : &NOWHERE;
}

static void write_function(Writer *writer, const char *file_key, const char *name_key,
                           const ProfileFunction *function)
{
    write_name(writer, file_key, file_of(writer, home_of(function)));
    write_name(writer, name_key, function->name);
}

static void write_lines(Writer *writer, const ProfileFunction *function)
{
    write_function(writer, "fl", "fn", function);
    guint file = home_of(function)->file;
    for (guint i = 0; i < function->lines->len; i++) {
        const ProfileLine *line = &g_array_index(function->lines, ProfileLine, i);
        if (line->file != file)
            write_name(writer, "fi", file_of(writer, line));
        file = line->file;
        g_string_append_printf(writer->out, "%d %s%.0f\n", line->line, writer->zeros, line->own);
    }
}

static void write_profile(Writer *writer, const Profile *profile, const char *zeros)
{
    writer->profile = profile;
    writer->zeros = zeros;
    FOR_EACH (const ProfileFunction, function, profile->functions)
        write_lines(writer, function);
    g_autofree double *inclusive = profile_inclusive(profile);
    for (guint i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        if (frame->parent == 0)
            continue;
        const ProfileFunction *caller = profile_function_of(profile, frame->parent);
        write_function(writer, "fl", "fn", caller);
        write_function(writer, "cfi", "cfn", profile_function_of(profile, i));
        g_string_append_printf(writer->out, "calls=%.0f %d\n%d %s%.0f\n", fmax(frame->calls, 1),
                               home_of(profile_function_of(profile, i))->line,
                               home_of(caller)->line, zeros, inclusive[i]);
    }
}

char *viewers_callgrind(const Profile *before, const Profile *after)
{
    Writer writer = {.out = g_string_new("# callgrind format\nversion: 1\ncreator: passwatch\n")};
    g_string_append_printf(writer.out, "positions: line\nevents: %s\n\n",
                           before ? "Before After" : "Ir");
    if (before)
        write_profile(&writer, before, "");
    write_profile(&writer, after, before ? "0 " : "");
    return g_string_free(writer.out, FALSE);
}
