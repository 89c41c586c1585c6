#include "daemon/explain/subject.h"

#include "passes/compile/steps.h"
#include "schema/base/each.h"
#include "schema/store/jobs.h"
#include "schema/store/results.h"

const char *subject_revision(const Subject *subject, int side)
{
    return side == BEFORE ? subject->pair.base : subject->pair.head;
}

CaseResult *subject_result(const Subject *subject, int side, const char *pass, const char *metric)
{
    const Explainer *explainer = subject->explainer;
    SeriesFilter filter = {subject->item->pipeline, subject->item->model, pass, metric};
    g_autoptr(GPtrArray) documents =
        store_documents(explainer->store, subject_revision(subject, side), &filter, WHOLE_LIST);
    FOR_EACH (const ResultDocument, document, documents)
        if (g_str_equal(document->machine, explainer->executor->machine) && document->cases->len)
            return g_ptr_array_steal_index(document->cases, 0);
    return NULL;
}

char *subject_ask(const Subject *subject, int side, ...)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    va_list list;
    va_start(list, side);
    for (const char *word; (word = va_arg(list, const char *));)
        g_strv_builder_add(builder, word);
    va_end(list);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    Executor *executor = subject->explainer->executor;
    return executor->ask(executor, subject_revision(subject, side), subject->item,
                         (const char *const *)words, NULL);
}

GPtrArray *subject_trace(const Subject *subject, int side)
{
    g_autofree char *text = subject_ask(subject, side, "trace", NULL);
    return text ? steps_parse(text) : NULL;
}
