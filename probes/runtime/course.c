#include "probes/runtime/course.h"

#include "probes/runtime/course_format.h"
#include "probes/runtime/reader.h"
#include "probes/runtime/runtime.h"
#include "probes/runtime/sizer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SIZED_DEPTH = 32,
};

static CourseFile *file;
static __typeof__(passwatch_sizer) *sizer;
static _Thread_local struct {
    uint32_t id;
    unsigned depth;
    RowNumber expected_row;
    SizedPass expected;
    SizedPass passes[SIZED_DEPTH]; /* by depth */
} thread;

static void forget_id(void)
{
    thread.id = 0;
}

/* A compiler's libraries may ask before our constructors have run. */
static bool is_wanted(void)
{
    static bool has_looked;
    if (has_looked)
        return file;
    /* The translator's own first process has the variable too, and no count. */
    if (getenv(COURSE_VARIABLE) && reader_open("") > 0 &&
        (file = runtime_map(COURSE_VARIABLE, sizeof *file)))
        pthread_atfork(NULL, NULL, forget_id);
    has_looked = true;
    return file;
}

static void append(CourseEventKind kind, uint64_t value, const char *text, size_t length)
{
    length = length < COURSE_LONGEST_TEXT ? length : COURSE_LONGEST_TEXT;
    uint64_t at = atomic_fetch_add(&file->used, course_event_bytes(length));
    if (at + course_event_bytes(length) > COURSE_BYTES)
        return;
    thread.id = thread.id ? thread.id : (uint32_t)gettid();
    CourseEvent *event = (CourseEvent *)(file->events + at);
    *event = (CourseEvent){value, thread.id, thread.depth, kind, length};
    memcpy(event->text, text, length);
}

static void append_boundary(CourseEventKind kind, const char *text, size_t length)
{
    uint64_t counts[TALLY_EVENTS] = {0};
    reader_read(counts);
    append(kind, counts[0], text, length);
}

static void note_unit(const char *name, size_t length)
{
    reader_pause();
    append_boundary(COURSE_UNIT, name, length);
    reader_resume();
}

static void note_size(const char *measure, size_t count)
{
    reader_pause();
    append(COURSE_SIZE, count, measure, strlen(measure));
    reader_resume();
}

static const struct PasswatchCourse CALLS = {note_unit, note_size, reader_pause, reader_resume};

__attribute__((visibility("default"))) const struct PasswatchCourse *passwatch_runtime_course(void)
{
    reader_pause();
    const struct PasswatchCourse *calls = is_wanted() ? &CALLS : NULL;
    reader_resume();
    return calls;
}

/* Not at the start, when the compiler's own libraries may not be there yet. */
static void load_sizer(void)
{
    const char *path = getenv(SIZER_VARIABLE);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    *(void **)&sizer = library ? dlsym(library, "passwatch_sizer") : NULL;
    dlerror();
}

void course_expect(RowNumber row, void *const *arguments, bool is_call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_wanted())
        return;
    pthread_once(&once, load_sizer);
    thread.expected_row = sizer ? row : NO_ROW;
    thread.expected = (SizedPass){{arguments[0], arguments[1]}, is_call};
}

void course_begin(RowNumber row, unsigned depth)
{
    if (!is_wanted())
        return;
    bool is_sized = row != NO_ROW && row == thread.expected_row;
    if (is_sized)
        sizer(&CALLS, &thread.expected, false);
    if (depth < SIZED_DEPTH)
        thread.passes[depth] = is_sized ? thread.expected : (SizedPass){0};
    thread.expected_row = NO_ROW;
    thread.depth = depth;
    size_t length = 0;
    const char *name = row == NO_ROW ? "" : runtime_row_name(row, &length);
    append_boundary(COURSE_BEGIN, name, length);
}

void course_end(unsigned depth)
{
    if (!is_wanted())
        return;
    if (thread.depth == depth + 1 && thread.depth < SIZED_DEPTH &&
        thread.passes[thread.depth].arguments[0])
        sizer(&CALLS, &thread.passes[thread.depth], true);
    thread.depth = depth;
    append_boundary(COURSE_END, "", 0);
}
