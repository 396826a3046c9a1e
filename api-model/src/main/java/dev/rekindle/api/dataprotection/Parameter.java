package dev.rekindle.api.dataprotection;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;

/** A value for one of an ActionSet's parameters. The ActionSet's script sees the value as a variable. */
public record Parameter(
        @JsonPropertyDescription("The parameter's name, which is also the name of the script's variable.") @Required
        String name,

        @JsonPropertyDescription("The value, as text. Separate the items of an array by commas.") @Required
        String value) {}
