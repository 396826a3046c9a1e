package dev.rekindle.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import dev.rekindle.api.Json;
import dev.rekindle.api.ObjectKey;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class JsonLogsTest {
    @Test
    void aLineAboutAnObjectNamesItInFieldsOfItsOwn() {
        String line = new JsonLogs()
                .doLayout(new LoggingEvent(
                        "", new LoggerContext().getLogger("test"), Level.INFO, "{} {}: {}", null, new Object[] {
                            "Restore", new ObjectKey("prod", "r"), "a \"quoted\"\nline"
                        }));
        JsonNode fields = Json.MAPPER.readTree(line);
        assertThat(line.lines()).hasSize(1);
        assertThat(Stream.of("level", "kind", "namespace", "name", "message")
                        .map(name -> fields.path(name).asString()))
                .containsExactly("INFO", "Restore", "prod", "r", "Restore prod/r: a \"quoted\"\nline");
    }
}
