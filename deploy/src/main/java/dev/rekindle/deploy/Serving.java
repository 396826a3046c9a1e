package dev.rekindle.deploy;

import dev.rekindle.kube.model.Text;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;

/** The life of a command that serves. */
final class Serving {
    private Serving() {}

    /** Gives the deployment's id. */
    static String start(Vertx vertx, Deployable server, String where, String remedy) {
        return vertx.deployVerticle(server)
                .recover(failure -> Future.failedFuture(new StartException(
                        "Cannot listen %s: %s. %s".formatted(where, Text.describe(failure), remedy))))
                .await();
    }

    /** Never returns. At SIGTERM or Ctrl-C the process ends, after the clean-up. */
    static int untilSignal(Runnable cleanUp) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(cleanUp));
        new CountDownLatch(1).await();
        return CommandLine.ExitCode.OK;
    }
}
