package dev.rekindle.deploy.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.deploy.Kubeconfigs;
import dev.rekindle.deploy.StartException;
import dev.rekindle.kube.ApiException;
import dev.rekindle.kube.Transport;
import io.vertx.core.MultiMap;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The fields of a kubeconfig's user, apart from exec. */
class UserTest extends KubeconfigRig {

    @ParameterizedTest
    @ValueSource(strings = {"tokenFile: token", "tokenFile: token, token: inline"})
    void aTokenFileIsReadFromTheKubeconfigsFolderAndAgainAfterARejection(String user) throws Exception {
        serve();
        write("token", "first\n");
        Transport transport = connect(kubeconfig("", user));
        assertThat(call(transport).authorization()).isEqualTo("Bearer first");

        write("token", "second\n");
        accepted = call -> call.authorization().equals("Bearer second");
        assertThat(call(transport).authorization()).isEqualTo("Bearer second");
    }

    @Test
    void aTokenThatIsReplacedInTheKubeconfigIsTakenUp() throws Exception {
        serve();
        Transport transport = connect(kubeconfig("", "token: first"));
        kubeconfig("", "token: second");
        accepted = call -> call.authorization().equals("Bearer second");

        assertThat(call(transport).authorization()).isEqualTo("Bearer second");
    }

    @ParameterizedTest
    @CsvSource({"here, elsewhere", "127.0.0.1, localhost", "'u([,}])', other$1"})
    void theTokenOfAnotherContextServerOrUserIsNeverSent(String ours, String theirs) throws Exception {
        serve();
        Transport transport = connect(kubeconfig("", "token: ours"));
        write("config", Files.readString(kubeconfig("", "token: theirs")).replaceAll(ours, theirs));
        accepted = call -> false;

        assertThatThrownBy(() -> call(transport)).matches(ApiException.withCode(401));
        assertThat(calls).extracting(Call::authorization).containsExactly("Bearer ours");
    }

    @Test
    void anExpiredOidcTokenIsRefreshed() throws Exception {
        serve();
        int issuer = servers.createHttpServer(tls())
                .requestHandler(request -> request.response()
                        .end(
                                "{\"token_endpoint\": \"https://%s/token\", \"id_token\": \"fresh\", \"refresh_token\": \"r\"}"
                                        .formatted(request.getHeader("Host"))))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
        String authority = Base64.getEncoder().encodeToString(Files.readAllBytes(folder.resolve("server.crt")));
        accepted = call -> call.authorization().equals("Bearer fresh");

        assertThat(call(connect(kubeconfig("", """
                        auth-provider: {name: oidc, config: {id-token: expired, refresh-token: r, client-id: c,
                          idp-issuer-url: 'https://127.0.0.1:%d', idp-certificate-authority-data: '%s'}}""".formatted(issuer, authority))))
                        .authorization())
                .isEqualTo("Bearer fresh");
    }

    @Test
    void everyPartOfAnImpersonationIsSentWithCallsAndWatches() throws Exception {
        serve();
        Transport transport = connect(kubeconfig(
                "", "as: ann, as-uid: '7', as-groups: [dba, 'CN=a,OU=b'], as-user-extra: {example.com/team: [x, z]}"));
        call(transport);
        transport.stream("api", line -> {}).await().indefinitely();

        assertThat(calls).hasSize(2).allSatisfy(call -> {
            MultiMap headers = call.headers();
            assertThat(headers.getAll("Impersonate-User")).containsExactly("ann");
            assertThat(headers.getAll("Impersonate-Uid")).containsExactly("7");
            assertThat(headers.getAll("Impersonate-Group")).containsExactly("dba", "CN=a,OU=b");
            assertThat(headers.getAll("Impersonate-Extra-example.com%2Fteam")).containsExactly("x", "z");
        });
    }

    @Test
    void aContextFromSeveralFilesBringsItsOwnUserAndNothingOfTheCurrentContext() throws Exception {
        serve();
        Path first = kubeconfig("", "token: current");
        Files.createDirectory(folder.resolve("other"));
        Path second = write("other/config", """
                contexts: [{name: there, context: {cluster: c, user: v}}]
                users: [{name: v, user: {tokenFile: token, as: ann}}, {name: u, user: {as: hidden}}]
                """);
        write("other/token", "other");

        Result result = status(Map.of("KUBECONFIG", first + File.pathSeparator + second), "--context=there");

        assertThat(result.exit()).as(result.output()).isZero();
        assertThat(calls).isNotEmpty().allSatisfy(call -> {
            assertThat(call.authorization()).isEqualTo("Bearer other");
            assertThat(call.headers().get("Impersonate-User")).isEqualTo("ann");
        });
    }

    @Test
    void aPodsTokenIsReadAgainAfterARejection() throws Exception {
        serve();
        Path token = write("token", "first");
        Path rotated = write("rotated", "second");
        accepted = call -> {
            rotated.toFile().renameTo(token.toFile());
            return call.authorization().equals("Bearer second");
        };

        Result result = status(Map.of(
                "KUBERNETES_SERVICE_HOST", "127.0.0.1",
                "KUBERNETES_SERVICE_PORT", Integer.toString(port),
                "KUBERNETES_CERTS_CA_FILE", path("server.crt"),
                "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN", token.toString(),
                "NO_PROXY", "*.svc"));

        assertThat(result.exit()).as(result.output()).isZero();
        assertThat(calls).extracting(Call::authorization).startsWith("Bearer first", "Bearer second");
    }

    @Test
    void twoUsersToImpersonateAreRefused() throws Exception {
        serve();
        Result result = status(
                Map.of("KUBECONFIG", kubeconfig("", "as: ann").toString(), "KUBERNETES_IMPERSONATE_USERNAME", "bob"));

        assertThat(result.output()).contains("Both the kubeconfig's as and KUBERNETES_IMPERSONATE_USERNAME");
        assertThat(calls).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                EC,
                "ecparam -genkey -name prime256v1",
                "ecparam -genkey -name secp384r1 -noout",
                RSA,
                "genpkey -algorithm RSA"
            })
    void aClientKeyIsUsedInEveryUsualForm(String keyCommand) throws Exception {
        certificate("ann", keyCommand, "DNS:ann");
        serve("IP:127.0.0.1", "ann");

        assertThat(call(connect(kubeconfig("", "client-certificate: ann.crt, client-key: ann.key")))
                        .certificate())
                .isEqualTo("CN=ann");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            tokenFile: absent                                 | absent is empty, or cannot be read
            as-groups: [dba]                                  | but no as
            as-uid: u                                         | but no as
            as-user-extra: {a: [b]}                           | but no as
            client-certificate: ann.crt                       | but no client-key
            client-certificate: ann.crt, client-key: absent   | absent is not a file that can be read
            client-certificate: ann.crt, client-key: ann.key  | must be an unencrypted RSA or EC key
            """)
    void aUserThatCannotWorkIsRefusedByName(String user, String words) throws Exception {
        certificate("ann", "genpkey -algorithm ED25519", "DNS:ann");
        Path file = kubeconfig("", user);

        assertThatThrownBy(() -> Kubeconfigs.from(file))
                .isInstanceOf(StartException.class)
                .hasMessageContaining(words);
    }

    @Test
    void anAuthProviderThatGivesNoTokenIsRefusedByName() throws Exception {
        serve();

        assertThatThrownBy(() -> connect(kubeconfig("", "auth-provider: {name: gcp}")))
                .hasMessageContaining("auth-provider gcp");
    }
}
