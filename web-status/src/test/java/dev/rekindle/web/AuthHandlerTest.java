package dev.rekindle.web;

import static dev.rekindle.kube.Async.done;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.kube.KubeApi;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.BodyHandler;
import java.time.Clock;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AuthHandlerTest {
    private final Vertx vertx = Vertx.vertx();
    private final ReviewsStandIn apiServer = new ReviewsStandIn();
    private final HttpClient client = vertx.createHttpClient();
    private int port;

    private record Answer(int status, String body, List<String> cookies) {}

    @AfterEach
    void close() {
        vertx.close().await();
    }

    private void serve(boolean needsToken) {
        AuthHandler auth = new AuthHandler(new AccessReviews(new KubeApi(apiServer), Clock.systemUTC()), needsToken);
        Router router = Router.router(vertx);
        router.route().handler(auth::secure);
        router.post().handler(BodyHandler.create(false)).handler(auth::signIn);
        router.get("/api/data")
                .handler(auth.authenticated(
                        (request, viewer) -> done().invoke(() -> Responses.json(request, "the data"))));
        port = vertx.createHttpServer()
                .requestHandler(router)
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
    }

    private Answer send(RequestOptions options, String body) {
        options.setHost("127.0.0.1").setPort(port);
        return client.request(options)
                .compose(request -> request.send(body).compose(AuthHandlerTest::read))
                .await();
    }

    private static Future<Answer> read(HttpClientResponse response) {
        return response.body().map(body -> new Answer(response.statusCode(), body.toString(), response.cookies()));
    }

    private Answer get(String header, String value) {
        return send(new RequestOptions().setURI("/api/data").putHeader(header, value), "");
    }

    private Answer signIn(String token) {
        return send(
                new RequestOptions()
                        .setMethod(HttpMethod.POST)
                        .setURI("/sign-in")
                        .putHeader("Content-Type", "application/x-www-form-urlencoded"),
                "token=" + token);
    }

    @Test
    void withoutTokensItAnswersOnlyAsLocalhost() {
        serve(false);

        assertThat(get("Host", "localhost").body()).contains("the data");
        assertThat(get("Host", "dashboard.test").status()).isEqualTo(403);
    }

    @Test
    void onlyATokenThatTheApiServerKnowsGetsIn() {
        serve(true);

        assertThat(get("Accept", "*/*").status()).isEqualTo(401);
        assertThat(get("Authorization", "Bearer expired").status()).isEqualTo(401);
        assertThat(get("Authorization", "bearer " + ReviewsStandIn.TOKEN).body())
                .contains("the data");
    }

    @Test
    void nothingIsShownWhileTheApiServerIsDown() {
        serve(true);
        apiServer.down = true;

        assertThat(get("Authorization", "Bearer " + ReviewsStandIn.TOKEN).status())
                .isEqualTo(503);
    }

    @Test
    void signingInSetsACookieThatScriptsCannotRead() {
        serve(true);
        String cookie = signIn(ReviewsStandIn.TOKEN).cookies().get(0);

        assertThat(cookie).containsIgnoringCase("HttpOnly").contains("SameSite=Strict");
        assertThat(get("Cookie", cookie.split(";", 2)[0]).body()).contains("the data");
        assertThat(signIn("expired").cookies()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "/restores/shop/r?q=a%20b, /restores/shop/r?q=a%20b",
        "/sign-in, /",
        "//other.test/page, /",
        "/\\other.test, /"
    })
    void signingInLeadsBackToTheLinkAndNeverToAnotherSite(String link, String location) {
        serve(true);
        RequestOptions form = new RequestOptions()
                .setHost("127.0.0.1")
                .setPort(port)
                .setMethod(HttpMethod.POST)
                .setURI(link)
                .putHeader("Content-Type", "application/x-www-form-urlencoded");

        assertThat(client.request(form)
                        .compose(request -> request.send("token=" + ReviewsStandIn.TOKEN))
                        .await()
                        .getHeader("Location"))
                .isEqualTo(location);
    }

    @Test
    void anAddressThatCannotBeDecodedIsTheCallersFault() {
        serve(false);

        assertThat(send(new RequestOptions().setURI("/api/data?q=%"), "")).satisfies(answer -> {
            assertThat(answer.status()).isEqualTo(400);
            assertThat(answer.body()).contains("percent sign").doesNotContain("TokenReview");
        });
    }
}
