#include "daemon/alerts/forge.h"

#include "reports/render/json.h"
#include "reports/render/markdown.h"
#include "reports/render/text.h"
#include "reports/render/words.h"
#include "schema/revision.h"

enum {
    LONGEST_DESCRIPTION = 140, /* GitHub's limit, and the smallest */
    LONGEST_LINK = 255,        /* GitLab's */
};

/* One conversation with a forge. */
typedef struct {
    const Target *target;
    Client *client;
    const char *commit;
    json_int_t pull;
    json_int_t comment;
    char *account; /* that the token stands for; NULL while that is not known */
} Talk;

static void talk_clear(Talk *talk)
{
    g_free(talk->account);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Talk, talk_clear)

Client forge_client(const Target *target)
{
    const Forge *forge = target->forge;
    Client client = client_new(forge->pause);
    client.follows_moves = true;
    g_autofree char *token = secret_read(&target->token);
    g_autofree char *bearer = g_strconcat("Bearer ", token, NULL);
    if (forge->token_header)
        client_add_header(&client, forge->token_header, token);
    else
        client_add_header(&client, "Authorization", bearer);
    if (forge->accept)
        client_add_header(&client, "Accept", forge->accept);
    if (forge->version_header)
        client_add_header(&client, forge->version_header, target->api_version);
    return client;
}

static GString *address_of(const Target *target, const char *path)
{
    GString *url = g_string_new(target->url.value);
    if (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    return g_string_append(url, path);
}

static json_t *ask_at(const Talk *talk, const char *project, const char *method, const char *path,
                      const char *body, GError **error)
{
    const Target *target = talk->target;
    g_autoptr(GString) url = address_of(target, target->forge->projects);
    g_string_append_uri_escaped(url, project, target->forge->escapes_project ? NULL : "/", FALSE);
    g_string_append(url, path);
    g_autofree char *pull = g_strdup_printf("%" JSON_INTEGER_FORMAT, talk->pull);
    g_autofree char *comment = g_strdup_printf("%" JSON_INTEGER_FORMAT, talk->comment);
    g_string_replace(url, "{pull}", pull, 0);
    g_string_replace(url, "{comment}", comment, 0);
    g_string_replace(url, "{commit}", talk->commit ? talk->commit : "", 0);
    return client_request(talk->client, method, url->str, body, error);
}

/* Takes `body`, which may be NULL. */
static json_t *ask(const Talk *talk, const char *method, const char *path, json_t *body,
                   GError **error)
{
    g_autofree char *text = body ? json_to_text(body) : NULL;
    json_decref(body);
    const char *project = talk->target->project;
    json_t *reply = ask_at(talk, project, method, path, text, error);
    if (reply || !talk->target->forge->redirects_only_reads || talk->client->status != 405)
        return reply;
    /* A read tells a renamed project's new name. */
    g_autoptr(json_t) moved = ask_at(talk, project, "GET", "", NULL, NULL);
    const char *new_name = json_get_text(moved, "path_with_namespace");
    if (!new_name)
        return NULL;
    g_clear_error(error);
    return ask_at(talk, new_name, method, path, text, error);
}

static bool tell(const Talk *talk, const char *method, const char *path, json_t *body,
                 GError **error)
{
    g_autoptr(json_t) reply = ask(talk, method, path, body, error);
    return reply;
}

static json_t *list_page(const Talk *talk, const char *path, int page, GError **error)
{
    g_autofree char *paged =
        g_strdup_printf("%s%cper_page=100&page=%d", path, strchr(path, '?') ? '&' : '?', page);
    return ask(talk, "GET", paged, NULL, error);
}

static json_t *list_all(const Talk *talk, const char *path, GError **error)
{
    g_autoptr(json_t) all = json_array();
    for (int page = 1; page == 1 || (talk->client->has_next_page && page <= MOST_PAGES); page++) {
        g_autoptr(json_t) items = list_page(talk, path, page, error);
        if (!items)
            return NULL;
        json_array_extend(all, items);
    }
    return g_steal_pointer(&all);
}

/* GitHub refuses a description with a character beyond the basic plane. */
static char *describe(const char *state, const Report *report)
{
    if (g_str_equal(state, SUPERSEDED))
        return g_strdup("No verdict: a newer commit or base took its place");
    g_autofree char *joined =
        g_str_equal(state, "pending") ? g_strdup("Measuring") : words_verdict(report);
    g_autofree char *line = text_one_line(joined);
    g_autoptr(GRegex) wide = g_regex_new("[^\\x{0}-\\x{FFFF}]", 0, 0, NULL);
    g_autofree char *narrow = g_regex_replace_literal(wide, line, -1, 0, "?", 0, NULL);
    return text_shorten(narrow, LONGEST_DESCRIPTION);
}

static const char *name_of(const json_t *account)
{
    const char *login = json_get_text(account, "login");
    return login ? login : json_get_text(account, "username");
}

/* Of a status or a comment; "" where the forge names none. */
static const char *author_of(const json_t *json)
{
    const char *name = NULL;
    for (const char *const *key = (const char *[]){"creator", "user", "author", NULL};
         *key && !name; key++)
        name = name_of(json_object_get(json, *key));
    return name ? name : "";
}

static bool set_status(Talk *talk, const char *state, const Report *report, const char *url,
                       GError **error)
{
    const Forge *forge = talk->target->forge;
    const GPtrArray *findings = report->findings;
    g_autofree char *description = describe(state, report);
    g_autofree char *link = findings->len ? words_link(url, findings->pdata[0]) : NULL;
    const char *word = g_str_equal(state, "failure")    ? forge->failure
                       : g_str_equal(state, "error")    ? forge->error
                       : g_str_equal(state, SUPERSEDED) ? forge->superseded
                                                        : state;
    json_t *body = json_pack("{ss ss ss ss*}", "state", word, forge->context_key,
                             talk->target->context, "description", description, "target_url",
                             link && strlen(link) <= LONGEST_LINK ? link : NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) status = ask(talk, "POST", "/statuses/{commit}", body, &problem);
    talk->account = *author_of(status) ? g_strdup(author_of(status)) : NULL;
    /* GitLab refuses a state that the commit has already. */
    if (status || strstr(problem->message, "Cannot transition status via"))
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static json_int_t number_of(const json_t *pull)
{
    const json_t *number = json_object_get(pull, "iid");
    return json_integer_value(number ? number : json_object_get(pull, "number"));
}

/* Leaves the number at 0 for a commit that came without a pull request. */
static bool find_merged_pull(Talk *talk, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) reply =
        ask(talk, "GET", talk->target->forge->pulls_of_commit, NULL, &problem);
    if (!reply && talk->client->status != 404) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    g_autoptr(json_t) pulls = json_is_array(reply) ? json_incref(reply) : json_pack("[O?]", reply);
    size_t i;
    json_t *pull;
    json_array_foreach (pulls, i, pull)
        if (!talk->pull && json_get_text(pull, "merged_at"))
            talk->pull = number_of(pull);
    return true;
}

/* Mostly the status has told, which is as well: an app's token may not ask. */
static bool find_account(Talk *talk, GError **error)
{
    if (talk->account)
        return true;
    g_autoptr(GString) url = address_of(talk->target, talk->target->forge->account);
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) account = client_request(talk->client, "GET", url->str, NULL, &problem);
    talk->account = g_strdup(name_of(account) ? name_of(account) : "");
    if (account || problem->code == DELIVERY_PERMANENT)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* The comment is looked for every time, since a write that timed out may still have landed. It is
 * our own oldest with the marker, since anyone can paste that. */
static bool write_comment(Talk *talk, const char *marker, const char *markdown, bool may_add,
                          GError **error)
{
    const Forge *forge = talk->target->forge;
    g_autoptr(json_t) comments = list_all(talk, forge->comments, error);
    if (!comments)
        return false;
    size_t i;
    json_t *comment;
    json_array_foreach (comments, i, comment) {
        const char *body = json_get_text(comment, "body");
        json_int_t id = json_integer_value(json_object_get(comment, "id"));
        if (!body || !g_str_has_prefix(body, marker))
            continue;
        if (!find_account(talk, error))
            return false;
        if (g_str_equal(author_of(comment), talk->account) &&
            (!talk->comment || id < talk->comment))
            talk->comment = id;
    }
    if (!talk->comment && !may_add)
        return true;
    json_t *body = json_pack("{ss++}", "body", marker, "\n", markdown);
    return talk->comment ? tell(talk, forge->edit_method, forge->comment, body, error)
                         : tell(talk, "POST", forge->comments, body, error);
}

bool forge_deliver(const Config *config, const Target *target, Client *client, const char *marker,
                   const json_t *verdict, GError **error)
{
    g_auto(Talk) talk = {target,
                         client,
                         json_get_text(verdict, "commit"),
                         json_integer_value(json_object_get(verdict, "pull")),
                         0,
                         NULL};
    const char *state = json_get_text(verdict, "state");
    g_autoptr(Report) report = report_from_alert(verdict);
    bool has_status = set_status(&talk, state, report, config->api.url, error);
    /* Without a status, the comment has to tell a pass too. */
    if (!has_status &&
        !(target->forge->refuses_fork_statuses && talk.pull && client->status == 404))
        return false;
    g_clear_error(error);
    if (!talk.pull && report->findings->len > 0 && !find_merged_pull(&talk, error))
        return false;
    if (!talk.pull || g_str_equal(state, "pending") || g_str_equal(state, SUPERSEDED))
        return true;
    g_autofree char *markdown = markdown_verdict(report, config->api.url);
    bool is_news = findings_any_open(report->findings) || report_has_uncompared(report);
    return write_comment(&talk, marker, markdown, is_news || !has_status, error);
}

bool forge_try(const Target *target, Client *client, GError **error)
{
    return tell(&(Talk){.target = target, .client = client}, "GET", "", NULL, error);
}

json_t *forge_open_pulls(const Target *target, Client *client, int page, GError **error)
{
    Talk talk = {.target = target, .client = client};
    return list_page(&talk, target->forge->open_pulls, page, error);
}

bool forge_read_pull(const json_t *json, Pull *pull)
{
    const json_t *head = json_object_get(json, "head");
    const json_t *base = json_object_get(json, "base");
    const json_t *from = json_object_get(json_object_get(head, "repo"), "full_name");
    const json_t *into = json_object_get(json_object_get(base, "repo"), "full_name");
    const char *state = json_get_text(json, "state");
    *pull = (Pull){.number = (int)CLAMP(number_of(json), 0, G_MAXINT),
                   .head = json_get_text(head, "sha"),
                   .base = json_get_text(base, "ref"),
                   .is_open = state && g_str_has_prefix(state, "open")};
    if (!head) {
        const char *in_hook = json_get_text(json_object_get(json, "last_commit"), "id");
        pull->head = in_hook ? in_hook : json_get_text(json, "sha");
        pull->base = json_get_text(json, "target_branch");
        from = json_object_get(json, "source_project_id");
        into = json_object_get(json, "target_project_id");
    }
    pull->is_from_fork = json_is_null(from) || !json_equal(from, into);
    return pull->number > 0 && pull->head && revision_is_hash(pull->head) && pull->base;
}
