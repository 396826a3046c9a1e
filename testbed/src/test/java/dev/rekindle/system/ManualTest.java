package dev.rekindle.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManualTest {
    private static final Path DOCS = Path.of("..", "docs");

    @Test
    void everyReasonHasItsRemedyAndNoOtherDoes() {
        assertThat(Pattern.compile("(?m)^\\| `(\\w+)` \\|.+\\|.+\\|$")
                        .matcher(Rig.read(DOCS.resolve("reasons.md")))
                        .results()
                        .map(row -> row.group(1)))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Reason.values()).map(Reason::name).toList());
    }

    @ParameterizedTest
    @CsvSource({
        "cloudnativepg.md, cnpg.yaml",
        "cloudnativepg.md, cnpg-backup.yaml",
        "cloudnativepg.md, cnpg-recovery.yaml",
        "disaster-recovery.md, restore-cluster.yaml",
        "standalone.md, standalone.yaml",
        "restore.md, restore-claims.yaml",
        "restore.md, restore-into-pod.yaml",
        "scale-out.md, scale-out-statefulset.yaml",
        "scale-out.md, scale-out-component.yaml"
    })
    void aPageShowsTheManifestThatTheTestsApply(String page, String example) {
        assertThat(Rig.read(DOCS.resolve(page))).contains("```yaml\n" + Rig.example(example) + "```");
    }
}
