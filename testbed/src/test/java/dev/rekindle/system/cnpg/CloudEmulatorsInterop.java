package dev.rekindle.system.cnpg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import dev.rekindle.system.rig.Host;
import dev.rekindle.testbed.Resources;
import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.SelfSigned;
import dev.rekindle.testbed.cluster.Image;
import dev.rekindle.testbed.cluster.NativeCluster;
import dev.rekindle.testbed.cnpg.Instance;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shipped sidecar with repositories in Azurite and fake-gcs-server, the emulators of Azure and GCS. */
class CloudEmulatorsInterop extends PluginFixture {
    private static final String ACCOUNT = "testbed";
    private static final String EXPIRY = "2099-01-01T00:00:00Z";
    private static final byte[] ACCOUNT_KEY = "the key of the testbed's account".getBytes(UTF_8);

    private String host;

    @BeforeAll
    void startTheEmulators(@TempDir Path folder) throws GeneralSecurityException {
        host = "emulators." + space.name() + ".svc";
        SelfSigned certificate = SelfSigned.create(folder, "emulators", host);
        certificate.store(space, "emulators");
        String key = Base64.getEncoder().encodeToString(ACCOUNT_KEY);
        String image = ((NativeCluster) shared.cluster)
                .derive(
                        "localhost/emulators:real",
                        Image.POSTGRES,
                        Host.FOLDER,
                        "COPY azurite /azurite\nCOPY fake-gcs-server /");
        space.apply(
                Resources.text(CloudEmulatorsInterop.class, "emulators.yaml"),
                Map.of("image", image, "account", ACCOUNT + ":" + key));
        space.await(Kind.POD, "emulators", Pods::available);

        String create =
                "fetch('https://%s:10000/%s/backups?restype=container&%s', {method: 'PUT'}).then(answer => console.log(answer.status), () => {})"
                        .formatted(host, ACCOUNT, accountSignature());
        space.until(
                "the container to be created",
                () -> Optional.of(space.execIn("emulators", "azure", "/azurite/node", "-e", create))
                        .filter("201"::equals));
        Map<String, String> serviceAccount = Map.of(
                "client_email",
                "testbed@example.com",
                "private_key",
                Scratch.read(certificate.key()),
                "token_uri",
                "https://%s:8443/token".formatted(host));
        Map<String, String> keys = Map.of(
                "shared",
                key + "\n",
                "sas",
                containerSignature(),
                "wrong",
                Base64.getEncoder().encodeToString(new byte[32]),
                "gcs",
                Json.write(serviceAccount));
        space.apply(
                "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: %s}".formatted(Json.write(keys)));
    }

    /** A shared access signature for the whole account, which can create a container. */
    private static String accountSignature() throws GeneralSecurityException {
        return sign("ss=b&srt=sco", "%s|rwdlac|b|sco||%s||https|2019-12-12|".formatted(ACCOUNT, EXPIRY));
    }

    /** A shared access signature for the container alone. Azurite takes no other kind for pgBackRest's deletions. */
    private static String containerSignature() throws GeneralSecurityException {
        return sign("sr=c", "rwdlac||%s|/blob/%s/backups|||https|2019-12-12|c||||||".formatted(EXPIRY, ACCOUNT));
    }

    /** Each bar in the text to sign stands for a line break. */
    private static String sign(String scope, String text) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(ACCOUNT_KEY, "HmacSHA256"));
        String signed = Base64.getEncoder()
                .encodeToString(mac.doFinal(text.replace('|', '\n').getBytes(UTF_8)));
        return "sv=2019-12-12&%s&sp=rwdlac&se=%s&spr=https&sig=%s"
                .formatted(scope, URLEncoder.encode(EXPIRY, UTF_8), URLEncoder.encode(signed, UTF_8));
    }

    private String repositoryAt(int port, String path, String credentials) {
        return "{bucket: backups, destinationPath: /%s, endpointURL: '%s:%d', endpointCA: {name: emulators, key: tls.crt}, retention: {full: 1}, %s}"
                .formatted(path, host, port, credentials);
    }

    private String azure(String keyType, String key) {
        return repositoryAt(
                10_000,
                keyType,
                "azureCredentials: {account: %s, uriStyle: path, keyType: %s, key: {name: keys, key: %s}}"
                        .formatted(ACCOUNT, keyType, key));
    }

    @Test
    void eachRepositoryTakesWalAndBackupsExpiresThemAndRestoresAlone() {
        List<String> repositories = List.of(
                azure("shared", "shared"),
                azure("sas", "sas"),
                repositoryAt(4443, "db", "gcsCredentials: {key: {name: keys, key: gcs}}"));
        archive("all", repositories.toArray(String[]::new));
        Instance source = primary("shop", Image.POSTGRES_18, "all");
        List<String> expired = new ArrayList<>();
        for (int number = 1; number <= repositories.size(); number++) {
            Map<String, String> full = Map.of("type", "full", "repo", String.valueOf(number));
            expired.add(source.backUp(full).path("backupId").asString());
            insert(source, number);
            source.backUp(full);
            archive("alone-" + number, repositories.get(number - 1));
        }
        insert(source, 4);
        awaitArchived(source);

        Instance copy = start("copy", Image.POSTGRES_18, recovery("all", "shop", ""), false);
        for (int number = 1; number <= repositories.size(); number++) {
            assertThat(recover(copy, recovery("alone-" + number, "shop", ""))).isEqualTo("1234");
            copy.become(recovery("alone-" + number, "shop", "backupID: " + expired.get(number - 1)));
            assertThatThrownBy(() -> copy.manager("restore")).hasMessageContaining("No backup can reach");
        }
        assertThat(space.get(Kind.ARCHIVE, "all")
                        .getStatus()
                        .stanzas()
                        .get("shop")
                        .recoveryWindow())
                .isNotNull();

        archive("wrong", azure("shared", "wrong"));
        copy.become(recovery("wrong", "shop", ""));
        assertThatThrownBy(() -> copy.manager("restore")).hasMessageContainingAll("cannot be read", "403");
        assertThat(source.sidecarLog() + copy.sidecarLog())
                .doesNotContain(Base64.getEncoder().encodeToString(ACCOUNT_KEY), "PRIVATE KEY");
    }
}
