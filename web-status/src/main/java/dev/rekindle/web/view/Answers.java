package dev.rekindle.web.view;

import tools.jackson.databind.json.JsonMapper;

/** The JSON that scripts read. Unlike a resource it keeps empty lists and nulls, so that every field can be relied on. */
public final class Answers {
    public static final JsonMapper MAPPER = JsonMapper.builder().build();

    private Answers() {}
}
