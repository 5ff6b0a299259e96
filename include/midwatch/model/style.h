/* What a piece of text means on screen. Themes say how each meaning looks. */
#ifndef MIDWATCH_MODEL_STYLE_H
#define MIDWATCH_MODEL_STYLE_H

#define ROLES(X)                                                                                   \
    X(NORMAL, "normal")                                                                            \
    X(DIM, "dim")                                                                                  \
    X(TITLE, "title")                                                                              \
    X(HEADER, "header")                                                                            \
    X(SELECTED, "selected")                                                                        \
    X(KEY, "key")                                                                                  \
    X(GOOD, "good")                                                                                \
    X(ACTIVE, "active")                                                                            \
    X(WARNING, "warning")                                                                          \
    X(ERROR, "error")                                                                              \
    X(MATCH, "match")                                                                              \
    X(DENIED, "denied")                                                                            \
    X(ADDED, "added")                                                                              \
    X(REMOVED, "removed")                                                                          \
    X(FIELD, "field")

enum role {
#define AS_ENUM(name, text) ROLE_##name,
    ROLES(AS_ENUM)
#undef AS_ENUM
    ROLE_COUNT,
};

struct span {
    const char *text;
    enum role role;
};

#endif
