package dev.rekindle.dispatch.verify;

import static dev.rekindle.api.decision.Verdict.go;
import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Labels;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.peer.Component;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the service version that KubeBlocks gives a Pod: that of its instance template, or else that of its Component.
 */
record ServiceVersions(Pod pod, Component component) {
    /**
     * Returns the version that the Pod is expected to run.
     *
     * @param templateName the Pod's instance template: absent if unknown, and the empty string for the default template
     */
    Verdict<String> expectedFor(Optional<String> templateName) {
        if (templateName.isEmpty()) {
            return ofUnknownTemplate();
        }
        return templateName.get().isEmpty() ? ofDefaultTemplate() : ofNamedTemplate(templateName.get());
    }

    /**
     * KubeBlocks 1.0 does not label a Pod with its instance template, but its templates have no versions of their own
     * either.
     */
    private Verdict<String> ofUnknownTemplate() {
        boolean allAgree = templates().allMatch(template -> versionOf(template).equals(componentVersion()));
        return allAgree
                ? go(componentVersion())
                : Outcomes.unverified(
                        pod,
                        "its Component's instance templates differ in version, and it has no label "
                                + Labels.INSTANCE_TEMPLATE);
    }

    private Verdict<String> ofDefaultTemplate() {
        long inNamedTemplates = templates()
                .mapToLong(Component.InstanceTemplate::replicasOrDefault)
                .sum();
        return component.spec().replicas() > inNamedTemplates
                ? go(componentVersion())
                : Outcomes.unverified(pod, "it belongs to the default instance template, which has no replicas");
    }

    private Verdict<String> ofNamedTemplate(String name) {
        return templates()
                .filter(template -> template.name().equals(name) && template.replicasOrDefault() > 0)
                .findFirst()
                .map(template -> go(versionOf(template)))
                .orElseGet(() -> Outcomes.unverified(
                        pod,
                        "its instance template %s is unknown to its Component, or has no replicas".formatted(name)));
    }

    private Stream<Component.InstanceTemplate> templates() {
        return component.spec().instances().stream();
    }

    private String versionOf(Component.InstanceTemplate template) {
        return Optional.ofNullable(template.serviceVersion())
                .filter(version -> !version.isEmpty())
                .orElse(componentVersion());
    }

    private String componentVersion() {
        return requireNonNullElse(component.spec().serviceVersion(), "");
    }
}
