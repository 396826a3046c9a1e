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

    /** Runs several command lines at the same time, and returns their results in the same order. */
    List<Exit> runAll(String command, List<List<String>> lines) throws IOException, InterruptedException;

    /** Hides the Archive's credentials in text that pgBackRest printed. */
    String mask(String text);
}
