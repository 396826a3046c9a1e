package dev.rekindle.deploy;

import dev.rekindle.kube.model.Text;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;

/** Starts the servers of a long-running command, and keeps the process alive until it is told to stop. */
final class ServerLifecycle {
    private ServerLifecycle() {}

    /**
     * Deploys a server and returns the deployment's ID. If the server cannot listen, the error gives the place and the
     * remedy.
     */
    static String start(Vertx vertx, Deployable server, String where, String remedy) {
        return vertx.deployVerticle(server)
                .recover(failure -> Future.failedFuture(new StartException(
                        "Cannot listen %s: %s. %s".formatted(where, Text.describe(failure), remedy))))
                .await();
    }

    /** Blocks for ever. At SIGTERM or Ctrl-C, the clean-up runs and the process ends. */
    static int runUntilSignal(Runnable cleanUp) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(cleanUp));
        new CountDownLatch(1).await();
        return CommandLine.ExitCode.OK;
    }
}
