package dev.rekindle.testbed.bench;

import static java.util.stream.Collectors.joining;

import dev.rekindle.api.cnpg.Archive;
import dev.rekindle.api.cnpg.PostgresCluster;
import dev.rekindle.cnpg.plan.Commands;
import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.Space;
import dev.rekindle.testbed.cnpg.Hooks;
import dev.rekindle.testbed.cnpg.Instance;

/** What the sidecar's benchmarks share: a namespace with an S3 server, and ways to start and time a sidecar. */
record SidecarStage(Space space, Hooks hooks, Instance.Images images, ObjectStore store) {

    /** Creates an Archive with one repository at this address, and with more fields in its configuration. */
    Archive archive(String name, String endpoint, String fields) {
        space.apply("""
                {apiVersion: pgbackrest.cnpg.opera.com/v1, kind: Archive, metadata: {name: %s}, spec: {configuration: {repositories: [{bucket: backups,
                  destinationPath: /db, endpointURL: '%s', disableVerifyTLS: true, s3Credentials: {region: r, uriStyle: path,
                  accessKeyId: {name: s3, key: id}, secretAccessKey: {name: s3, key: secret}}}], %s}}}""".formatted(name, endpoint, fields));
        return space.get(Kind.ARCHIVE, name);
    }

    Instance start(String cluster, String archive) {
        return Instance.start(space, hooks, images, cluster, archivingTo(cluster, archive, cluster), false);
    }

    /** The spec and status of a Cluster whose one instance is its primary. */
    static String archivingTo(String cluster, String archive, String stanza) {
        return "status: {currentPrimary: %s-1}, spec: {plugins: [{name: %s, parameters: {pgbackrestObjectName: %s, stanza: %s}}]}"
                .formatted(cluster, PostgresCluster.PLUGIN, archive, stanza);
    }

    /** Times a script in milliseconds, by the Pod's own clock. */
    static long timed(Instance instance, String script, String afterwards) {
        return Long.parseLong(
                instance.inSidecar("a=$(date +%%s%%3N); { %s; } >/dev/null 2>&1; echo $(($(date +%%s%%3N) - a)); %s"
                        .formatted(script, afterwards)));
    }

    /** Creates a stanza, and times one {@code pgbackrest archive-push} after another for the files that the pattern matches. */
    static long timeDirectPushes(Instance instance, Archive archive, String stanza, String files) {
        Commands commands =
                new Commands(archive.configuration(), stanza, "/var/lib/postgresql/data/pgdata", "/controller");
        String pgbackrest = commands
                .environment(key -> key.key().equals("id") ? ObjectStore.ACCESS_KEY : ObjectStore.SECRET_KEY, key -> "")
                .entrySet()
                .stream()
                .map(Object::toString)
                .collect(joining(" ", "", " pgbackrest "));
        instance.inSidecar(pgbackrest + String.join(" ", commands.createStanza()));
        return timed(
                instance,
                "for f in %s; do %s%s; done".formatted(files, pgbackrest, String.join(" ", commands.push("$f"))),
                "");
    }
}
