package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ShellScriptTest {
    @Test
    void aContainerGetsNeitherTheHeaderNorTheDirectives() {
        ShellScript script = ShellScript.load(ShellScriptTest.class, "greet.sh");

        assertThat(script.fill(Map.of("NAME", "you")).command()).containsExactly("/bin/sh", "-c", """
                greeting=hello
                # This comment stays.

                echo "$$greeting" you
                """);
    }

    @Test
    void aValueIsInsertedAsItIs() {
        assertThat(new ShellScript("@A@ @B@ \"$@\"")
                        .fill(Map.of("A", "@B@", "B", "$1\\"))
                        .text())
                .isEqualTo("@B@ $1\\ \"$@\"");
    }

    @Test
    void aPlaceholderWithoutAValueIsAnError() {
        assertThatThrownBy(() -> new ShellScript("@A@").fill(Map.of())).hasMessageContaining("@A@");
    }

    @Test
    void aScriptThatIsAllHeaderIsAnErrorAndNotAJobThatDoesNothing() {
        assertThatThrownBy(() -> ShellScript.load(ShellScriptTest.class, "all-header.sh"))
                .hasMessageContaining("all-header.sh");
    }
}
