#include "schema/course.h"

#include "schema/base/each.h"

static Names names_new(void)
{
    return (Names){g_ptr_array_new_with_free_func(g_free),
                   g_hash_table_new(g_str_hash, g_str_equal)};
}

guint names_find(const Names *names, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, name)) - 1;
}

guint names_add(Names *names, const char *name)
{
    guint number = names_find(names, name);
    if (number != NO_NAME)
        return number;
    char *own = g_strdup(name);
    g_ptr_array_add(names->list, own);
    g_hash_table_insert(names->numbers, own, GUINT_TO_POINTER(names->list->len));
    return names->list->len - 1;
}

const char *names_at(const Names *names, guint number)
{
    return names->list->pdata[number];
}

Course *course_new(void)
{
    Course course = {names_new(), names_new(), names_new(),
                     g_array_new(FALSE, FALSE, sizeof(Slice))};
    names_add(&course.units, "");
    return g_memdup2(&course, sizeof course);
}

void course_free(Course *course)
{
    Names *all[] = {&course->passes, &course->units, &course->measures};
    for (guint i = 0; i < G_N_ELEMENTS(all); i++) {
        g_hash_table_unref(all[i]->numbers);
        g_ptr_array_unref(all[i]->list);
    }
    g_array_unref(course->slices);
    g_free(course);
}

Slice *course_slice(const Course *course, guint index)
{
    return &g_array_index(course->slices, Slice, index);
}

Slice *course_add_slice(Course *course, Slice slice)
{
    g_array_append_val(course->slices, slice);
    return course_slice(course, course->slices->len - 1);
}

static json_t *names_to_json(const Names *names)
{
    json_t *list = json_array();
    FOR_EACH (const char, name, names->list)
        json_array_append_new(list, json_text(name));
    return list;
}

/* There may be millions, so they are lines of one text, without the zeros at their ends. */
json_t *course_to_json(const Course *course)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < course->slices->len; i++) {
        const Slice *slice = course_slice(course, i);
        gint64 fields[4 + MOST_MEASURES] = {slice->pass, (gint64)slice->cost, slice->unit,
                                            slice->starts};
        memcpy(fields + 4, slice->growth, sizeof slice->growth);
        guint count = G_N_ELEMENTS(fields);
        while (count > 1 && fields[count - 1] == 0)
            count--;
        for (guint field = 0; field < count; field++) {
            char digits[G_ASCII_DTOSTR_BUF_SIZE];
            g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, fields[field]);
            g_string_append_c(g_string_append(lines, digits), field + 1 < count ? ' ' : ';');
        }
    }
    return json_pack("{so so so ss}", "passes", names_to_json(&course->passes), "units",
                     names_to_json(&course->units), "measures", names_to_json(&course->measures),
                     "slices", lines->str);
}

static void names_from_json(Names *names, const json_t *list)
{
    g_auto(GStrv) words = json_to_words(list);
    for (char **word = words; *word; word++)
        names_add(names, *word);
}

Course *course_from_json(const json_t *json)
{
    const char *text = json_get_text(json, "slices");
    g_autoptr(Course) course = course_new();
    names_from_json(&course->passes, json_object_get(json, "passes"));
    names_from_json(&course->units, json_object_get(json, "units"));
    names_from_json(&course->measures, json_object_get(json, "measures"));
    for (char *at = (char *)text; at && *at; at += *at != '\0') {
        gint64 fields[4 + MOST_MEASURES] = {0};
        for (guint field = 0; field < G_N_ELEMENTS(fields) && *at != ';'; field++)
            fields[field] = g_ascii_strtoll(at, &at, 10);
        Slice slice = {fields[0], fields[2], fields[3] != 0, .cost = (double)fields[1]};
        memcpy(slice.growth, fields + 4, sizeof slice.growth);
        if (slice.pass >= course->passes.list->len || slice.unit >= course->units.list->len)
            return NULL;
        course_add_slice(course, slice);
    }
    return text && course->measures.list->len <= MOST_MEASURES ? g_steal_pointer(&course) : NULL;
}
