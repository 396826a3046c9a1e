package dev.rekindle.system.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class FieldReferenceTest {
    private static final Path PAGE = Path.of("..", "docs", "fields.md");
    private static final String UPDATE =
            "./mvnw package -Dtest=FieldReferenceTest -Dsurefire.failIfNoSpecifiedTests=false -Drekindle.updateFields=true";

    private final FieldReference reference = new FieldReference();

    @Test
    void everyFieldHasADescription() {
        assertThat(reference.undescribed())
                .as("fields without @JsonPropertyDescription")
                .isEmpty();
    }

    @Test
    void thePageMatchesTheCrds() throws IOException {
        if (Boolean.getBoolean("rekindle.updateFields")) {
            Files.writeString(PAGE, reference.page());
        }
        assertThat(Files.readString(PAGE))
                .withFailMessage("docs/fields.md no longer matches the CRDs. To generate it again, run:%n%s", UPDATE)
                .isEqualTo(reference.page());
    }
}
