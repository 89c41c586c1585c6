/* A line is `RULE NAME TERM COMPARISON TERM`. Quotes, backslashes and comments are the shell's. */
#include "passes/checks/rules/rule.h"
#include "passes/checks/rules/rules.h"
#include "schema/base/error.h"
#include "schema/formats/file.h"

#define LARGEST_RULE_FILE_MIB 1
#define FORM "RULE \"NAME\" $(op_count ADD) '=' 1"
#define TYPOGRAPHIC_QUOTE(c) ((c) >= 0x2018 && (c) <= 0x201F)

static const Comparison COMPARISONS[] = {
    {"=", false, true, false}, {"==", false, true, false}, {"!=", true, false, true},
    {"<", true, false, false}, {"<=", true, true, false},  {">", false, false, true},
    {">=", false, true, true},
};

static void term_clear(Term *term)
{
    g_free(term->word);
    g_clear_pointer(&term->pattern, g_regex_unref);
    g_free(term->value.text);
}

static void rule_free(gpointer data)
{
    Rule *rule = data;
    g_free(rule->name);
    term_clear(&rule->left);
    term_clear(&rule->right);
    g_free(rule);
}

void rules_free(Rules *rules)
{
    g_ptr_array_unref(rules->list);
    g_free(rules);
}

static bool is_line_end(char c)
{
    return !c || c == '\n' || c == '\r';
}

static const char *after_line_break(const char *at)
{
    return at + (at[0] == '\r' && at[1] == '\n' ? 2 : *at != 0);
}

/* Skips blanks and a comment. Returns whether the line goes on. */
static bool has_more(const char **at)
{
    while (!is_line_end(**at)) {
        if (**at == '#')
            *at += strcspn(*at, "\r\n");
        else if (**at == '\\' && is_line_end((*at)[1]))
            *at = after_line_break(*at + 1);
        else if (g_unichar_isspace(g_utf8_get_char(*at)))
            *at = g_utf8_next_char(*at);
        else
            return true;
    }
    return false;
}

static bool starts_expansion(const char *at)
{
    return *at == '`' || (*at == '$' && (g_ascii_isalpha(at[1]) || at[1] == '(' || at[1] == '{'));
}

/* Appends one word. It ends at a blank, or, in a call, at a parenthesis that it did not open. */
static bool append_word(const char **cursor, bool in_call, GString *word, GError **error)
{
    gunichar quote = 0;
    int depth = 0;
    for (const char *at; !is_line_end(*(at = *cursor)); *cursor = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (in_call && !quote)
            depth += (c == '(') - (c == ')');
        if (!quote && (g_unichar_isspace(c) || (c == '\\' && is_line_end(at[1])) || depth < 0))
            break;
        if (!quote && TYPOGRAPHIC_QUOTE(c))
            return fail(error, ERROR_INPUT, "a typographic quote; write a straight one, ' or \"");
        if (quote != '\'' && starts_expansion(at))
            return fail(error, ERROR_INPUT,
                        "no shell expands $ or ` here; put text in single quotes, or write " FORM);
        if (quote ? c == quote : c == '\'' || c == '"')
            quote = quote ? 0 : c;
        else if (c == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            g_string_append_unichar(word, g_utf8_get_char(++at));
        else
            g_string_append_unichar(word, c);
    }
    return !quote || fail(error, ERROR_INPUT, "a %c quote is not closed", (char)quote);
}

static char *read_word(const char **at, bool in_call, const char *what, GError **error)
{
    g_autoptr(GString) word = g_string_new(NULL);
    if (has_more(at) && !append_word(at, in_call, word, error))
        return NULL;
    if (word->len > 0)
        return g_string_free(g_steal_pointer(&word), FALSE);
    g_set_error(error, PASSWATCH_ERROR, ERROR_INPUT, "%s is missing; a rule looks like " FORM,
                what);
    return NULL;
}

static bool read_function(const char **at, Term *term, GError **error)
{
    g_autofree char *name = read_word(at, true, "the function", error);
    if (!name)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Function *function = RULE_FUNCTIONS; function->name; function++) {
        if (g_ascii_strcasecmp(function->name, name) == 0) {
            term->function = function;
            return true;
        }
        g_ptr_array_add(names, (gpointer)function->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = value_hint(name, (const char *const *)names->pdata);
    return fail(error, ERROR_INPUT, "unknown function \"%s\"%s", name, hint);
}

static bool read_call(const char **at, Term *term, GError **error)
{
    const char *end = **at == '"' ? ")\"" : ")";
    *at += strlen(end) + 1;
    if (!read_function(at, term, error))
        return false;
    const Function *function = term->function;
    if (function->takes != TAKES_NOTHING) {
        term->word = read_word(at, true, "the function's argument", error);
        if (!term->word)
            return false;
    }
    if (!has_more(at) || !g_str_has_prefix(*at, end))
        return fail(error, ERROR_INPUT, "expected %s here, as %s takes %s", end, function->name,
                    term->word ? "one argument; quote one that holds spaces" : "no argument");
    *at += strlen(end);
    if (function->takes != TAKES_PATTERN)
        return true;
    g_autoptr(GError) problem = NULL;
    term->pattern = g_regex_new(term->word, G_REGEX_RAW, 0, &problem);
    return term->pattern || fail(error, ERROR_INPUT, "%s", problem->message);
}

static bool starts_call(const char **at)
{
    return has_more(at) && g_str_has_prefix(*at + (**at == '"'), "$(");
}

static bool read_left(const char **at, Term *term, GError **error)
{
    if (starts_call(at))
        return read_call(at, term, error);
    return (term->word = read_word(at, false, "the function", error));
}

/* A value takes the rest of the line, since a shape may hold spaces. */
static bool read_right(const char **at, Term *term, GError **error)
{
    if (starts_call(at))
        return read_call(at, term, error) &&
               (!has_more(at) || fail(error, ERROR_INPUT, "text follows the end of the rule"));
    if (!has_more(at))
        return fail(error, ERROR_INPUT, "the expected value is missing; a rule looks like " FORM);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; has_more(at); g_string_append_c(text, ' '))
        if (!append_word(at, false, text, error))
            return false;
    term->word = g_strdup(text->str);
    return true;
}

static bool read_comparison(const char **at, Rule *rule, GError **error)
{
    gsize bare = has_more(at) ? strspn(*at, "=!<>") : 0;
    g_autofree char *symbol =
        bare ? g_strndup(*at, bare) : read_word(at, false, "the comparison", error);
    *at += bare;
    for (guint i = 0; symbol && i < G_N_ELEMENTS(COMPARISONS); i++)
        if (g_str_equal(COMPARISONS[i].symbol, symbol))
            rule->comparison = &COMPARISONS[i];
    return symbol && (rule->comparison ||
                      fail(error, ERROR_INPUT, "\"%s\" is not one of = == != < <= > >=", symbol));
}

static bool settle_term(Term *term, ValueKind kind, GError **error)
{
    if (!term->function)
        return value_parse(term->word, kind, &term->value, error);
    return term->function->kind == kind ||
           fail(error, ERROR_INPUT, "the two functions give different kinds of value");
}

static bool read_rule(const char **at, Rule *rule, GError **error)
{
    g_autofree char *keyword = read_word(at, false, "RULE", error);
    if (!keyword)
        return false;
    if (g_ascii_strcasecmp(keyword, "RULE") != 0)
        return fail(error, ERROR_INPUT, "expected a # comment or a rule such as " FORM);
    if (starts_call(at))
        return fail(error, ERROR_INPUT, "the name is missing; a rule looks like " FORM);
    rule->name = read_word(at, false, "the name", error);
    if (!rule->name || !read_left(at, &rule->left, error) || !read_comparison(at, rule, error) ||
        !read_right(at, &rule->right, error))
        return false;
    const Function *function = rule->left.function ? rule->left.function : rule->right.function;
    rule->kind = function ? function->kind : VALUE_NUMBER;
    if (rule->kind != VALUE_NUMBER && rule->comparison->if_less != rule->comparison->if_greater)
        return fail(error, ERROR_INPUT, "types and shapes have no order; compare with = or !=");
    return settle_term(&rule->left, rule->kind, error) &&
           settle_term(&rule->right, rule->kind, error);
}

static guint line_number(const char *text, const char *position)
{
    guint number = 1;
    for (; (text += strcspn(text, "\r\n")) < position; text = after_line_break(text))
        number++;
    return number;
}

static bool read_rules(const char *text, GPtrArray *list, GError **error)
{
    if (strlen(text) > (gsize)LARGEST_RULE_FILE_MIB << 20)
        return fail(error, ERROR_INPUT, "larger than the limit of %d MiB", LARGEST_RULE_FILE_MIB);
    for (const char *at = text; *at; at = after_line_break(at)) {
        if (!has_more(&at))
            continue;
        Rule *rule = g_new0(Rule, 1);
        g_ptr_array_add(list, rule);
        if (!read_rule(&at, rule, error)) {
            g_prefix_error(error, "line %u: ", line_number(text, at));
            return false;
        }
    }
    return list->len > 0 || fail(error, ERROR_INPUT, "holds no rule; one looks like " FORM);
}

Rules *rules_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(rule_free);
    if (!read_rules(text, list, error))
        return NULL;
    Rules *rules = g_new(Rules, 1);
    rules->list = g_steal_pointer(&list);
    return rules;
}

Rules *rules_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, error);
    Rules *rules = text ? rules_parse(text, error) : NULL;
    if (text && !rules)
        g_prefix_error(error, "%s: ", path);
    return rules;
}
