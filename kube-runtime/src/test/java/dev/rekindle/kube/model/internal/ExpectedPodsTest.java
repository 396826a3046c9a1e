package dev.rekindle.kube.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpectedPodsTest {
    /** A shard of three replicas. Each word of the roles is a Pod, and "-" is one without a role yet. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            app: shop                  | primary secondary -         | false
            app: shop                  | primary secondary           | true
            app: other                 | primary                     | false
            app: shop, role: secondary | primary secondary -         | true
            app: shop, role: secondary | primary secondary secondary | false
            app: shop, role: primary   | primary                     | false
            app: shop, role: primary   | - - -                       | true
            """)
    void aSelectorWaitsForThePodsThatCouldComeToMatchIt(String selector, String roles, boolean waits) {
        ExpectedPods shard = new ExpectedPods(
                "Component shop-a",
                3,
                new LabelSelector(List.of(), Map.of("app", "shop")),
                Map.of("app", "shop", Labels.SHARDING_NAME, "part"));
        List<Pod> pods = Stream.of(roles.split(" "))
                .map(role -> Json.readYaml(
                        "{metadata: {name: p, labels: {app: shop, %s}}, status: {}}"
                                .formatted(role.equals("-") ? "" : "role: " + role),
                        Pod.class))
                .toList();

        assertThat(shard.shortfall(Json.readYaml("matchLabels: {" + selector + "}", LabelSelector.class), pods)
                        .isPresent())
                .isEqualTo(waits);
    }
}
