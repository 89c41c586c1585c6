#include "daemon/reduce/tools.h"

#include "daemon/build/locks.h"
#include "daemon/cases/places.h"
#include "passes/compile/launch.h"
#include "probes/process/supervise.h"
#include "schema/base/each.h"
#include "schema/base/embedded.h"
#include "schema/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TICKET_BYTES = 10, /* as in ask.sh */
    OLDEST_LLVM = 11,
    NEWEST_LLVM = 40,
};

typedef struct {
    Search *search;
    const Tool *tool;
    char *folder;
    int questions;
} Desk;

static bool offer_file(Search *search, const char *path)
{
    char *bytes;
    gsize size;
    g_autoptr(GBytes) model =
        g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
    return model && search_offer(search, model);
}

/* Nobody reads the answer of a test that its reducer has given up, and then it is not measured. */
static void answer(const Desk *desk, guint64 ticket)
{
    g_autofree char *pipe = g_strdup_printf("%s/%" G_GUINT64_FORMAT, desk->folder, ticket);
    g_autofree char *model = g_strconcat(pipe, ".model", NULL);
    g_auto(Lock) waiting = open(pipe, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    bool shows = waiting >= 0 && offer_file(desk->search, model);
    unlink(model);
    unlink(pipe);
    (void)!write(waiting, shows == desk->tool->wants_failure ? "1\n" : "0\n", 2);
}

/* Ticket 0 sends it home. */
static gpointer serve(gpointer data)
{
    const Desk *desk = data;
    for (char text[TICKET_BYTES + 1] = ""; read(desk->questions, text, TICKET_BYTES) > 0;) {
        guint64 ticket = g_ascii_strtoull(text, NULL, 10);
        if (ticket == 0)
            break;
        answer(desk, ticket);
    }
    return NULL;
}

static bool run_served(const Desk *desk, const Process *process, Outcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) clerks = g_ptr_array_new();
    signal(SIGPIPE, SIG_IGN);
    while (clerks->len < desk->search->sides->cores)
        g_ptr_array_add(clerks, g_thread_new("trial", serve, (gpointer)desk));
    bool has_run = process_run(process, outcome, error);
    for (guint i = 0; i < clerks->len; i++)
        dprintf(desk->questions, "%0*d", TICKET_BYTES, 0);
    FOR_EACH (GThread, clerk, clerks)
        g_thread_join(clerk);
    supervise_sweep();
    return has_run;
}

static GStrv command_of(const Desk *desk, const char *program, const char *unit)
{
    static const char *const NAMES[] = {"{model}", "{result}",  "{test}", "{cores}",
                                        "{unit}",  "{is_text}", NULL};
    const char *model = desk->search->sides->name;
    g_autofree char *result = g_strconcat("result", files_extension(model), NULL);
    g_autofree char *test = g_build_filename(desk->folder, "ask.sh", NULL);
    g_autofree char *cores = g_strdup_printf("%u", desk->search->sides->cores);
    const char *is_text = g_str_has_suffix(model, ".bc") ? "false" : "true";
    const char *values[] = {model, result, test, cores, unit, is_text, NULL};
    g_auto(GStrv) words = g_strsplit(desk->tool->arguments, " ", -1);
    GPtrArray *argv = g_ptr_array_new();
    g_ptr_array_add(argv, g_strdup(program));
    for (char **word = words; *word; word++)
        g_ptr_array_add(argv, word_substitute(*word, NAMES, values));
    g_ptr_array_add(argv, NULL);
    return (GStrv)g_ptr_array_free(argv, FALSE);
}

static bool lay_out(Desk *desk, GError **error)
{
    const Search *search = desk->search;
    g_autofree char *test = g_build_filename(desk->folder, "ask.sh", NULL);
    g_autofree char *questions = g_build_filename(desk->folder, "questions", NULL);
    g_autofree char *model = g_build_filename(desk->folder, search->sides->name, NULL);
    files_remove_tree(desk->folder);
    if (!files_make_folder(desk->folder, error) ||
        !g_file_set_contents_full(test, embedded_text("daemon/reduce/ask.sh"), -1,
                                  G_FILE_SET_CONTENTS_NONE, 0700, error) ||
        !files_write(model, g_bytes_get_data(search->best, NULL), g_bytes_get_size(search->best),
                     error))
        return false;
    desk->questions = mkfifo(questions, 0600) == 0 ? open(questions, O_RDWR | O_CLOEXEC) : -1;
    return desk->questions >= 0 || files_fail(error, "create", questions);
}

static bool run_program(Search *search, const Tool *tool, const char *program, const char *unit,
                        GError **error)
{
    const Sides *sides = search->sides;
    g_autofree char *folder = g_build_filename(sides->scratch, "tool", NULL);
    Desk desk = {search, tool, folder, -1};
    if (!lay_out(&desk, error))
        return false;
    g_auto(Lock) questions G_GNUC_UNUSED = desk.questions;
    g_auto(GStrv) argv = command_of(&desk, program, unit);
    g_auto(GStrv) environment = vault_clean_environment(&sides->config->vault);
    environment = g_environ_setenv(environment, "TMPDIR", folder, TRUE);
    environment = g_environ_setenv(environment, "PASSWATCH_MODEL", sides->name, TRUE);
    environment = g_environ_setenv(environment, "LLVM_DISABLE_SYMBOLIZATION", "1", TRUE);
    Process process = {.argv = (const char *const *)argv,
                       .environment = (const char *const *)environment,
                       .directory = folder,
                       .timeout = MAX(search_seconds_left(search), 0.001),
                       .tail_bytes = 300};
    guint tries = search->tries;
    g_auto(Outcome) outcome = {0};
    if (!run_served(&desk, &process, &outcome, error))
        return false;
    g_autofree char *result = g_strconcat(folder, "/result", files_extension(sides->name), NULL);
    offer_file(search, result);
    /* All that it found has been offered, so a crash, as of mlir-reduce, loses nothing. */
    g_autofree char *output = search->tries > tries || outcome.end == PROCESS_TIMED_OUT
                                  ? g_strdup("")
                                  : outcome_take_output(&outcome, program, error);
    return output;
}

/* What a release of LLVM writes, earlier ones may not read. So the first are those beside the two
 * compilers, and the rest go from old to new. A virtual environment's Python is a link, and its
 * packages are beside that. */
GPtrArray *tool_find(const Sides *sides, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Places) places = places_new(sides->config);
    for (int turn = 0; turn < 2 * SIDES; turn++) {
        g_autofree char *build = sides_locate(sides, turn % SIDES);
        Plan plan = case_plan(sides->config, sides->item, build, 0);
        g_autofree char *compiler = launch_find_program(&plan);
        g_autofree char *real = compiler ? realpath(compiler, NULL) : NULL;
        g_autofree char *around = real ? g_path_get_dirname(turn < SIDES ? real : compiler) : NULL;
        if (around && places_owner(places, around) != OWNER_PASSWATCH)
            g_ptr_array_add(names, g_build_filename(around, name, NULL));
    }
    for (int release = OLDEST_LLVM; release <= NEWEST_LLVM; release++)
        g_ptr_array_add(names, g_strdup_printf("%s-%d", name, release));
    g_ptr_array_add(names, g_strdup(name));
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, each, names) {
        g_autofree char *program = g_find_program_in_path(each);
        if (program && !g_ptr_array_find_with_equal_func(programs, program, g_str_equal, NULL))
            g_ptr_array_add(programs, g_steal_pointer(&program));
    }
    return programs;
}

bool tool_reduce(Search *search, const Tool *tool, const char *unit, GError **error)
{
    g_autoptr(GPtrArray) programs = tool_find(search->sides, tool->program);
    g_autoptr(GError) first = NULL;
    FOR_EACH (const char, program, programs)
        if (run_program(search, tool, program, unit, first ? NULL : &first))
            return true;
    if (!first)
        return fail(error, ERROR_INFRASTRUCTURE, "%s is not installed; Debian has it in %s",
                    tool->program, tool->package);
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}
