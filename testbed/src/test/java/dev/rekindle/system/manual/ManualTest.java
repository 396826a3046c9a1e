package dev.rekindle.system.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.system.rig.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManualTest {
    private static final Path DOCS = Path.of("..", "docs");

    @Test
    void everyReasonHasItsRemedyAndNoOtherDoes() {
        assertThat(matches("(?m)^\\| `(\\w+)` \\|.+\\|.+\\|$", DOCS.resolve("reasons.md")))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Reason.values()).map(Reason::name).toList());
    }

    @Test
    void everyLinkLeadsToItsFileAndHeading() throws IOException {
        try (Stream<Path> docs = Files.list(DOCS)) {
            assertThat(Stream.concat(Stream.of(DOCS.resolveSibling("README.md")), docs)
                            .filter(page -> page.toString().endsWith(".md"))
                            .flatMap(page -> matches("]\\((?!https?:)([^)]+)\\)", page)
                                    .filter(link -> !leadsSomewhere(page, link))
                                    .map(link -> page.getFileName() + ": " + link)))
                    .isEmpty();
        }
    }

    private static boolean leadsSomewhere(Path page, String link) {
        String[] parts = link.split("#");
        Path file = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(file)
                && (parts.length == 1
                        || matches("(?m)^#+ (.+)$", file)
                                .map(heading -> heading.toLowerCase(Locale.ROOT)
                                        .replaceAll("[^\\w -]", "")
                                        .replace(' ', '-'))
                                .anyMatch(parts[1]::equals));
    }

    private static Stream<String> matches(String pattern, Path page) {
        return Pattern.compile(pattern).matcher(Rig.read(page)).results().map(match -> match.group(1));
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
