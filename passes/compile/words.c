#include "passes/compile/words.h"

bool words_mention(GStrv words, const char *text)
{
    for (; words && *words; words++)
        if (strstr(*words, text))
            return true;
    return false;
}

char *word_substitute(const char *word, const char *const *placeholders, const char *const *values)
{
    GString *text = g_string_new(NULL);
    while (*word) {
        guint i = 0;
        while (placeholders[i] && !(values[i] && g_str_has_prefix(word, placeholders[i])))
            i++;
        if (placeholders[i]) {
            g_string_append(text, values[i]);
            word += strlen(placeholders[i]);
        } else {
            g_string_append_c(text, *word++);
        }
    }
    return g_string_free(text, FALSE);
}
