package dev.rekindle.faults;

import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;

/** One thing that can happen next. */
sealed interface Step {
    /** The API server takes a call, and its caller gets the answer. */
    record Call(Replica caller, String method, String path, Object body, UniEmitter<? super String> reply)
            implements Step {
        boolean writes() {
            return !method.equals("GET") && !path.contains("dryRun");
        }

        @Override
        public String toString() {
            return caller + " " + method + " " + path;
        }
    }

    /** A watch hands over its next event. */
    final class Watch implements Step {
        final Queue<String> lines = new ArrayDeque<>();
        final Consumer<String> onLine;
        final UniEmitter<? super Void> end;
        private final String name;
        boolean stalled;

        Watch(String name, Consumer<String> onLine, UniEmitter<? super Void> end) {
            this.name = name;
            this.onLine = onLine;
            this.end = end;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    /** Something that Kubernetes, KubeBlocks or a user does. */
    record Chore(String what, String object, Runnable work) implements Step {
        @Override
        public String toString() {
            return what + " " + object;
        }
    }
}
