/* Plays histories through the real jobs, and says which of them passwatch gets wrong. */
#include "tests/simulator/script.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define USAGE                                                                                      \
    "simulate FIRST COUNT [--shrink FOLDER]   plays seeds, with a line for each wrong history\n"   \
    "simulate FILE|SEED [--shrink FOLDER]     plays one, and tells its whole story\n"

enum {
    MOST_CPU_SECONDS = 60 /* for one history */
};

static void ignore(const char *line G_GNUC_UNUSED)
{
}

static void overhear(const char *line)
{
    trial_tell(&(Trial){.tells = true}, "    %s", line);
}

/* In a process of its own, so that a crash or a hang is one wrong history. */
static Score play_apart(const char *script)
{
    Score *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(shared != MAP_FAILED);
    fflush(stdout);
    pid_t child = fork();
    g_assert_cmpint(child, >=, 0);
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
        g_set_printerr_handler(ignore);
        *shared = script_play(script, false);
        exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    Score score = *shared;
    munmap(shared, sizeof *shared);
    if (status != 0) {
        score.fault = FAULT_DIED;
        g_snprintf(score.why, sizeof score.why, "its process ended with wait status %d", status);
    }
    return score;
}

/* Takes `length` bytes out, unless that loses the fault. */
static bool cut(GString *script, gsize start, gsize length, Score *score)
{
    g_autoptr(GString) shorter =
        g_string_erase(g_string_new(script->str), (gssize)start, (gssize)length);
    Score other = play_apart(shorter->str);
    if (other.fault != score->fault)
        return false;
    g_string_assign(script, shorter->str);
    *score = other;
    return true;
}

/* Leaves out lines, last first, and then the settings in the first line. */
static void shrink(GString *script, Score *score)
{
    for (gsize before = G_MAXSIZE; script->len < before;) {
        before = script->len;
        gsize settings_end = strcspn(script->str, "\n");
        for (gsize at = script->len - 1; at-- > 0;) {
            bool is_setting = at < settings_end && script->str[at] == ' ';
            gsize length = 1 + strcspn(script->str + at + 1, is_setting ? " \n" : "\n");
            if ((script->str[at] == '\n' || is_setting) &&
                !g_str_has_prefix(script->str + at, " imported"))
                cut(script, at, length, score);
        }
    }
}

static void keep_shrunken(const char *script, Score score, const char *folder, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) && **line != '#')
            g_string_append_printf(text, "%s\n", *line);
    shrink(text, &score);
    g_autofree char *whole = g_strdup_printf("# %s: %s\n%s", FAULT_NAMES[score.fault],
                                             g_strdelimit(score.why, "\n", ' '), text->str);
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *path = g_strconcat(folder, "/", file, strchr(file, '.') ? "" : ".txt", NULL);
    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(folder, 0777);
    if (!g_file_set_contents(path, whole, -1, &error))
        fprintf(stderr, "%s\n", error->message);
}

static int play_one(const char *name, const char *folder)
{
    guint64 seed = 0;
    g_autofree char *script = NULL;
    g_autoptr(GError) error = NULL;
    if (g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT32, &seed, NULL))
        script = script_draw((guint32)seed);
    else if (!g_file_get_contents(name, &script, NULL, &error)) {
        fprintf(stderr, "%s\n" USAGE, error->message);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    g_set_printerr_handler(overhear);
    Score score = script_play(script, true);
    printf("# %s%s%s\n", FAULT_NAMES[score.fault], score.fault ? ": " : "",
           g_strdelimit(score.why, "\n", ' '));
    if (score.fault && folder)
        keep_shrunken(script, score, folder, name);
    return score.fault != FAULT_NONE;
}

static int play_seeds(guint32 first, guint32 count, const char *folder)
{
    guint tally[FAULTS] = {0};
    guint builds = 0;
    for (guint32 seed = first; seed - first < count; seed++) {
        g_autofree char *script = script_draw(seed);
        g_autofree char *name = g_strdup_printf("%u", seed);
        Score score = play_apart(script);
        tally[score.fault]++;
        builds += score.builds;
        if (score.fault)
            printf("seed %u: %s: %s\n", seed, FAULT_NAMES[score.fault],
                   g_strdelimit(score.why, "\n", ' '));
        if (score.fault && folder)
            keep_shrunken(script, score, folder, name);
    }
    printf("%u histories, %u wrong, %u builds", count, count - tally[FAULT_NONE], builds);
    for (Fault fault = FAULT_NONE + 1, listed = 0; fault < FAULTS; fault++)
        if (tally[fault] > 0)
            printf("%s %s %u", listed++ ? "," : ";", FAULT_NAMES[fault], tally[fault]);
    putchar('\n');
    return tally[FAULT_NONE] < count;
}

int main(int argc, char **argv)
{
    bool shrinks = argc > 3 && g_str_equal(argv[argc - 2], "--shrink");
    const char *folder = shrinks ? argv[argc - 1] : NULL;
    argc -= shrinks ? 2 : 0;
    guint64 first = 0;
    guint64 count = 0;
    if (argc == 2)
        return play_one(argv[1], folder);
    if (argc == 3 && g_ascii_string_to_unsigned(argv[1], 10, 0, G_MAXINT32, &first, NULL) &&
        g_ascii_string_to_unsigned(argv[2], 10, 0, G_MAXINT32, &count, NULL))
        return play_seeds((guint32)first, (guint32)count, folder);
    fputs(USAGE, stderr);
    return 2;
}
