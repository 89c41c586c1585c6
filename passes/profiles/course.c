#include "passes/profiles/course.h"

#include "probes/runtime/course_format.h"
#include "probes/symbols/names.h"
#include "schema/base/files.h"

#include <unistd.h>

#define DISCOUNT "(less) "

enum {
    SIZER_TIMEOUT = 600
};

static char *run_recipe(const Bench *bench, const char *tool, const char *library)
{
    g_autofree char *script = g_build_filename(bench->libexec, "llvm", "build.sh", NULL);
    Launch launch = bench_launch(bench, "");
    g_auto(GStrv) environment = launch_environment(&launch);
    Process process = {.argv = (const char *[]){script, tool, library, "sizer", NULL},
                       .environment = (const char *const *)environment,
                       .timeout = SIZER_TIMEOUT};
    return process_output(&process, NULL);
}

static bool copy_file(const char *from, const char *to)
{
    g_autoptr(GBytes) bytes = from && to ? files_map(from, NULL) : NULL;
    return bytes && files_replace(to, bytes, NULL);
}

/* It is kept by the checksum of its headers, which most revisions share. NULL without headers. */
static char *build_llvm_sizer(const Bench *bench)
{
    const Plan *plan = bench->plan;
    g_autofree char *tool = launch_find_program(plan);
    g_autofree char *checksum = tool ? run_recipe(bench, tool, NULL) : NULL;
    if (!checksum)
        return NULL;
    g_autofree char *name = g_strdup_printf("sizer-%08x.so", g_str_hash(checksum));
    g_autofree char *kept =
        plan->run_memory ? g_build_filename(plan->run_memory, name, NULL) : NULL;
    g_autofree char *library = g_build_filename(bench->scratch, name, NULL);
    if (copy_file(kept, library))
        return g_steal_pointer(&library);
    g_autofree char *output = run_recipe(bench, tool, library);
    if (output && kept && files_make_folder(plan->run_memory, NULL))
        copy_file(library, kept);
    return output ? g_steal_pointer(&library) : NULL;
}

static char *find_sizer(const Bench *bench)
{
    const char *sizer = bench->plan->pipeline->sizer;
    if (g_strcmp0(sizer, "llvm") == 0)
        return build_llvm_sizer(bench);
    return sizer && !g_str_equal(sizer, SIZER_OF_STEPS)
               ? g_strdup_printf("%s/passwatch-sizer-%s.so", bench->libexec, sizer)
               : NULL;
}

static char *path_of(const Bench *bench)
{
    return g_build_filename(bench->scratch, "course", NULL);
}

GStrv course_prepare(const Bench *bench, GStrv settings, bool with_sizer)
{
    g_autofree char *path = path_of(bench);
    if (!files_write(path, "", 0, NULL) || truncate(path, sizeof(CourseFile)) != 0)
        return settings;
    g_autofree char *sizer = with_sizer ? find_sizer(bench) : NULL;
    settings = g_environ_setenv(settings, COURSE_VARIABLE, path, TRUE);
    return sizer ? g_environ_setenv(settings, SIZER_VARIABLE, sizer, TRUE) : settings;
}

/* Overloads and clones are one unit, but each tells its own size. */
typedef struct {
    guint unit;
    gint64 sizes[MOST_MEASURES];
} Body;

typedef struct {
    guint pass;
    Body *body;
    double sign; /* -1 for what is taken off the pass */
} Frame;

typedef struct {
    GArray *frames; /* Frame, by depth. The first is outside all passes */
    guint slice;    /* that is going on */
    guint last_ended;
    guint64 count;
} Thread;

typedef struct {
    Course *course;
    GHashTable *threads;
    GHashTable *bodies; /* by the compiler's name */
} Replay;

static void thread_free(gpointer thread)
{
    g_array_unref(((Thread *)thread)->frames);
    g_free(thread);
}

static Frame *top_of(const Thread *thread)
{
    return &g_array_index(thread->frames, Frame, thread->frames->len - 1);
}

static void start_slice(const Replay *replay, Thread *thread, bool starts)
{
    const Frame *top = top_of(thread);
    thread->slice = replay->course->slices->len;
    course_add_slice(replay->course,
                     (Slice){top->pass, top->body->unit, .starts = starts && top->sign > 0});
}

static Body *body_named(const Replay *replay, const char *symbol)
{
    Body *body = g_hash_table_lookup(replay->bodies, symbol);
    if (!body) {
        g_autofree char *name = *symbol ? name_of_function(symbol) : g_strdup("");
        body = g_memdup2(&(Body){.unit = names_add(&replay->course->units, name)}, sizeof *body);
        g_hash_table_insert(replay->bodies, g_strdup(symbol), body);
    }
    return body;
}

static Thread *thread_of(const Replay *replay, const CourseEvent *event)
{
    Thread *thread = g_hash_table_lookup(replay->threads, GUINT_TO_POINTER(event->thread));
    if (thread)
        return thread;
    guint outside = names_add(&replay->course->passes, OUTSIDE_PASSES);
    thread = g_new(Thread, 1);
    *thread = (Thread){g_array_new(FALSE, FALSE, sizeof(Frame)), .last_ended = outside,
                       .count = G_MAXUINT64};
    g_array_append_vals(thread->frames, &(Frame){outside, body_named(replay, ""), 1}, 1);
    g_hash_table_insert(replay->threads, GUINT_TO_POINTER(event->thread), thread);
    start_slice(replay, thread, true);
    return thread;
}

/* A unit's growth is the whole program's too. Outside all passes, the last one answers for it. */
static void note_size(const Replay *replay, Thread *thread, const char *name, gint64 size)
{
    Course *course = replay->course;
    guint measure = course->measures.list->len < MOST_MEASURES
                        ? names_add(&course->measures, name)
                        : names_find(&course->measures, name);
    if (measure == NO_NAME)
        return;
    Body *body = top_of(thread)->body;
    gint64 growth = size - body->sizes[measure];
    body_named(replay, "")->sizes[measure] += growth;
    body->sizes[measure] = size;
    Slice *slice = thread->frames->len > 1
                       ? course_slice(course, thread->slice)
                       : course_add_slice(course, (Slice){thread->last_ended, .unit = body->unit});
    slice->growth[measure] += growth;
}

static void cross_boundary(const Replay *replay, Thread *thread, const CourseEvent *event,
                           const char *text)
{
    /* The count starts anew in a program that the thread goes on to run. */
    Slice *ended = course_slice(replay->course, thread->slice);
    if (event->value >= thread->count)
        ended->cost = top_of(thread)->sign * (double)(event->value - thread->count);
    thread->count = event->value;
    bool starts = true;
    if (event->kind == COURSE_UNIT) {
        Body *body = body_named(replay, text);
        /* A pass that names its unit at once starts there. */
        starts = body != top_of(thread)->body || (ended->starts && ended->cost == 0);
        top_of(thread)->body = body;
    } else if (event->kind == COURSE_BEGIN) {
        bool is_discount = g_str_has_prefix(text, DISCOUNT);
        const char *name = text + is_discount * strlen(DISCOUNT);
        g_array_set_size(thread->frames, CLAMP(event->depth, 1, thread->frames->len));
        starts = *name;
        Frame frame = {starts ? names_add(&replay->course->passes, name) : top_of(thread)->pass,
                       top_of(thread)->body, is_discount ? -1 : 1};
        g_array_append_val(thread->frames, frame);
    } else {
        thread->last_ended = top_of(thread)->pass;
        g_array_set_size(thread->frames, MIN(event->depth + 1ULL, thread->frames->len));
        starts = false;
    }
    start_slice(replay, thread, starts);
}

/* Telling sizes leaves many slices in which nothing happened. */
static void drop_idle_slices(Course *course)
{
    static const gint64 NONE[MOST_MEASURES];
    guint kept = 0;
    for (guint i = 0; i < course->slices->len; i++) {
        Slice slice = *course_slice(course, i);
        slice.starts &= slice.cost != 0;
        if (slice.cost != 0 || memcmp(slice.growth, NONE, sizeof NONE) != 0)
            *course_slice(course, kept++) = slice;
    }
    g_array_set_size(course->slices, kept);
}

Course *course_read(const Bench *bench)
{
    g_autofree char *path = path_of(bench);
    g_autoptr(GBytes) bytes = files_map(path, NULL);
    const CourseFile *file =
        bytes && g_bytes_get_size(bytes) == sizeof *file ? g_bytes_get_data(bytes, NULL) : NULL;
    guint64 used = file ? file->used : 0;
    if (used == 0 || used > COURSE_BYTES)
        return NULL;
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    g_autoptr(GHashTable) bodies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Replay replay = {course_new(), threads, bodies};
    for (guint64 at = 0; at + sizeof(CourseEvent) <= used;) {
        const CourseEvent *event = (const CourseEvent *)(file->events + at);
        at += course_event_bytes(event->length);
        if (at > used || event->kind == COURSE_LOST)
            break;
        g_autofree char *text = g_utf8_make_valid(event->text, event->length);
        Thread *thread = thread_of(&replay, event);
        if (event->kind == COURSE_SIZE)
            note_size(&replay, thread, text, (gint64)MIN(event->value, G_MAXUINT32));
        else
            cross_boundary(&replay, thread, event, text);
    }
    drop_idle_slices(replay.course);
    return replay.course;
}
