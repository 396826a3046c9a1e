package dev.rekindle.testbed;

import dev.rekindle.api.Crds;
import dev.rekindle.kube.Kind;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.utils.ApiVersionUtil;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Installs CRDs, and never replaces a CRD that already exists. */
public final class Definitions {
    private Definitions() {}

    public static List<String> ours() {
        return Stream.concat(Crds.own().stream(), Crds.standalone().stream()).toList();
    }

    /** Creates the missing CRDs, waits until they are served, and returns them. */
    public static List<CustomResourceDefinition> installMissing(KubernetesClient client, List<String> documents) {
        List<CustomResourceDefinition> created = documents.stream()
                .map(document ->
                        client.getKubernetesSerialization().unmarshal(document, CustomResourceDefinition.class))
                .filter(definition -> client.resource(definition).get() == null)
                .map(definition -> client.resource(definition).serverSideApply())
                .toList();
        created.forEach(definition ->
                client.resource(definition).waitUntilCondition(Definitions::established, 1, TimeUnit.MINUTES));
        return created;
    }

    private static boolean established(CustomResourceDefinition definition) {
        return Stream.ofNullable(definition.getStatus().getConditions())
                .flatMap(List::stream)
                .anyMatch(condition -> condition.getType().equals("Established")
                        && condition.getStatus().equals("True"));
    }

    /** A stand-in CRD for another product's kind, whose schema accepts any field. */
    public static String standIn(Kind<?> kind) {
        return """
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata:
                  name: %1$s.%2$s
                  annotations: {api-approved.kubernetes.io: "unapproved, a stand-in of Rekindle's testbed"}
                spec:
                  group: %2$s
                  scope: %3$s
                  names: {kind: %4$s, plural: %1$s}
                  versions:
                    - name: %5$s
                      served: true
                      storage: true
                      subresources: {status: {}}
                      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                """.formatted(
                        kind.plural(),
                        ApiVersionUtil.trimGroup(kind.apiVersion()),
                        kind.namespaced() ? "Namespaced" : "Cluster",
                        kind.name(),
                        ApiVersionUtil.trimVersion(kind.apiVersion()));
    }
}
