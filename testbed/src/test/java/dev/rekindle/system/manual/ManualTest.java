package dev.rekindle.system.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Reason;
import dev.rekindle.system.rig.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final Path DOCS = ROOT.resolve("docs");

    @Test
    void everyReasonHasItsRemedyAndNoOtherDoes() {
        assertThat(matches("(?m)^\\| `(\\w+)` \\|.+\\|.+\\|$", DOCS.resolve("reasons.md")))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.of(Reason.values()).map(Reason::name).toList());
    }

    @Test
    void everyLinkLeadsToItsFileAndHeading() throws IOException {
        List<Path> pages = Stream.concat(
                        Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CONTRIBUTING.md")),
                        filesIn(DOCS, ".md").stream())
                .toList();

        assertThat(pages.stream().flatMap(page -> deadLinks(page, page, "]\\((?!https?:)([^)]+)\\)")))
                .isEmpty();
    }

    @Test
    void everyPageThatTheCodeOrTheChartNamesExists() throws IOException {
        List<Path> shipped = new ArrayList<>(List.of(ROOT.resolve("deploy/Dockerfile")));
        shipped.addAll(filesIn(ROOT.resolve("deploy/chart"), ""));
        shipped.addAll(filesIn(ROOT.resolve("deploy/actionsets"), ""));
        try (Stream<Path> modules = Files.list(ROOT)) {
            for (Path sources : modules.map(module -> module.resolve("src/main"))
                    .filter(Files::isDirectory)
                    .toList()) {
                shipped.addAll(filesIn(sources, ""));
            }
        }
        String mention = "(?<![\\w/])(docs/[\\w/-]+\\.\\w+(?:#[\\w-]+)?)";

        assertThat(shipped.stream().flatMap(file -> matches(mention, file))).contains("docs/install.md");
        assertThat(shipped.stream().flatMap(file -> deadLinks(file, ROOT.resolve("README.md"), mention)))
                .isEmpty();
    }

    @Test
    void everyManifestInAGuideIsAnExampleFile() throws IOException {
        List<String> examples = filesIn(DOCS.resolve("examples"), ".yaml").stream()
                .map(Rig::read)
                .toList();

        assertThat(filesIn(DOCS.resolve("guides"), ".md").stream()
                        .flatMap(guide -> matches("(?s)```ya?ml\n(.*?)```", guide)))
                .isNotEmpty()
                .allSatisfy(manifest -> assertThat(manifest)
                        .withFailMessage("No file in docs/examples is exactly this:%n%s", manifest)
                        .isIn(examples));
    }

    private static List<Path> filesIn(Path folder, String ending) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(
                            file -> Files.isRegularFile(file) && file.toString().endsWith(ending))
                    .toList();
        }
    }

    /** The links in the file that lead nowhere, if they are followed from the given page. */
    private static Stream<String> deadLinks(Path file, Path from, String pattern) {
        return matches(pattern, file)
                .filter(link -> !leadsSomewhere(from, link))
                .map(link -> file + ": " + link);
    }

    private static boolean leadsSomewhere(Path page, String link) {
        String[] parts = link.split("#");
        Path file = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        return Files.exists(file)
                && (parts.length == 1
                        || matches("(?m)^#+ (.+)$", file)
                                .map(FieldReference::anchor)
                                .anyMatch(parts[1]::equals));
    }

    private static Stream<String> matches(String pattern, Path page) {
        return Pattern.compile(pattern).matcher(Rig.read(page)).results().map(match -> match.group(1));
    }

    @ParameterizedTest
    @CsvSource({
        "backup-source.md, backup-source.yaml",
        "backup-source.md, staged-class.yaml",
        "cloudnativepg.md, cnpg.yaml",
        "cloudnativepg.md, cnpg-backup.yaml",
        "cloudnativepg.md, cnpg-recovery.yaml",
        "guides/lost-cluster.md, restore-cluster.yaml",
        "postgresql.md, standalone.yaml",
        "restore.md, restore-claims.yaml",
        "restore.md, restore-into-pod.yaml",
        "scale-out.md, scale-out-statefulset.yaml",
        "scale-out.md, scale-out-component.yaml"
    })
    void aPageShowsTheManifestThatTheTestsApply(String page, String example) {
        assertThat(Rig.read(DOCS.resolve(page))).contains("```yaml\n" + Rig.example(example) + "```");
    }
}
