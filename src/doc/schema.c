#include "midwatch/doc/schema.h"

#include "midwatch/base/text.h"

bool schema_unknown(const char *what, const char *word, const struct list *known,
                    struct error *error)
{
    const char *nearest = text_nearest(word, known);
    if (nearest != NULL)
        return error_set(error, "unknown %s '%s'; did you mean '%s'?", what, word, nearest);

    struct arena scratch = {0};
    error_set(error, "unknown %s '%s'; known: %s", what, word,
              text_or(list_join(known, &scratch, ", "), "none"));
    arena_clear(&scratch);
    return false;
}

bool schema_typed(const struct doc *object, const char *key, enum doc_type type,
                  struct error *error)
{
    static const char *const names[] = {
        [DOC_NULL] = "empty",  [DOC_BOOL] = "true or false", [DOC_NUMBER] = "a number",
        [DOC_STRING] = "text", [DOC_ARRAY] = "a list",       [DOC_OBJECT] = "a mapping",
    };
    const struct doc *member = doc_get(object, key);
    enum doc_type actual = doc_type(member);
    bool spelled_bool =
        doc_true(member, "") || text_is_any(doc_value(member), "no|No|NO|off|Off|OFF");
    if (actual == type || actual == DOC_NULL || (type == DOC_BOOL && spelled_bool) ||
        (type == DOC_STRING && actual < DOC_ARRAY))
        return true;
    return error_set(error, "'%s' must be %s", key, names[type]);
}
