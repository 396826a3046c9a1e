package dev.rekindle.api.dataprotection;

import io.fabric8.generator.annotation.Required;

/** A value for one of an ActionSet's parameters. Its script sees it as a variable. */
public record Parameter(@Required String name, @Required String value) {}
