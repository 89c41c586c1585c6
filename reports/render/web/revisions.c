#include "reports/render/web/data.h"

#include "schema/base/each.h"

static json_t *data_of_facts(const Revision *revision)
{
    return json_pack("{so so so so}", "hash", json_text(revision->hash), "subject",
                     json_text(revision->subject), "author", json_text(revision->author),
                     "committed", json_time(revision->committed));
}

json_t *data_of_revision(const RevisionView *view)
{
    if (!view)
        return json_null();
    json_t *data = data_of_facts(view->revision);
    json_object_set_new(data, "status", json_text(view->status));
    json_object_set_new(data, "forge", json_text(view->link));
    return data;
}

json_t *data_of_revisions(const GPtrArray *revisions)
{
    json_t *list = json_array();
    FOR_EACH (const Revision, revision, revisions)
        json_array_append_new(list, data_of_facts(revision));
    return list;
}
