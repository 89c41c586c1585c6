#include "reports/judge/guests.h"

#include "reports/judge/failure.h"
#include "reports/judge/ledger.h"
#include "schema/each.h"
#include "schema/patch.h"

/* Cases differ in what one change costs them, and people see the guest's rows beside the host's. */
#define GROWTH_IN_VIEW 1.5

typedef struct {
    GPtrArray *debts; /* of the evidence that is no guest; those of one position stand together */
    GHashTable *patches;
    const Acceptances *acceptances;
} Hosts;

/* That a new case fails is news, unless it fails like others that are still red. */
static bool may_share_cause(const Hosts *hosts, const Debt *of_host, const Debt *of_guest)
{
    const Evidence *host = of_host->cause;
    const Evidence *guest = of_guest->cause;
    Cover cover = acceptances_cover(hosts->acceptances, of_host, of_guest);
    if (!guest->good)
        return host->position <= guest->position && !host->is_dormant &&
               (cover == COVER_NONE || cover == COVER_WHOLE);
    return cover != COVER_EXCEEDED &&
           patches_share_a_commit(patch_table_get(hosts->patches, host->good, host->bad),
                                  patch_table_get(hosts->patches, guest->good, guest->bad));
}

static const char *failed_pass(const Debt *debt)
{
    return ((const Change *)debt->cause->changes->pdata[0])->pass;
}

/* A cost that no pass explains may be that of any. */
static bool are_alike(const Debt *host, const Debt *guest)
{
    if (!failure_is_of(failure_of(guest->cause), host->cause))
        return false;
    if (!guest->row)
        return g_str_equal(failed_pass(host), failed_pass(guest));
    FOR_EACH (const char, pass, host->passes)
        if (!*guest->row->pass || g_str_equal(pass, guest->row->pass) ||
            g_strcmp0(pass, guest->row->former_pass) == 0)
            return g_str_equal(host->row->metric, guest->row->metric);
    return false;
}

/* The last position at which it is known not to be paid. */
static int owed_until(const Debt *debt)
{
    return debt->paid_by ? debt->paid_by->position - 1
                         : MAX(debt->cause->position, debt->cause->followed_position);
}

static bool may_host(const Hosts *hosts, const Debt *host, const Debt *guest)
{
    return !evidence_is_of(host->cause, CASE_KEY(guest->cause)) &&
           !evidence_has_range(host->cause, guest->cause->good, guest->cause->bad) &&
           (!host->paid_by || guest->cause->unfinished ||
            host->paid_by->position > owed_until(guest)) &&
           are_alike(host, guest) && may_share_cause(hosts, host, guest);
}

/* A cost as a part of its pass, and of its case. Which of them cases have in common depends on the
 * change. */
typedef struct {
    double of_pass;
    double of_total;
} Rise;

static Rise rise_of(const Debt *debt, double cost)
{
    double as_measured = cost / debt->size * change_delta(debt->row);
    return (Rise){as_measured / debt->row->before, as_measured / debt->row->total};
}

/* Each culprit counts with the case that it hurt most. */
static bool explain_cost(const GPtrArray *hosts, const Debt *guest, double growth)
{
    Rise whole = {0};
    for (guint i = 0; i < hosts->len;) {
        const Evidence *cause = ((const Debt *)hosts->pdata[i])->cause;
        Rise most = {0};
        for (const Debt *host;
             i < hosts->len && (host = hosts->pdata[i])->cause->position == cause->position; i++) {
            Rise own = rise_of(host, host->size);
            if (host->row->before <= 0 || !debt_is_clear(host) || !*guest->row->pass)
                own.of_pass = 0;
            most = (Rise){MAX(most.of_pass, own.of_pass), MAX(most.of_total, own.of_total)};
        }
        whole =
            (Rise){(1 + whole.of_pass) * (1 + most.of_pass) - 1, whole.of_total + most.of_total};
    }
    Rise own = rise_of(guest, guest->paid_by ? guest->size : guest->owed);
    return (guest->row->before > 0 && own.of_pass <= growth * whole.of_pass) ||
           own.of_total <= growth * whole.of_total;
}

static GPtrArray *possible_hosts(const Hosts *hosts, const Debt *guest)
{
    GPtrArray *own = g_ptr_array_new();
    FOR_EACH (Debt, host, hosts->debts)
        if (may_host(hosts, host, guest))
            g_ptr_array_add(own, host);
    return own;
}

static int paid_at(const Debt *debt)
{
    return debt->paid_by ? debt->paid_by->position : G_MAXINT;
}

/* `debts` are those of one cause, and those that stay longest have to be explained. */
static const Evidence *find_host(const Hosts *hosts, const GPtrArray *debts)
{
    int last = 0;
    FOR_EACH (const Debt, debt, debts)
        last = MAX(last, paid_at(debt));
    const Evidence *host = NULL;
    bool is_explained = true;
    FOR_EACH (const Debt, debt, debts) {
        if (paid_at(debt) < last)
            continue;
        g_autoptr(GPtrArray) own = possible_hosts(hosts, debt);
        const Debt *first = own->len > 0 ? own->pdata[0] : NULL;
        Cover cover = first ? acceptances_cover(hosts->acceptances, first, debt) : COVER_NONE;
        is_explained &=
            first &&
            (!debt->row || cover == COVER_WHOLE ||
             explain_cost(own, debt, cover == COVER_NONE ? GROWTH_IN_VIEW : SAME_CHANGE_GROWTH));
        host = first ? first->cause : host;
    }
    return is_explained ? host : NULL;
}

static bool is_of_a_case(const Evidence *cause)
{
    return cause->origin != ORIGIN_IMPORT && evidence_has_culprit(cause) && cause->changes->len > 0;
}

static guint width_of(GHashTable *patches, const Evidence *cause)
{
    const Patch *patch = cause->good ? patch_table_get(patches, cause->good, cause->bad) : NULL;
    return cause->proven ? 0 : patch ? patch->commits->len : G_MAXUINT;
}

static int narrowest_first(gconstpointer left, gconstpointer right, gpointer patches)
{
    guint a = width_of(patches, (*(Debt *const *)left)->cause);
    guint b = width_of(patches, (*(Debt *const *)right)->cause);
    return (a > b) - (a < b);
}

/* A dormant debt is never paid, so it hosts only where its range has no other. */
static bool may_be_host(const Evidence *cause, const GPtrArray *debts)
{
    if (!cause->is_dormant)
        return true;
    FOR_EACH (const Debt, other, debts)
        if (!other->cause->is_dormant && evidence_has_range(other->cause, cause->good, cause->bad))
            return false;
    return true;
}

GHashTable *guests_find(const GPtrArray *debts, GHashTable *patches, const Acceptances *acceptances)
{
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    FOR_EACH (Debt, debt, debts)
        if (is_of_a_case(debt->cause))
            g_ptr_array_add(ordered, debt);
    g_ptr_array_sort_with_data(ordered, narrowest_first, patches);
    g_autoptr(GPtrArray) of_hosts = g_ptr_array_new();
    Hosts hosts = {of_hosts, patches, acceptances};
    GHashTable *guests = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ordered->len;) {
        const Evidence *cause = ((Debt *)ordered->pdata[i])->cause;
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        while (i < ordered->len && ((Debt *)ordered->pdata[i])->cause == cause)
            g_ptr_array_add(own, ordered->pdata[i++]);
        const Evidence *host = cause->proven ? NULL : find_host(&hosts, own);
        if (host)
            g_hash_table_insert(guests, (gpointer)cause, (gpointer)host);
        else if (may_be_host(cause, ordered))
            g_ptr_array_extend(of_hosts, own, NULL, NULL);
    }
    return guests;
}
