package dev.rekindle.system.rig;

import java.util.concurrent.Semaphore;

/**
 * One test's turn on the node. JUnit starts a further test whenever one blocks, and a dozen tests on two cores all miss
 * their deadlines.
 */
final class NodeTurn implements AutoCloseable {
    private static final Semaphore TURNS = new Semaphore(4, /* fair= */ true);

    NodeTurn() {
        TURNS.acquireUninterruptibly();
    }

    @Override
    public void close() {
        TURNS.release();
    }
}
