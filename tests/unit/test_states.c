/* The store refuses a change of state that is not legal. */
#include "schema/store/findings.h"
#include "schema/store/jobs.h"

static void test_a_job_that_ended_stays_so(void)
{
    g_autoptr(Store) store = store_open(":memory:", NULL);
    gint64 id = store_add_job(store, &(Job){0});
    store_move_job(store, id, JOB_RUNNING, NULL);
    store_move_job(store, id, JOB_DONE, NULL);
    g_assert_true(store_check(store, NULL));
    store_move_job(store, id, JOB_RUNNING, NULL);
    g_assert_false(store_check(store, NULL));
    g_autoptr(Job) job = store_job(store, id);
    g_assert_cmpint(job->state, ==, JOB_DONE);
}

static void test_an_open_finding_cannot_become_a_note(void)
{
    g_autoptr(Store) store = store_open(":memory:", NULL);
    g_autoptr(Finding) finding = finding_new(FINDING_SLOWDOWN, "good", "bad");
    store_save_finding(store, finding);
    g_assert_true(store_check(store, NULL));
    finding->state = FINDING_NOTED;
    store_save_finding(store, finding);
    g_autoptr(GError) error = NULL;
    g_assert_false(store_check(store, &error));
    g_assert_nonnull(strstr(error->message, "state"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/states/job", test_a_job_that_ended_stays_so);
    g_test_add_func("/states/finding", test_an_open_finding_cannot_become_a_note);
    return g_test_run();
}
