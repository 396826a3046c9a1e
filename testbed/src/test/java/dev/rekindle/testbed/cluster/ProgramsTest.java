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

/** Which programs the testbed runs, and what it does on a machine that has neither GNU's tools nor conda. */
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

    private Path putOnThePath(String name, String script) throws IOException {
        Path program = Files.writeString(folder.resolve(name), "#!/bin/sh\n" + script);
        assertThat(program.toFile().setExecutable(true)).isTrue();
        return program;
    }

    /** The stand-in for conda records what it was asked, and makes an empty environment. */
    private void putCondaOnThePath() throws IOException {
        putOnThePath("micromamba", "echo \"$@\" >\"$PATH/asked\"\n/bin/mkdir -p \"$4\"\n");
        Files.createSymbolicLink(folder.resolve("rm"), Path.of("/bin/rm"));
    }

    @Test
    void thePinnedHelmComesBeforeTheMachinesOwn() throws IOException {
        putOnThePath("helm", "");
        putCondaOnThePath();

        assertThat(askForHelm().strip()).endsWith("/rekindle/helm/bin/helm");
    }

    @Test
    void withoutCondaTheMachinesOwnHelmIsUsed() throws IOException {
        Path own = putOnThePath("helm", "");

        assertThat(askForHelm().strip()).isEqualTo(own.toString());
    }

    @Test
    void aMissingHelmIsNamedWithItsRemedy() {
        assertThatThrownBy(this::askForHelm).hasMessageContaining("helm is not on the PATH. Install it");
    }

    @Test
    void helmIsInstalledWithoutThePackagesThatExistOnlyForLinux() throws IOException {
        putCondaOnThePath();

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
