/* Masks the fields of an object by their names and places. */
#include "parts.h"

#include "midwatch/base/map.h"
#include "midwatch/base/text.h"
#include "midwatch/doc/builder.h"
#include "midwatch/doc/json.h"
#include "midwatch/model/kind.h"

#include <string.h>

enum field_role {
    FIELD_OTHER,
    /* Objects are matched and ordered by these, so a mask would change the diagnosis. */
    FIELD_IDENTITY,
    FIELD_IDENTITY_IF_TEXT,
    /* Free-form, however it is built. */
    FIELD_PAYLOAD,
    FIELD_PAYLOAD_IF_TEXT,
    FIELD_PAYLOAD_UNLESS_LIST,
    /* A second copy of the whole object. */
    FIELD_COPY,
    FIELD_DATA,
    FIELD_PAIR_VALUE,
    FIELD_PATCH,
    FIELD_ROLE_COUNT,
};

static const char *const role_fields[FIELD_ROLE_COUNT] = {
    [FIELD_OTHER] = "",
    [FIELD_IDENTITY] = "labels matchLabels matchExpressions nodeSelector ownerReferences taints "
                       "tolerations addresses nodeInfo applying openAPIV3Schema fieldsV1 setByHand",
    [FIELD_IDENTITY_IF_TEXT] =
        "apiVersion kind name namespace generateName uid resourceVersion nodeName providerID image "
        "imageID containerID version latestVersion latestHash serviceAccountName secretName "
        "clusterName deploymentID stagedDeploymentID appliedDeploymentID",
    [FIELD_PAYLOAD] = "chartValues valuesObject templateValues additionalManifest chartContent "
                      "preKubeadmCommands postKubeadmCommands preRKE2Commands postRKE2Commands "
                      "preK3sCommands postK3sCommands bootCommands bootcmd runcmd write_files "
                      "additionalUserData configPatches strategicPatches cloudInitNoCloud "
                      "cloudInitConfigDrive networkData",
    [FIELD_PAYLOAD_IF_TEXT] = "content contents inline script additionalConfig",
    [FIELD_PAYLOAD_UNLESS_LIST] = "values set",
    [FIELD_COPY] = "kubectl.kubernetes.io/last-applied-configuration "
                   "objectset.rio.cattle.io/applied kapp.k14s.io/original "
                   "banzaicloud.com/last-applied",
    [FIELD_DATA] = "data stringData binaryData",
    [FIELD_PAIR_VALUE] = "value",
    [FIELD_PATCH] = "patch",
};

struct field_roles {
    /* From a field's name to its row of role_fields. */
    struct map by_name;
};

struct field_roles *field_roles_new(struct arena *arena)
{
    struct field_roles *roles = arena_alloc(arena, sizeof *roles);
    for (size_t i = 0; i < FIELD_ROLE_COUNT; i++) {
        struct list names = text_split(arena, role_fields[i], " ");
        LIST_EACH (const char, name, &names)
            map_put(&roles->by_name, arena, name, &role_fields[i]);
    }
    return roles;
}

static enum field_role role_of(const struct redactor *redactor, const struct doc *field)
{
    const char *const *row = map_get(&redactor->field_roles->by_name, doc_key(field));
    if (row == NULL)
        return FIELD_OTHER;
    enum field_role role = (enum field_role)(row - role_fields);
    bool is_text = doc_type(field) == DOC_STRING;
    switch (role) {
    case FIELD_IDENTITY_IF_TEXT:
        return is_text ? FIELD_IDENTITY : FIELD_OTHER;
    case FIELD_PAYLOAD_IF_TEXT:
        return is_text ? FIELD_PAYLOAD : FIELD_OTHER;
    case FIELD_PAYLOAD_UNLESS_LIST:
        return doc_type(field) != DOC_ARRAY ? FIELD_PAYLOAD : FIELD_OTHER;
    case FIELD_PATCH:
        return is_text ? FIELD_PATCH : FIELD_OTHER;
    default:
        return role;
    }
}

struct redaction {
    struct redactor *redactor;
    struct arena *arena;
    struct builder out;
    /* Saved state is filed under the names of nodes and Plans, which mark nothing. */
    bool is_saved_state;
};

static enum name_class class_of(const struct redaction *redaction, const char *name)
{
    enum name_class class = name_classify(redaction->redactor, redaction->arena, name);
    if (class == NAME_PLAIN)
        return class;

    /* These end with the name of a Plan or a Secret, and hold a hash. */
    bool holds_hash = text_has(name, "upgrade.cattle.io/") || text_starts(name, "checksum/");
    return holds_hash ? NAME_PLAIN : class;
}

/* The keys stay, so that the reader sees what is set. Credentials in it are remembered. */
static void add_payload(struct redaction *redaction, const struct doc *doc)
{
    struct builder *out = &redaction->out;
    const char *value = doc_value(doc);
    if (doc_type(doc) >= DOC_ARRAY) {
        builder_open(out, doc_key(doc), doc_type(doc));
        DOC_EACH (member, doc)
            add_payload(redaction, member);
        builder_close(out);
    } else if (doc_type(doc) < DOC_NUMBER || text_empty(value)) {
        builder_copy(out, doc_key(doc), doc);
    } else {
        enum name_class class = class_of(redaction, doc_key(doc));
        if (class != NAME_PAYLOAD && value_is_credential(redaction->redactor, class, value))
            known_learn(redaction->redactor, value);
        redact_text(redaction->redactor, redaction->arena, value);
        builder_text(out, doc_key(doc), REDACTED);
    }
}

/* The diagnosis reads a Plan's patch. Of any other, only the fields' names are kept. */
static const char *mask_patch(struct redaction *redaction, const char *kind, const char *patch)
{
    struct arena *arena = redaction->arena;
    const struct doc *parsed = json_try(arena, patch);
    if (parsed == NULL)
        return text_empty(patch) ? patch : REDACTED;
    if (text_is(kind, "Plan"))
        return json_format(arena, redact_doc(redaction->redactor, arena, parsed));

    patch = redact_text(redaction->redactor, arena, json_format(arena, parsed));
    struct scan scan = {
        .redactor = redaction->redactor, .arena = arena, .text = patch, .length = strlen(patch)};
    patch_hide_strings(&scan, 0);
    return scan_finish(&scan);
}

/* The program and its first arguments, as far as they come before the flag of `argument`. */
static const char *command_before(struct arena *arena, const struct doc *container,
                                  const struct doc *arguments, const struct doc *argument)
{
    enum {
        LEADING_WORDS = 4
    };
    struct list words = {0};
    if (!text_is(doc_key(arguments), "command"))
        words = doc_texts(doc_at(container, "command"), arena);
    if (words.count == 0)
        list_push(&words, arena, doc_text(container, "image"));
    DOC_EACH (word, arguments) {
        if (doc_next(arguments, word) == argument || words.count >= LEADING_WORDS)
            break;
        list_push(&words, arena, doc_value(word));
    }
    return list_join(&words, arena, " ");
}

static bool is_secret_argument(struct redaction *redaction, const struct doc *container,
                               const struct doc *arguments, const char *flag,
                               const struct doc *argument)
{
    struct redactor *redactor = redaction->redactor;
    struct arena *arena = redaction->arena;
    const char *value = doc_value(argument);
    if (*flag != '-' || strpbrk(flag, "= ") != NULL || *value == '-')
        return false;
    if (value_is_credential(redactor, class_of(redaction, flag), value)) {
        known_learn(redactor, value);
        return true;
    }
    if (text_empty(value) || strpbrk(value, " \n") != NULL || text_has(value, REDACTED) ||
        redact_text(redactor, arena, value) != value)
        return false;

    /* What a short flag means depends on the program, so it is judged in a command line. */
    const char *command = command_before(arena, container, arguments, argument);
    const char *line = arena_printf(arena, "%s %s %s", command, flag, value);
    return text_ends(redact_text(redactor, arena, line), REDACTED);
}

static void add_object(struct redaction *redaction, const struct doc *object,
                       enum name_class class);

static void add_scalar(struct redaction *redaction, const struct doc *doc, enum name_class class)
{
    const char *value = doc_value(doc);
    if (doc_type(doc) >= DOC_NUMBER && value_is_credential(redaction->redactor, class, value)) {
        known_learn(redaction->redactor, value);
        builder_text(&redaction->out, doc_key(doc), REDACTED);
    } else if (doc_type(doc) == DOC_STRING) {
        builder_text(&redaction->out, doc_key(doc),
                     redact_text(redaction->redactor, redaction->arena, value));
    } else {
        builder_copy(&redaction->out, doc_key(doc), doc);
    }
}

/* `class` is that of the name which the value stands under. */
static void add_value(struct redaction *redaction, const struct doc *parent, const struct doc *doc,
                      enum name_class class)
{
    if (class == NAME_PAYLOAD) {
        add_payload(redaction, doc);
    } else if (doc_type(doc) == DOC_OBJECT) {
        add_object(redaction, doc, class);
    } else if (doc_type(doc) == DOC_ARRAY) {
        builder_open(&redaction->out, doc_key(doc), DOC_ARRAY);
        const char *previous = "";
        DOC_EACH (element, doc) {
            if (is_secret_argument(redaction, parent, doc, previous, element))
                builder_text(&redaction->out, "", REDACTED);
            else
                add_value(redaction, NULL, element, class);
            previous = doc_value(element);
        }
        builder_close(&redaction->out);
    } else {
        add_scalar(redaction, doc, class);
    }
}

static void add_field(struct redaction *redaction, const struct doc *object,
                      const struct doc *field, enum name_class object_class)
{
    const char *key = doc_key(field);
    enum field_role role = role_of(redaction->redactor, field);
    if (role == FIELD_IDENTITY) {
        builder_copy(&redaction->out, key, field);
    } else if (redaction->is_saved_state) {
        add_value(redaction, object, field, NAME_PLAIN);
    } else if (role == FIELD_COPY ||
               (role == FIELD_DATA && text_is(doc_text(object, "kind"), "Secret"))) {
        builder_text(&redaction->out, key, REDACTED);
    } else if (role == FIELD_PAYLOAD || role == FIELD_DATA) {
        add_payload(redaction, field);
    } else if (role == FIELD_PATCH) {
        builder_text(&redaction->out, key,
                     mask_patch(redaction, doc_text(object, "kind"), doc_value(field)));
    } else if (role == FIELD_PAIR_VALUE) {
        const char *name = text_or(doc_text(object, "name"), doc_text(object, "key"));
        add_value(redaction, object, field,
                  text_empty(name) ? object_class : class_of(redaction, name));
    } else {
        add_value(redaction, object, field, class_of(redaction, key));
    }
}

static void add_object(struct redaction *redaction, const struct doc *object, enum name_class class)
{
    builder_open(&redaction->out, doc_key(object), DOC_OBJECT);
    DOC_EACH (field, object)
        add_field(redaction, object, field, class);
    builder_close(&redaction->out);
}

const struct doc *redact_doc(struct redactor *redactor, struct arena *arena, const struct doc *doc)
{
    const char *kind = doc_text(doc, "kind");
    if (text_is_any(kind, "Node|Namespace|Plan|Secret|Cluster"))
        known_exempt(redactor->known, doc_text(doc, "metadata.name"));
    struct redaction redaction = {.redactor = redactor,
                                  .arena = arena,
                                  .is_saved_state = text_is(kind, kind_saved_state.name)};
    add_value(&redaction, NULL, doc, NAME_PLAIN);
    return builder_finish(&redaction.out, arena);
}

static bool shows_known(struct redactor *redactor, struct arena *arena, const struct doc *doc)
{
    if (role_of(redactor, doc) == FIELD_IDENTITY)
        return false;
    DOC_EACH (member, doc) {
        if (shows_known(redactor, arena, member))
            return true;
    }
    const char *value = doc_value(doc);
    return doc_type(doc) == DOC_STRING && redact_known(redactor, arena, value) != value;
}

const struct doc *redact_known_in_doc(struct redactor *redactor, struct arena *arena,
                                      const struct doc *doc)
{
    return shows_known(redactor, arena, doc) ? redact_doc(redactor, arena, doc) : doc;
}
