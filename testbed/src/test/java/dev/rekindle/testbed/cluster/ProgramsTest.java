package dev.rekindle.testbed.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.TestbedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the testbed does on a machine that has neither GNU's tools nor conda. */
class ProgramsTest {
    @TempDir
    Path folder;

    /** Asks for Helm in a process of its own, since a process cannot change its own PATH. */
    static final class AskForHelm {
        private AskForHelm() {}

        public static void main(String[] arguments) {
            System.out.println(Programs.tool("helm"));
        }
    }

    private String askForHelm() {
        return Programs.run(
                Map.of("PATH", folder.toString(), "XDG_CACHE_HOME", folder.toString()),
                List.of(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        AskForHelm.class.getName()));
    }

    @Test
    void aMissingHelmIsNamedWithItsRemedy() {
        assertThatThrownBy(this::askForHelm).hasMessageContaining("helm is not on the PATH. Install it");
    }

    @Test
    void helmIsInstalledWithoutThePackagesThatExistOnlyForLinux() throws IOException {
        Path conda = Files.writeString(
                folder.resolve("micromamba"), "#!/bin/sh\necho \"$@\" >\"$PATH/asked\"\n/bin/mkdir -p \"$4\"\n");
        assertThat(conda.toFile().setExecutable(true)).isTrue();
        Files.createSymbolicLink(folder.resolve("rm"), Path.of("/bin/rm"));

        assertThat(askForHelm().strip()).endsWith("/bin/helm");
        assertThat(folder.resolve("asked"))
                .content()
                .contains("kubernetes-helm=")
                .doesNotContain("kubernetes-node");
    }

    @Test
    void aProgramThatOutlastsItsTimeIsKilledWithItsChildren() {
        List<String> endless = List.of("sh", "-c", "tail -f /dev/null & wait");

        assertThatThrownBy(() -> Programs.run(Map.of(), endless, Duration.ofSeconds(1)))
                .isInstanceOf(TestbedException.class)
                .hasMessageContaining("failed");
    }

    @Test
    void aScratchFolderIsRemovedWithoutFollowingLinks() throws IOException {
        Path kept = Files.writeString(folder.resolve("kept"), "rows");
        Scratch scratch = Scratch.create();
        Files.createSymbolicLink(
                Files.createDirectory(scratch.path().resolve("inner")).resolve("link"), folder);

        scratch.close();
        scratch.close();

        assertThat(scratch.path()).doesNotExist();
        assertThat(kept).exists();
    }
}
