package dev.rekindle.system.cnpg;

import dev.rekindle.kube.Kind;
import dev.rekindle.testbed.ObjectStore;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cnpg.Instance;
import io.fabric8.kubernetes.api.model.Event;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import tools.jackson.databind.JsonNode;

/**
 * Adds to the fixture a second S3 server, a source on PostgreSQL 18 that is backed up once, and one
 * target Pod that takes every recovery from it, as it would take one attempt after another. Each subclass pays for all
 * of that.
 */
abstract class BackedUpSource extends PluginFixture {
    static final String PASSPHRASE = "correct-horse-battery";

    ObjectStore far;
    Instance source;
    Instance target;
    final Map<String, JsonNode> backups = new HashMap<>();
    String timeAfterFour;
    String lsnAfterTwo;

    @BeforeAll
    void backUpTheSource() {
        far = startStore("far");
        space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: cipher}, stringData: {right: %s, wrong: wrong-%1$s}}"
                        .formatted(PASSPHRASE));
        // Kubernetes gives each Pod variables for it that pgBackRest would take for options.
        space.apply("{apiVersion: v1, kind: Service, metadata: {name: pgbackrest}, spec: {ports: [{port: 9090}]}}");
        String encrypted = "encryption: aes-256-cbc, encryptionKey: {name: cipher, key: %s},";
        archive("both", repository(near, ""), repository(far, encrypted.formatted("right")));
        archive("near", repository(near, "retention: {full: 1},"));
        archive("far", repository(far, encrypted.formatted("right")));
        archive("wrong-key", repository(far, encrypted.formatted("wrong")));

        source = primary("shop", Image.POSTGRES_18, "both");
        insert(source, 1);
        backups.put("full", source.backUp(Map.of("type", "full")));
        insert(source, 2);
        lsnAfterTwo = source.sql("select pg_current_wal_lsn()");
        insert(source, 3);
        backups.put("diff", source.backUp(Map.of("type", "diff")));
        insert(source, 4);
        timeAfterFour = now(source);
        insert(source, 5);
        backups.put("incr", source.backUp(Map.of()));
        backups.put("far", source.backUp(Map.of("repo", "2", "type", "full")));
        IntStream.rangeClosed(6, 9).forEach(row -> insert(source, row));
        awaitArchived(source);
        target = start("copy", Image.POSTGRES_18, recovery("both", "shop", ""), false);
    }

    String label(String backup) {
        return backups.get(backup).path("backupId").asString();
    }

    Event awaitEvent(String reason, String words) {
        return space.until(
                "an Event " + reason + " about " + words,
                () -> space.list(Kind.EVENT).stream()
                        .filter(event -> event.getReason().equals(reason)
                                && event.getMessage().contains(words))
                        .findAny());
    }

    static List<String> capabilities(Instance instance, String... methods) {
        return Stream.of(methods)
                .flatMap(method -> Pattern.compile("(?:TYPE|KIND)_(\\w+)")
                        .matcher(instance.manager("ask", method))
                        .results())
                .map(found -> found.group(1))
                .toList();
    }

    /** Runs pgBackRest itself, past the plugin. The pass phrase is a word for bash. */
    void createEncryptedStanza(String stanza, String passphrase) {
        target.inSidecar(
                """
        env -i PATH="$PATH" PGBACKREST_REPO1_CIPHER_PASS=%s PGBACKREST_REPO1_S3_KEY=%s PGBACKREST_REPO1_S3_KEY_SECRET=%s \\
          pgbackrest stanza-create --stanza=%s --no-online --pg1-path="$PGDATA" --lock-path=/controller/tmp/pgbackrest --log-level-file=off \\
          --repo1-type=s3 --repo1-s3-endpoint=%s --repo1-s3-bucket=backups --repo1-path=/db --repo1-s3-region=us-east-1 \\
          --repo1-s3-uri-style=path --no-repo1-storage-verify-tls --repo1-cipher-type=aes-256-cbc
        """.formatted(passphrase, ObjectStore.ACCESS_KEY, ObjectStore.SECRET_KEY, stanza, near.host()));
    }
}
