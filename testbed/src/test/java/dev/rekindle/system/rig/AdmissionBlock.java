package dev.rekindle.system.rig;

import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.Space;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Optional;

/** An admission policy that forbids creating one resource in one namespace, as a webhook would. */
public record AdmissionBlock(Space space, String resource) implements AutoCloseable {

    /** Blocks with this message, in place of any earlier one. */
    public AdmissionBlock saying(String message) {
        space.apply("""
                {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: '%%{namespace}'}, spec: {
                 matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: '%%{namespace}'}},
                  resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [%s, configmaps]}]},
                 validations: [{expression: 'false', reason: Forbidden, message: '%s'}]}}
                ---
                {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: '%%{namespace}'},
                 spec: {policyName: '%%{namespace}', validationActions: [Deny]}}""".formatted(resource, message));
        space.until("the policy to be in force", () -> {
            try {
                space.apply(
                        "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe-%d}}".formatted(System.nanoTime()));
                return Optional.empty();
            } catch (KubernetesClientException e) {
                return Optional.of(e).filter(denial -> denial.getMessage().contains(message));
            }
        });
        return this;
    }

    @Override
    public void close() {
        space.delete(
                new Kind<>(
                        "admissionregistration.k8s.io/v1",
                        "ValidatingAdmissionPolicyBinding",
                        "validatingadmissionpolicybindings",
                        false,
                        GenericKubernetesResource.class),
                space.name());
    }
}
