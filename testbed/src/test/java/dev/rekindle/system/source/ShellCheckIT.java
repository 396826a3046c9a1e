package dev.rekindle.system.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.system.rig.Needs;
import dev.rekindle.testbed.cluster.Checkout;
import dev.rekindle.testbed.cluster.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs ShellCheck on every shell script in the repository. It needs no cluster. It is an IT so that {@code ./mvnw
 * package} works on a machine that cannot install ShellCheck, and has the tag so that it runs only once.
 */
@Tag("own-crds")
@Needs(Needs.Need.SHELLCHECK)
class ShellCheckIT {
    /** Build output, and files that are not edited here. */
    private static final Set<String> SKIPPED = Set.of(".git", "target", "mvnw", "compatibility");

    private static final Pattern SHEBANG = Pattern.compile("#!.*[/ ](ba|da)?sh\\b");

    @Test
    void everyScriptPasses() throws IOException {
        List<Path> scripts = scriptsIn(Checkout.root());

        assertThat(scripts)
                .map(script -> Checkout.root().relativize(script).toString())
                .contains(
                        "rekindle",
                        ".ci/run",
                        "deploy/src/main/dist/rekindle",
                        "deploy/actionsets/postgresql/wal-archive.sh");
        assertThat(check(scripts)).isEmpty();
    }

    @Test
    void aFindingFailsTheCheck(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("careless"), "#!/bin/sh\nrm $1\n");
        List<Path> scripts = scriptsIn(folder);

        assertThatThrownBy(() -> check(scripts)).hasMessageContaining("SC2086");
    }

    private static List<Path> scriptsIn(Path folder) throws IOException {
        List<Path> scripts = new ArrayList<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(
                folder, entry -> !SKIPPED.contains(entry.getFileName().toString()))) {
            for (Path entry : entries) {
                if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                    scripts.addAll(scriptsIn(entry));
                } else if (Files.isRegularFile(entry) && isScript(entry)) {
                    scripts.add(entry);
                }
            }
        }
        return scripts;
    }

    private static boolean isScript(Path file) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            String start = new String(content.readNBytes(80), UTF_8);
            return file.toString().endsWith(".sh") || SHEBANG.matcher(start).lookingAt();
        }
    }

    private static String check(List<Path> scripts) {
        Stream<String> command = Stream.of(
                Programs.tool("shellcheck").toString(),
                "--norc",
                "--external-sources",
                "--source-path=SCRIPTDIR",
                "--format=gcc");
        return Programs.run(
                Map.of(),
                Stream.concat(command, scripts.stream().map(Path::toString)).toList());
    }
}
