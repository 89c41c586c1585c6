#include "daemon/jobs/locate.h"

#include "daemon/explain/explain.h"
#include "schema/each.h"
#include "schema/store/findings.h"

void locate_slowdowns(Work *work)
{
    Explainer explainer = {work->config, work->store, work->executor, work->cases, work->job};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    FOR_EACH (Evidence, evidence, work->known) {
        if (evidence->state != FINDING_OPEN || !evidence->finding ||
            !g_hash_table_add(seen, &evidence->finding))
            continue;
        g_autoptr(Finding) finding = store_finding(work->store, evidence->finding);
        if (finding)
            explain_finding(&explainer, finding);
    }
}
