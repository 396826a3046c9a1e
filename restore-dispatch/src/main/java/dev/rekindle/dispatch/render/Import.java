package dev.rekindle.dispatch.render;

import java.util.List;

/** One {@code envFrom} source of the target Pod, and the names of the variables that it supplies. */
public record Import(String source, List<String> names) {}
