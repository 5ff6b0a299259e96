#include "midwatch/doc/yaml.h"

#include "midwatch/base/text.h"
#include "midwatch/base/unicode.h"

#include <string.h>
#include <yaml.h>

static int write_out(void *out, unsigned char *bytes, size_t length)
{
    return buffer_add(out, bytes, length);
}

/* kubectl reads YAML 1.1, where a bare "on", "010" or "1:30" is not text. */
static bool needs_quotes(const char *text)
{
    if (*text == '\0' || strchr("0123456789+-.~=<", *text) != NULL)
        return true;
    return text_is_any(text, "null|Null|NULL|true|True|TRUE|false|False|FALSE|y|Y|yes|Yes|YES|n|N|"
                             "no|No|NO|on|On|ON|off|Off|OFF");
}

static void emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_text)
{
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (is_text && text_has(text, "\n"))
        style = YAML_LITERAL_SCALAR_STYLE;
    else if (is_text && needs_quotes(text))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;

    /* The emitter refuses anything but valid UTF-8. */
    struct buffer valid = {0};
    while (*text != '\0')
        unicode_append(&valid, unicode_next(&text));

    yaml_event_t event;
    yaml_scalar_event_initialize(&event, NULL, NULL, memory_unconst(buffer_text(&valid)),
                                 (int)valid.length, 1, 1, style);
    yaml_emitter_emit(emitter, &event);
    buffer_clear(&valid);
}

static void emit(yaml_emitter_t *emitter, const struct doc *doc)
{
    enum doc_type type = doc_type(doc);
    if (type < DOC_ARRAY) {
        emit_scalar(emitter, type == DOC_NULL ? "null" : doc_value(doc), type == DOC_STRING);
        return;
    }

    yaml_event_t event;
    if (type == DOC_ARRAY)
        yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
    else
        yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
    yaml_emitter_emit(emitter, &event);

    DOC_EACH (child, doc) {
        if (type == DOC_OBJECT)
            emit_scalar(emitter, doc_key(child), true);
        emit(emitter, child);
    }

    if (type == DOC_ARRAY)
        yaml_sequence_end_event_initialize(&event);
    else
        yaml_mapping_end_event_initialize(&event);
    yaml_emitter_emit(emitter, &event);
}

const char *yaml_format(struct arena *arena, const struct doc *doc)
{
    struct buffer out = {0};
    yaml_emitter_t emitter;
    memory_checked(yaml_emitter_initialize(&emitter) ? &emitter : NULL);
    yaml_emitter_set_output(&emitter, write_out, &out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);

    yaml_event_t event;
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1);
    yaml_emitter_emit(&emitter, &event);
    emit(&emitter, doc);
    yaml_document_end_event_initialize(&event, 1);
    yaml_emitter_emit(&emitter, &event);

    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return buffer_finish(&out, arena);
}
