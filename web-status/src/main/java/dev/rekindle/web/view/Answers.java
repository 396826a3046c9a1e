package dev.rekindle.web.view;

import tools.jackson.databind.json.JsonMapper;

/**
 * The mapper for the JSON that scripts read. Unlike the mapper for Kubernetes objects, it keeps empty lists and
 * nulls, so that every field is always present.
 */
public final class Answers {
    public static final JsonMapper MAPPER = JsonMapper.builder().build();

    private Answers() {}
}
