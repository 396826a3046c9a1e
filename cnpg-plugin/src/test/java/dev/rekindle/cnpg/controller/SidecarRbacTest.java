package dev.rekindle.cnpg.controller;

import static dev.rekindle.cnpg.Samples.ARCHIVES;
import static dev.rekindle.cnpg.Samples.RUNNING;
import static dev.rekindle.cnpg.Samples.archive;
import static dev.rekindle.cnpg.Samples.cluster;
import static dev.rekindle.cnpg.Samples.tree;
import static dev.rekindle.kube.Async.just;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.SidecarAccess;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.KubeApi;
import io.fabric8.kubernetes.api.model.rbac.RoleBinding;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class SidecarRbacTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            []                                                        | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: db, uid: older}] | db-pgbackrest | false
            [{controller: true, kind: Cluster, name: other, uid: x}]  | db-pgbackrest | true
            [{controller: true, kind: Deployment, name: db, uid: x}]  | db-pgbackrest | true
            []                                                        | admin         | true
            """)
    void aBindingIsTakenOverUnlessItHasAnotherOwnerOrRole(String owners, String role, boolean leftAlone) {
        PostgresCluster cluster = cluster(ARCHIVES, "");
        RoleBinding existing = Json.readYaml(
                "{metadata: {ownerReferences: %s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %s}}"
                        .formatted(owners, role),
                RoleBinding.class);

        assertThat(SidecarRbac.servesSomethingElse(cluster, existing, SidecarAccess.binding(cluster)))
                .isEqualTo(leftAlone);
    }

    /** The API server is a stand-in for one that lets only those who may delete an object change its owners. */
    @ParameterizedTest
    @ValueSource(strings = {"", "{kind: Cluster, name: db, uid: u1, controller: true, blockOwnerDeletion: true}"})
    void anExistingRoleGetsItsRulesWhereItsOwnersCannotBeChanged(String owner) {
        List<String> written = new ArrayList<>();
        Channel server = new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                JsonNode patch = Json.MAPPER.valueToTree(body);
                if (patch.path("metadata").has("ownerReferences")) {
                    return Uni.createFrom().failure(ApiException.answering(method, path, 403, "{}"));
                }
                written.addAll(patch.propertyNames());
                return just(
                        tree("{metadata: {name: db-pgbackrest, namespace: prod, resourceVersion: '1', ownerReferences: [%s]}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: db-pgbackrest}}"
                                        .formatted(owner))
                                .toString());
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                return Uni.createFrom().nothing();
            }
        };

        new SidecarRbac(new KubeApi(server), cluster(ARCHIVES, RUNNING))
                .ensure(List.of(archive("own")))
                .await()
                .indefinitely();

        assertThat(written).contains("rules", "subjects");
    }
}
