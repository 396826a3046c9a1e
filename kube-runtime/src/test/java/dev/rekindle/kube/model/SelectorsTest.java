package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import io.fabric8.kubernetes.api.model.LabelSelector;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectorsTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            In,           true,  false, false
            NotIn,        false, true,  true
            Exists,       true,  true,  false
            DoesNotExist, false, false, true
            Gt,           false, false, false
            """)
    void eachOperatorMeansWhatItDoesInKubernetes(String operator, boolean listed, boolean other, boolean absent) {
        LabelSelector selector = Json.readYaml(
                "matchExpressions: [{key: role, operator: %s, values: [primary]}]".formatted(operator),
                LabelSelector.class);

        assertThat(Selectors.matches(selector, Map.of("role", "primary"))).isEqualTo(listed);
        assertThat(Selectors.matches(selector, Map.of("role", "replica"))).isEqualTo(other);
        assertThat(Selectors.matches(selector, Map.of())).isEqualTo(absent);
    }

    @Test
    void labelsAndExpressionsMustAllHold() {
        LabelSelector selector = Json.readYaml(
                "{matchLabels: {app: db}, matchExpressions: [{key: role, operator: In, values: [primary]}]}",
                LabelSelector.class);

        assertThat(Selectors.matches(selector, Map.of("app", "db", "role", "primary")))
                .isTrue();
        assertThat(Selectors.matches(selector, Map.of("app", "web", "role", "primary")))
                .isFalse();
        assertThat(Selectors.matches(selector, Map.of("app", "db"))).isFalse();
        assertThat(Selectors.describe(selector)).isEqualTo("app=db,role In [primary]");
    }
}
