package dev.rekindle.system.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shipped ActionSets against the scripts that they are assembled from. */
class ActionSetSourcesTest {
    private static final Path FOLDER = Checkout.root().resolve("deploy/actionsets");

    @Test
    void theCommittedYamlIsWhatTheGeneratorWrites(@TempDir Path scratch) {
        Path generated = scratch.resolve("postgresql.yaml");

        Programs.run(Map.of(), List.of("bash", FOLDER.resolve("generate").toString(), generated.toString()));

        assertThat(FOLDER.resolve("postgresql.yaml"))
                .as(
                        "postgresql.yaml is stale. Edit only the files in deploy/actionsets/postgresql/, then run: deploy/actionsets/generate")
                .hasSameTextualContentAs(generated);
    }

    @Test
    void noScriptHasAnythingThatTheKubeletWouldExpand() throws IOException {
        assertThat(Files.readAllLines(FOLDER.resolve("postgresql.yaml")))
                .filteredOn(line -> !line.strip().equals("image: $(POSTGRES_IMAGE)"))
                .filteredOn(Pattern.compile("\\$\\$|\\$\\((?!\\()").asPredicate())
                .as("The kubelet expands $(NAME) and $$ in a container's command. Use backticks.")
                .isEmpty();
    }
}
