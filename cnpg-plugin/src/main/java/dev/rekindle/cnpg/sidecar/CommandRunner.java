package dev.rekindle.cnpg.sidecar;

import dev.rekindle.cnpg.plan.Exit;
import java.io.IOException;
import java.util.List;

/**
 * Runs pgBackRest commands with the credentials of one Archive. A failed command is an {@link Exit}, not an
 * exception.
 */
interface CommandRunner {
    /** Runs one command to its end. {@code command} is the name by which logs and errors refer to the command. */
    Exit run(String command, List<String> arguments) throws IOException, InterruptedException;

    /** A command that runs in the background. */
    interface Running {
        Exit await() throws IOException, InterruptedException;

        /** Kills the command, unless it has ended. */
        void cancel();
    }

    /** Starts one command, and does not wait for it. */
    Running start(String command, List<String> arguments);

    /** Runs several command lines at the same time, and returns their results in the same order. */
    List<Exit> runAll(String command, List<List<String>> lines) throws IOException, InterruptedException;

    /** Hides the Archive's credentials in text that pgBackRest printed. */
    String mask(String text);
}
