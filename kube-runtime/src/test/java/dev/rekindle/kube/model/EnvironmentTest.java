package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.restore.EnvReceipt;
import dev.rekindle.kube.model.Environment.Layer;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;
import org.junit.jupiter.api.Test;

class EnvironmentTest {
    private final Environment environment = new Environment();

    private static List<EnvVar> variable(String name, String value) {
        return List.of(Environment.literal(name, value));
    }

    @Test
    void aMergedVariableKeepsItsPlaceSoThatReferencesToItStillWork() {
        environment.append(Layer.ACTION_SET, variable("A", "old"));
        environment.append(Layer.ACTION_SET, variable("B", "b"));
        environment.merge(Layer.METHOD, variable("A", "new"));
        environment.prepend(Layer.VERIFIED, variable("FIRST", "1"));

        assertThat(environment.variables()).extracting(EnvVar::getValue).containsExactly("1", "new", "b");
    }

    @Test
    void theReceiptShowsOnlyHarmlessValuesAndNamesWhatWasDropped() {
        environment.append(Layer.PLAN, variable("FOLDER", "/a$b"));
        environment.append(Layer.ACTION_SET, variable("MODE", "fast"));
        environment.append(Layer.ACTION_SET, variable("PASSWORD", "hunter2"));
        environment.append(Layer.ACTION_SET, variable("LEVEL", "1"));
        environment.append(Layer.RESTORE, variable("LEVEL", "2"));
        assertThat(environment.admit(Layer.RESTORE, variable("DP_BACKUP_NAME", "other"), Variables::isPlanned))
                .isEmpty();

        assertThat(environment.receipt())
                .containsExactly(
                        new EnvReceipt("FOLDER", "/a$b", "plan", null),
                        new EnvReceipt("MODE", "fast", "ActionSet", null),
                        new EnvReceipt("PASSWORD", null, "ActionSet", null),
                        new EnvReceipt("LEVEL", null, "Restore", null),
                        new EnvReceipt("DP_BACKUP_NAME", null, "Restore", true));
    }

    @Test
    void anImageTakesOnlyLiteralValues() {
        environment.append(Layer.ACTION_SET, variable("TAG", "15"));
        environment.append(Layer.METHOD, variable("TAG", "18"));
        environment.append(Layer.METHOD, List.of(Environment.fromSecret("HIDDEN", "secret", "key")));

        assertThat(environment.image("postgres:$(TAG)")).isEqualTo(Verdict.go("postgres:18"));
        assertThat(environment.image("postgres:$(HIDDEN)")).isInstanceOf(Verdict.Refuse.class);
        assertThat(environment.image("postgres:$(UNSET)")).isInstanceOf(Verdict.Refuse.class);
    }
}
